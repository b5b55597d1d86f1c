/*
 * Runs a job with retries once for each seed, while agents are killed, the controller falls silent,
 * the owner cancels, and hooks are dropped, repeated and late. `simulation SEED` tells one story.
 */
#include "common/query.h"
#include "tests/simulation/world.h"

#include <inttypes.h>
#include <signal.h>
#include <stdarg.h>
#include <stdlib.h>

#define SEEDS 10000
#define FAILURES_MAX 3
/* The controller looks at time limits this often. */
#define TIME_LIMIT_CHECK_MS (30 * SECOND_MS)

struct faults faults;

static int64_t seed;
static unsigned short randomness[3];
static bool tells_story;

/* What the plugin keeps of the script's step. */
static struct agent_request step;
static json_t *beginning;

static int drops;
static bool owes_epilog;

int64_t random_below(int64_t limit)
{
    return (int64_t)(erand48(randomness) * (double)limit);
}

bool one_in(int64_t count)
{
    return random_below(count) == 0;
}

void require(bool holds, const char *what)
{
    if (holds)
        return;
    printf("not ok - seed %" PRId64 " of the agent's simulation: %s\n", seed, what);
    exit(EXIT_FAILURE);
}

void trace(const char *format, ...)
{
    va_list arguments;
    if (!tells_story)
        return;
    va_start(arguments, format);
    printf("%8.3f ", (double)(now_ms % DAY_MS) / SECOND_MS);
    vprintf(format, arguments);
    va_end(arguments);
    putchar('\n');
}

static struct agent_request request_for(enum agent_verb verb)
{
    struct agent_request request = step;
    request.verb = verb;
    return request;
}

static void begin_step(bool starts_afresh)
{
    struct agent_answer answer;
    hook_call(request_for(AGENT_STEP_BEGINS), beginning, starts_afresh, &answer);
    step.start_ms = max64(step.start_ms, answer.start_ms);
}

/* As plugin/agent.c does, but not always once. */
static void tell(enum agent_verb verb)
{
    struct agent_answer answer;
    node_recover();
    owner_may_cancel();
    if (drops > 0 && one_in(4)) {
        trace("hook %d is dropped", verb);
        drops--;
        return;
    }
    do {
        for (int tries = 0; tries < 2 && hook_call(request_for(verb), NULL, false, &answer) &&
                            answer.needs_step == 1;
             tries++)
            begin_step(false);
    } while (one_in(6));
}

static void launch(void)
{
    static struct step_plan plan = {
        "batch",         .is_batch = 1,       .ends_job = 1,
        .node_count = 1, .job_node_count = 1, .guard.stops = STOP_NOTHING};
    static struct job_files files;
    static struct report report;
    slurm_job.state = STATE_RUNNING;
    slurm_job.start_ms = now_ms;
    trace("attempt %d begins", (int)slurm_job.restarts + 1);
    fields_clear(job_files_fields, &files);
    files.owner.uid = files.owner.gid = OWNER;
    report_init(&report);
    report.job.job_id = slurm_job.id;
    report.job.uid = OWNER;
    report.job.batch = report.request.node_count = report.request.cpus = 1;
    report.job.start_ms = now_ms;
    report.job.restart_count = report.policy.known_restarts = slurm_job.restarts;
    report.request.mem_mb = slurm_job.mem_mb;
    TEXT_COPY(report.job.node, "n1");
    TEXT_COPY(report.job.cluster, "c");
    TEXT_COPY(report.policy.retry_options, "retry=9 retry-error=mem=x2");
    json_decref(beginning);
    beginning =
        json_pack("{s:o, s:o, s:o}", "step", fields_to_json(step_plan_fields, &plan), "files",
                  fields_to_json(job_files_fields, &files), "report", report_to_json(&report));
    agent_request_init(&step, AGENT_NOTHING, slurm_job.id);
    step.uid = OWNER;
    step.begins_attempt = 1;
    step.stepd_pid = step.task_pid = living_stepd = (pid_t)(100 + slurm_job.restarts);
    TEXT_COPY(step.node, "n1");
    TEXT_COPY(step.nodes, "n1");
    begin_step(true);
    tell(AGENT_TASK_BEGINS);
}

static void run_epilog(void)
{
    struct agent_request of_step = step;
    step.start_ms = step.begins_attempt = UNSET;
    tell(AGENT_EPILOG);
    step = of_step;
}

static void await_controller(void)
{
    while (now_ms < slurm_job.silent_until_ms)
        node_run(slurm_job.silent_until_ms, slurm_job.state);
}

static void finish_as(enum slurm_state state, int64_t exit_code)
{
    await_controller();
    if (slurm_job.state != STATE_RUNNING)
        return;
    slurm_job.state = state;
    slurm_job.exit_code = exit_code;
    slurm_job.is_completing = true;
}

