/* The retry machine, against a model of the controller that may lose requests and answers. */
#include "rules/retry/machine.h"
#include "tests/unit/unit.h"

#define FIRST_MB 100
#define PLANNED_MB 200
#define CAPPED_MB 150

enum filter {
    NO_FILTER,
    FILTER_ACCEPTS,
    FILTER_REFUSES,
    FILTER_CAPS,
    FILTER_UNDOES,
    FILTER_COUNT
};

struct model {
    enum filter filter;
    bool site_forbids_requeue;
    bool may_requeue;
    enum slurm_state state;
    int64_t restarts;
    int64_t mem_mb;
    int64_t own_requeues; /* that took effect */
    int64_t requests;
};

static const char *const step_names[] = {"look",   "plan",    "allow", "requeue",
                                         "change", "confirm", "end"};

static struct report failed_attempt(void)
{
    return report_with("'batch':1, 'restart_count':0, 'mem_mb':100, 'time_limit_s':60");
}

static struct step_result requeue(struct model *job, const struct retry *retry)
{
    bool is_only_if_running = retry->state == STATE_RUNNING;
    if (job->state == STATE_PENDING)
        return (struct step_result){STEP_WRONG_STATE};
    if (!job->may_requeue)
        return (struct step_result){STEP_REFUSED, {"requeue is disabled"}};
    if (job->state == STATE_RUNNING || !is_only_if_running) {
        job->state = STATE_PENDING;
        job->restarts++;
        job->own_requeues++;
    }
    return (struct step_result){STEP_DONE};
}

static struct step_result change(struct model *job, const struct retry *retry)
{
    if (job->filter == FILTER_REFUSES)
        return (struct step_result){STEP_REFUSED, {"ask the help desk"}};
    if (job->state == STATE_RUNNING)
        return (struct step_result){STEP_REFUSED, {"access denied"}};
    if (job->state != STATE_PENDING)
        return (struct step_result){STEP_WRONG_STATE, {"it is not pending"}};
    if (job->filter != FILTER_UNDOES)
        job->mem_mb =
            job->filter == FILTER_CAPS ? CAPPED_MB : retry->action.next.amounts[RESOURCE_MEM];
    return (struct step_result){STEP_DONE};
}

/* What it points to lasts until the next call. */
static struct retry_event take_step(struct model *job, const struct retry *retry,
                                    const struct report *attempt)
{
    static struct job_facts facts;
    static struct action plan;
    struct retry_event event = {retry->serial, {STEP_DONE}, &facts, &plan};
    job->requests += retry->step != RETRY_PLAN;
    if (retry->step == RETRY_ALLOW_REQUEUE)
        job->may_requeue = true;
    if (retry->step == RETRY_REQUEUE)
        event.result = requeue(job, retry);
    if (retry->step == RETRY_CHANGE)
        event.result = change(job, retry);
    if (retry->step == RETRY_END_JOB && job->state <= STATE_RUNNING)
        job->state = STATE_CANCELLED;

    plan = (struct action){ACTION_PLANNED, REQUEUED_BY_US, "memory 100M -> 200M", UNSET,
                           next_attempt_unchanged(&attempt->request)};
    plan.next.amounts[RESOURCE_MEM] = PLANNED_MB;
    facts = (struct job_facts){.exists = true,
                               .may_requeue = job->may_requeue,
                               .site_requeues = !job->site_forbids_requeue,
                               .site_has_filter = job->filter != NO_FILTER,
                               .job = attempt->job,
                               .request = attempt->request};
    facts.job.restart_count = job->restarts;
    facts.request.mem_mb = job->mem_mb;
    facts.outcome.slurm_state = job->state;
    return event;
}

