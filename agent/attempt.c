#include "agent/attempt.h"

#include "agent/checkpoint.h"
#include "agent/earlier_attempts.h"
#include "agent/ending.h"
#include "agent/evidence.h"
#include "agent/files/tracker.h"
#include "agent/gpu/sampler.h"
#include "agent/history.h"
#include "agent/journal.h"
#include "agent/peers.h"
#include "agent/progress.h"
#include "agent/prompt_start.h"
#include "agent/snapshot/snapshot.h"
#include "agent/step/witness.h"
#include "agent/steps.h"
#include "agent/time_limit.h"
#include "common/clock.h"
#include "common/text.h"

#include <string.h>

/*
 * No journal is written in an attempt's first second. If its agent dies, the plugin tells the next
 * one all that was known.
 */
#define FIRST_JOURNAL_MS SECOND_MS
#define SHORTEST_JOURNAL_GAP_MS (5 * SECOND_MS)
#define LONGEST_JOURNAL_GAP_MS (5 * MINUTE_MS)
#define CLAIM_POLL_MS 50
/* With no step left, the agent looks this often whether the job's next attempt has replaced it. */
#define IDLE_POLL_MS (2 * SECOND_MS)
/* No epilog comes if slurmd is down, or was not restarted after we were installed. */
#define EPILOG_PATIENCE_MS (5 * MINUTE_MS)
#define ALLOCATION_PATIENCE_MS HOUR_MS

/*
 * Waits for the journal's lock. Meanwhile Slurm keeps the job COMPLETING, so its dependents are not
 * judged.
 */
static bool await_claim(struct journal_key key, const struct call *call)
{
    while (!journal_claim(key)) {
        if (call_time_left_ms(call) == 0)
            return false;
        sleep_ms(CLAIM_POLL_MS);
    }
    return true;
}

static bool has_end(const struct job *job)
{
    return job->notes.phase != PHASE_RUNNING || job->live.outcome.end_ms != UNSET ||
           action_is_unfinished(&job->live.action);
}

/*
 * After a reboot Slurm reports NODE_FAIL, even if the script had already exited. Go by its exit
 * code then.
 */
static void trust_own_ending(struct job *job)
{
    if (job->notes.ended_by_itself == 1 && job->live.outcome.slurm_state == STATE_UNKNOWN)
        job->live.outcome.slurm_state = STATE_RUNNING;
}

static void adopt_for_epilog(struct job *job, const struct call *first)
{
    struct journal_key key;
    if (!journals_find_latest(job->id, &key))
        return;
    if (!await_claim(key, first) || !journal_load(job, key)) {
        /* Its owner has seen to it, or will. */
        job->is_off = true;
        return;
    }
    trust_own_ending(job);
}

void attempt_adopt(struct job *job, struct call *first)
{
    const struct agent_request *request = &first->request;
    struct journal_key key = {job->id, request->start_ms};
    job->call = first;
    if (request->verb == AGENT_EPILOG) {
        adopt_for_epilog(job, first);
    } else if (request->start_ms != UNSET) {
        job->is_off = !await_claim(key, first);
        if (!job->is_off)
            journal_load(job, key);
    } else if (request->verb != AGENT_NODE_FAILURE && request->begins_attempt != 1 &&
               journals_find_latest(job->id, &key) && journal_claim(key)) {
        /* A step joins an attempt that is running, and leaves an earlier one to its recovery. */
        if (journal_load(job, key) && job->notes.phase != PHASE_RUNNING) {
            journal_disclaim(key);
            memset(job, 0, sizeof *job);
            job_init(job, request);
        }
    }
    job->phase = job->notes.phase == PHASE_ENDED ? PHASE_ENDED : PHASE_RUNNING;
}

bool attempt_recover(struct job *job, struct journal_key key)
{
    job->id = key.job_id;
    if (!journal_claim(key) || !journal_load(job, key))
        return false;
    job->has_had_epilog = true;
    job->has_died_with_node = !has_end(job) && job->live.job.batch == 1 &&
                              job->live.job.start_ms < wall_ms() - uptime_ms();
    trust_own_ending(job);
    if (job->has_died_with_node || (has_end(job) && job->notes.is_settled != 1))
        ending_begin(job);
    return true;
}