static void run_attempt(bool times_out, int exit_code)
{
    launch();
    int64_t run_ms = times_out ? slurm_job.limit_s * SECOND_MS + random_below(TIME_LIMIT_CHECK_MS)
                               : 10 + random_below(2 * SECOND_MS);
    if (owes_epilog)
        run_epilog();
    node_run(slurm_job.start_ms + run_ms, STATE_RUNNING);
    if (times_out)
        finish_as(STATE_TIMEOUT, 0);
    step.status = slurm_job.state == STATE_RUNNING ? exit_code << 8 : SIGTERM;
    tell(AGENT_TASK_ENDED);
    tell(AGENT_STEP_ENDED);
    finish_as(exit_code ? STATE_FAILED : STATE_COMPLETED, exit_code);
    living_stepd = 0;
    /* A node that was set down and resumed runs it only after it has been given the job again. */
    owes_epilog = drops > 0 && slurm_job.state == STATE_PENDING && one_in(3);
    if (!owes_epilog)
        run_epilog();
    slurm_job.is_completing = false;
}

/* An agent may still requeue a job that has finished, and a job that waits may be cancelled. */
static bool starts_again(void)
{
    for (int round = 0;
         round < 40 && (slurm_job.state != STATE_PENDING || now_ms < slurm_job.begin_ms); round++) {
        node_recover();
        node_run(now_ms + 10 * SECOND_MS, slurm_job.state);
    }
    await_controller();
    return slurm_job.state == STATE_PENDING;
}

static void check_history(int64_t attempts, bool has_lost_nothing)
{
    json_auto_t *rows = history_of_job();
    bool is_recorded[FAILURES_MAX + 1] = {false};
    for (size_t i = 0; i < json_array_size(rows); i++) {
        static struct report report;
        struct error error;
        require(row_report(json_array_get(rows, i), &report, &error), error.text);
        int64_t restarts = report.job.restart_count;
        require(restarts >= 0 && restarts < attempts, "only attempts that began are recorded");
        require(!is_recorded[restarts], "no attempt is recorded twice");
        is_recorded[restarts] = true;
        require(!has_lost_nothing || restarts == attempts - 1 ||
                    report.action.state == ACTION_RETRIED,
                "each retry is on record as confirmed");
    }
    require(!has_lost_nothing || (int64_t)json_array_size(rows) == attempts,
            "each attempt is recorded");
}

static void tell_story(void)
{
    randomness[0] = randomness[1] = randomness[2] = (unsigned short)seed;
    now_ms = (1000 + seed) * DAY_MS;
    /* No more than two of these, as a requeue is given up after three tries. */
    faults = (struct faults){
        .kills = (int)random_below(3), .cancels = one_in(3), .late_reports = (int)random_below(4)};
    faults.outages = (int)random_below(3 - faults.kills);
    drops = one_in(3) ? 2 : 0;
    owes_epilog = false;
    /* With no hook to tell of it, an attempt's end can be unknown to every agent. */
    bool loses_nothing = drops == 0;
    /* And an agent that is killed between a requeue and its change waits for a hook to replace it.
     */
    bool may_miss_change = drops > 0 && faults.kills > 0;
    slurm_job = (struct slurm_job){seed, STATE_PENDING, .mem_mb = FIRST_MEM_MB,
                                   .limit_s = FIRST_LIMIT_S, .submit_ms = now_ms};
    int64_t failures = random_below(FAILURES_MAX + 1);
    int64_t attempts = 0;
    int64_t size = (int64_t)FIRST_MEM_MB * FIRST_LIMIT_S;
    do {
        require(!slurm_job.was_cancelled, "a cancel holds");
        require(slurm_job.restarts == attempts && attempts <= failures, "no retry is made twice");
        require(slurm_job.mem_mb * slurm_job.limit_s == size * (attempts > 0 ? 2 : 1) ||
                    (may_miss_change && slurm_job.mem_mb * slurm_job.limit_s == size),
                "each retry doubles one resource");
        size = slurm_job.mem_mb * slurm_job.limit_s;
        bool fails = attempts++ < failures;
        run_attempt(fails && one_in(6), fails);
    } while (starts_again());
    if (owes_epilog)
        run_epilog();
    require(node_empties(), "no agent and no journal is left");
    require(slurm_job.was_cancelled ? slurm_job.state == STATE_CANCELLED
                                    : !loses_nothing || slurm_job.state == STATE_COMPLETED,
            "the job is retried until it succeeds, unless it is cancelled");
    check_history(attempts, loses_nothing);
}

int main(int argc, char **argv)
{
    tells_story = argc > 1;
    int64_t first = tells_story ? strtoll(argv[1], NULL, 10) : 1;
    for (seed = first; seed <= (tells_story ? first : SEEDS); seed++)
        tell_story();
    json_decref(beginning);
    puts("ok - the agent's simulation");
    return EXIT_SUCCESS;
}