static const struct {
    struct model job;
    const char *lost_answer; /* the first answer to that step never arrives */
    const char *steps;
    enum slurm_state state;
    const char *text;
} stories[] = {
    {{NO_FILTER, false, true, STATE_RUNNING},
     "",
     "look plan requeue change",
     STATE_PENDING,
     "memory 100M -> 200M"},
    {{NO_FILTER, false, true, STATE_FAILED},
     "",
     "look plan requeue change",
     STATE_PENDING,
     "memory 100M -> 200M"},
    {{NO_FILTER, true, false, STATE_RUNNING},
     "",
     "look plan allow requeue change",
     STATE_PENDING,
     "memory 100M -> 200M"},
    {{NO_FILTER, false, false, STATE_RUNNING},
     "",
     "look plan",
     STATE_RUNNING,
     "not retried: it was submitted with --no-requeue"},
    {{NO_FILTER, false, true, STATE_CANCELLED},
     "",
     "look plan",
     STATE_CANCELLED,
     "not retried: it was cancelled"},
    {{NO_FILTER, false, true, STATE_PENDING, 1},
     "",
     "look plan change",
     STATE_PENDING,
     "memory 100M -> 200M"},
    {{NO_FILTER, false, true, STATE_RUNNING, 1},
     "",
     "look plan",
     STATE_RUNNING,
     "requeued unchanged by Slurm"},
    {{NO_FILTER, false, true, STATE_RUNNING},
     "requeue",
     "look plan requeue look change",
     STATE_PENDING,
     "memory 100M -> 200M"},
    {{NO_FILTER, false, true, STATE_RUNNING},
     "change",
     "look plan requeue change look change",
     STATE_PENDING,
     "memory 100M -> 200M"},
    {{FILTER_ACCEPTS, false, true, STATE_RUNNING},
     "",
     "look plan requeue change confirm",
     STATE_PENDING,
     "memory 100M -> 200M"},
    {{FILTER_CAPS, false, true, STATE_RUNNING},
     "",
     "look plan requeue change confirm",
     STATE_PENDING,
     "memory 100M -> 150M"},
    {{FILTER_UNDOES, false, true, STATE_RUNNING},
     "",
     "look plan requeue change confirm look end",
     STATE_CANCELLED,
     "left the job as it was"},
    {{FILTER_REFUSES, false, true, STATE_RUNNING},
     "",
     "look plan requeue change look end",
     STATE_CANCELLED,
     "was refused: ask the help desk"},
    {{FILTER_REFUSES, false, true, STATE_RUNNING},
     "end",
     "look plan requeue change look end look",
     STATE_CANCELLED,
     "was refused: ask the help desk"},
    {{FILTER_REFUSES, false, true, STATE_PENDING, 1},
     "",
     "look plan change look",
     STATE_PENDING,
     "requeued unchanged by Slurm"},
};

TABLE_TEST(a_retry_takes_the_steps_that_its_site_calls_for, ARRAY_LENGTH(stories))
{
    struct model job = stories[_i].job;
    struct report attempt = failed_attempt();
    struct retry retry = retry_begin(&attempt);
    const char *lost_answer = stories[_i].lost_answer;
    char steps[200] = "";
    job.mem_mb = FIRST_MB;
    while (retry.step != RETRY_DONE && retry.serial < 20) {
        TEXT_APPEND(steps, "%s%s", *steps ? " " : "", step_names[retry.step]);
        struct retry_event event = take_step(&job, &retry, &attempt);
        if (strcmp(step_names[retry.step], lost_answer) == 0) {
            event.result.outcome = STEP_NO_ANSWER;
            lost_answer = "";
        }
        retry = retry_next(retry, &attempt, &event);
    }
    ck_assert_str_eq(steps, stories[_i].steps);
    ck_assert_int_eq(job.state, stories[_i].state);
    assert_contains(retry.action.text, stories[_i].text);
}