static void book_start_slot(struct job *job, const struct question *question)
{
    struct slot_request slot = {job->files.owner.uid, job->id, "", question->rate.interval_us,
                                question->longest_wait_ms};
    TEXT_COPY(slot.pool, question->rate.pool);
    job->answer.slot_is_far = history_book_slot(job, &slot, &job->answer.slot_wait_ms) &&
                              job->answer.slot_wait_ms == UNSET;
}

/* A handler may take *call to answer it later. Otherwise attempt_serve() sends job->answer. */
static void on_question(struct job *job, struct call **call)
{
    const struct question *question = &(*call)->request.question;
    struct agent_answer *answer = &job->answer;
    answer->has_hub = job->config.hub.host[0] != '\0';
    if (question->submission != UNSET)
        earlier_attempts_read(job, question->submission, question->array_job_id);
    if (question->rate.interval_us > 0)
        book_start_slot(job, question);
    if (question->claims_delay == 1) {
        answer->has_had_delay = job->notes.has_had_delay;
        job->notes.has_had_delay = 1;
    }
    if (question->asks_controller == 1 && job_ask_controller(job)) {
        answer->time_limit_s = job->facts.request.time_limit_s;
        answer->mem_mb = max64(0, job->facts.request.mem_mb);
        answer->mem_per_cpu_mb = job->facts.request.mem_per_cpu_mb;
        answer->gres = job->facts.request.gres;
    }
}

static void claim_first_journal(struct job *job)
{
    if (job->has_journal)
        return;
    job->journal = (struct journal_key){job->id, job->live.job.start_ms};
    journal_claim(job->journal);
}

static void on_step_begins(struct job *job, struct call **call)
{
    step_begin(job, *call);
    if (!job_ran_here(job))
        return;
    claim_first_journal(job);
    job->due.journal_ms = min64(job->due.journal_ms, steady_ms() + FIRST_JOURNAL_MS);
}

/* After its node was set down and resumed, a late epilog can find the next attempt running. */
static bool runs_again(struct job *job)
{
    const struct job_identity *here = &job->live.job;
    const struct job_facts *facts = &job->facts;
    /* slurmd runs an attempt's own epilog only once its steps are gone. */
    if (job->script && step_is_alive(job->script))
        return true;
    if (here->batch != 1 || job->live.outcome.end_ms != UNSET || !job_ask_controller(job) ||
        facts->outcome.slurm_state != STATE_RUNNING || facts->is_completing)
        return false;
    /* A script that has only just begun may not have its restart count on record yet. */
    return here->restart_count == UNSET ? here->start_ms >= facts->job.start_ms
                                        : here->restart_count == facts->job.restart_count;
}

/* What is left of the job's steps is measured, and nobody can call this agent any more. */
static void let_go_of_job(struct job *job)
{
    steps_abandon(job);
    calls_stop(job->id);
    job->has_had_epilog = true;
    job->left_ms = wall_ms();
}

static void on_epilog(struct job *job, struct call **call)
{
    TEXT_COPY(job->nodes, (*call)->request.nodes);
    if (job->phase != PHASE_ENDING)
        facts_init(&job->facts);
    if (job->phase == PHASE_RUNNING && runs_again(job))
        return;
    let_go_of_job(job);
    witness_forget_job(job->id);
    if (job->phase == PHASE_RUNNING && !job->is_off && journal_load_state_file(job)) {
        evidence_find_outputs(job);
        claim_first_journal(job);
    }
    job->epilog = g_steal_pointer(call);
    if (job->phase != PHASE_ENDING && !job->is_off && job->notes.is_settled != 1)
        ending_begin(job);
}

static void on_node_failure(struct job *job, struct call **call)
{
    struct report *report = &job->report;
    job->has_had_epilog = job->is_off = true;
    if (!job_try(job, report_from_json(json_object_get((*call)->message, "report"), report,
                                       &job->error)))
        return;
    struct journal_key key = {job->id, report->job.start_ms};
    if (!journal_claim(key))
        return;
    if (!journal_load(job, key) || !has_end(job))
        job->live = *report;
    job->journal = key;
    job->is_off = false;
    ending_begin(job);
    journal_save(job, SURVIVES_POWER_CUT);
}

static void (*const handlers[AGENT_VERB_COUNT])(struct job *job, struct call **call) = {
    [AGENT_ASK] = on_question,
    [AGENT_STEP_BEGINS] = on_step_begins,
    [AGENT_TASK_BEGINS] = step_add_task,
    [AGENT_TASK_ENDED] = step_remove_task,
    [AGENT_STEP_ENDED] = step_end,
    [AGENT_EPILOG] = on_epilog,
    [AGENT_NODE_FAILURE] = on_node_failure,
};