TEST(a_job_that_starts_again_before_its_change_is_left_running)
{
    struct model job = {NO_FILTER, false, true, STATE_RUNNING, 0, FIRST_MB};
    struct report attempt = failed_attempt();
    struct retry retry = retry_begin(&attempt);
    while (retry.step != RETRY_DONE && retry.serial < 20) {
        if (retry.step == RETRY_CHANGE)
            job.state = STATE_RUNNING;
        struct retry_event event = take_step(&job, &retry, &attempt);
        retry = retry_next(retry, &attempt, &event);
    }
    ck_assert_int_eq(job.state, STATE_RUNNING);
    assert_contains(retry.action.text, "started again before it could be changed");
}

/* All that a new agent has is what went through JSON. */
static struct retry after_crash(const struct retry *stored)
{
    struct report attempt = failed_attempt();
    struct error error;
    attempt.action = stored->action;
    json_auto_t *report = report_to_json(&attempt);
    json_auto_t *rest = fields_to_json(retry_stored_fields, stored);
    ck_assert(report_from_json(report, &attempt, &error));
    struct retry retry = retry_begin(&attempt);
    ck_assert(fields_from_json(retry_stored_fields, rest, &retry, &error));
    return retry;
}

static bool happens(int64_t one_in)
{
    return random_between(1, one_in) == 1;
}

static void check_end(const struct model *job, const struct retry *retry, bool was_cancelled)
{
    ck_assert_int_eq(retry->step, RETRY_DONE);
    ck_assert_int_le(job->own_requeues, 1);
    if (was_cancelled)
        ck_assert_int_eq(job->state, STATE_CANCELLED);
    if (job->state == STATE_PENDING) {
        ck_assert_int_gt(job->mem_mb, FIRST_MB);
        ck_assert_int_eq(retry->action.state, ACTION_RETRIED);
    }
    if (retry->action.state == ACTION_RETRIED) {
        ck_assert_int_eq(job->restarts, 1);
        ck_assert_int_eq(retry->action.next.amounts[RESOURCE_MEM], job->mem_mb);
    } else {
        ck_assert_int_eq(retry->action.state, ACTION_STOPPED);
    }
}

TEST(whatever_is_lost_or_repeated_a_job_is_requeued_once_changed_and_truly_reported)
{
    int64_t retried = 0;
    int64_t crashes = 0;
    const struct report attempt = failed_attempt();
    for (int run = 0; run < PROPERTY_RUNS; run++) {
        bool forbids = happens(4);
        struct model job = {(enum filter)random_between(0, FILTER_COUNT - 1),
                            forbids,
                            !forbids,
                            STATE_RUNNING,
                            0,
                            FIRST_MB};
        struct retry retry = retry_begin(&attempt);
        struct retry stored = retry;
        bool was_cancelled = false;
        for (int turn = 0; turn < 300 && retry.step != RETRY_DONE; turn++) {
            if (job.state == STATE_RUNNING && happens(10))
                job.state = STATE_FAILED;
            if ((job.state == STATE_RUNNING || job.state == STATE_PENDING) && happens(30)) {
                job.state = STATE_CANCELLED;
                was_cancelled = true;
            }
            struct retry_event event = {retry.serial, {STEP_NO_ANSWER}};
            if (!happens(10))
                event = take_step(&job, &retry, &attempt);
            if (happens(10))
                event.result.outcome = STEP_NO_ANSWER;
            struct retry next = retry_next(retry, &attempt, &event);
            ck_assert_int_eq(retry_next(next, &attempt, &event).serial, next.serial);

            bool crashes_before_storing = happens(15);
            if (retry_needs_storing(&retry, &next) && !crashes_before_storing)
                stored = next;
            bool has_crashed = crashes_before_storing || happens(15);
            crashes += has_crashed;
            retry = has_crashed ? after_crash(&stored) : next;
        }
        check_end(&job, &retry, was_cancelled);
        retried += retry.action.state == ACTION_RETRIED;
    }
    ck_assert_int_gt(retried, PROPERTY_RUNS / 3);
    ck_assert_int_gt(crashes, PROPERTY_RUNS / 2);
}