static void attend_to(struct job *job, struct call *call)
{
    job->call = call;
    job->daemon_is_away = job->hub_is_away = false;
}

void attempt_serve(struct job *job, struct call *call)
{
    attend_to(job, call);
    fields_clear(agent_answer_fields, &job->answer);
    job->due.give_up_ms = 0;
    if (handlers[call->request.verb])
        handlers[call->request.verb](job, &call);
    job->answer.start_ms = job->live.job.start_ms;
    call_answer(&call, &job->answer);
    job->call = NULL;
}

static int64_t keep_journal(struct job *job)
{
    if (job->phase != PHASE_RUNNING)
        return NEVER_MS;
    if (steady_ms() >= job->due.journal_ms) {
        int64_t age_ms = wall_ms() - job->live.job.start_ms;
        journal_save(job, SURVIVES_WRITER);
        job->due.journal_ms = job->steps.length == 0
                                  ? NEVER_MS
                                  : steady_ms() + max64(SHORTEST_JOURNAL_GAP_MS,
                                                        min64(LONGEST_JOURNAL_GAP_MS, age_ms / 2));
    }
    return job->due.journal_ms;
}

/* Only the controller can tell an allocation between two steps from one that has ended. */
static bool has_missed_epilog(struct job *job)
{
    if (!calls_still_come(job->id))
        return true;
    int64_t patience_ms = job->phase == PHASE_RUNNING ? ALLOCATION_PATIENCE_MS : EPILOG_PATIENCE_MS;
    if (job->due.give_up_ms == 0)
        job->due.give_up_ms = steady_ms() + patience_ms;
    if (steady_ms() < job->due.give_up_ms)
        return false;
    job->due.give_up_ms = 0;
    return job->phase != PHASE_RUNNING ||
           (job_ask_controller(job) && job->facts.outcome.slurm_state != STATE_RUNNING &&
            job->facts.outcome.slurm_state != STATE_SUSPENDED);
}

static int64_t await_epilog(struct job *job)
{
    if (job->has_had_epilog || job->steps.length > 0 || job->phase == PHASE_ENDING)
        return NEVER_MS;
    if (!has_missed_epilog(job))
        return steady_ms() + IDLE_POLL_MS;
    let_go_of_job(job);
    job->left_ms = 0;
    facts_init(&job->facts);
    /* With no end on record, all that is known is its announcement, which the hub goes by. */
    bool knows_end = has_end(job) || job->live.job.batch != 1;
    if (job_ran_here(job) && knows_end && job->notes.is_settled != 1)
        ending_begin(job);
    return 0;
}

static int64_t go_on_ending(struct job *job)
{
    if (job->phase != PHASE_ENDING)
        return NEVER_MS;
    if (steady_ms() < job->due.controller_ms)
        return job->due.controller_ms;
    attend_to(job, job->epilog ? job->epilog : job->closing);
    bool is_complete = ending_complete(job);
    job->call = NULL;
    if (is_complete)
        call_answer(&job->closing, NULL);
    return is_complete ? NEVER_MS : job->due.controller_ms;
}

static int64_t leave(struct job *job)
{
    if (job->phase == PHASE_ENDING)
        return NEVER_MS;
    if (job->has_had_epilog && job->phase < PHASE_LEFT) {
        tracker_end(job);
        journal_remove(job);
        job->phase = PHASE_LEFT;
        call_answer(&job->epilog, NULL);
    }
    int64_t due_ms = min64(prompt_start(job), snapshot_await_end(job));
    if (job->phase == PHASE_LEFT && due_ms == NEVER_MS)
        job->phase = PHASE_DONE;
    return due_ms;
}

/* In this order. Each does what is due, and returns the steady time at which more is. */
static int64_t (*const duties[])(struct job *job) = {
    steps_tick, gpu_sampler_tick, checkpoint_tick, snapshot_tick, time_limit_tick, progress_tick,
    peers_tick, keep_journal,     go_on_ending,    await_epilog,  leave,
};

int64_t attempt_tick(struct job *job)
{
    int64_t due_ms = NEVER_MS;
    attend_to(job, NULL);
    for (size_t i = 0; i < ARRAY_LENGTH(duties); i++)
        due_ms = min64(due_ms, duties[i](job));
    return due_ms;
}
