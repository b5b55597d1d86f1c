#include "agent/step/stall_limit.h"

#include "agent/checkpoint.h"
#include "agent/peers.h"
#include "agent/step/stall.h"
#include "common/clock.h"
#include "common/text.h"

/* A stalled job gets this long to clean up after SIGTERM. */
#define GRACE_MS (10 * SECOND_MS)

static struct doings describe_processes(const struct step *step)
{
    AUTO_PID_LIST struct pid_list processes = processes_list(&step->cgroup, &step->tasks);
    return waits_describe(&processes);
}

/*
 * srun has a step killed at once, so what it is doing must be known beforehand. A step can take
 * seconds to end, and a look at that time would show only what is left of it.
 */
static void remember_doings(struct step *step)
{
    struct doings doings = describe_processes(step);
    bool is_ending = step->tasks.count == 0;
    for (size_t i = 0; i < step->tasks.count && !is_ending; i++)
        is_ending = process_is_dying(step->tasks.pids[i]);
    if (!is_ending)
        step->doings = doings;
}

static void record_doings(const struct doings *doings, struct job_usage *usage)
{
    process_notes_add(usage->waiting_on, doings->waiting_on);
    process_notes_add(usage->busy, doings->busy);
}

static void stop(struct step *step, enum stop_scope scope, int64_t limit_ms,
                 struct job_usage *usage)
{
    struct doings doings = describe_processes(step);
    record_doings(&doings, usage);
    usage->stalled_s = limit_ms / SECOND_MS;
    if (scope == STOP_JOB)
        TEXT_COPY(usage->stopped_by, option_specs[OPTION_STALL_LIMIT].name);
    step->stopped = scope;
    step->has_failure = true;
    step->kill_ms = steady_ms() + GRACE_MS;
    signal_step_to_end(&step->cgroup, &step->tasks, &step->stalled);
}

/* The script's node looks at the files, so it needs no word from the job's other nodes. */
static void enforce_still_limit(struct job *job, struct step *step, const struct usage *now)
{
    struct job_usage *usage = &job->live.usage;
    if (step != job->script) {
        remember_doings(step);
    } else if (checkpoint_still_ms(job, now->is_paused) >= step->plan.still_ms &&
               !usage->stopped_by[0]) {
        TEXT_COPY(usage->still_signs, step->plan.still_signs);
        stop(step, STOP_JOB, step->plan.still_ms, usage);
    }
}

static void note_progress(struct job_usage *usage, int64_t steady_time_ms)
{
    usage->checked_ms = wall_ms();
    usage->progress_ms = usage->checked_ms - (steady_ms() - steady_time_ms);
}

/* May this step stop the whole job, now that all of it on this node is idle? */
static bool is_in_charge(struct job *job, const struct step *step)
{
    if (step->plan.job_node_count <= 1)
        return step == job->script || job->live.job.batch != 1;
    return step == job->script && peers_have_stalled(job, step->plan.job_idle_ms);
}

/* The job's limit is on all of its steps together, and a step's own on that step alone. */
void stall_limit_enforce(struct job *job, struct step *step, const struct usage *now)
{
    int64_t job_ms = step->plan.job_idle_ms;
    int64_t own_ms = step->plan.step_idle_ms;
    const struct usage *last = &step->accumulated.last;
    struct job_usage *usage = &job->live.usage;
    struct observation *observed = &job->live.observed;
    if (step->stopped != STOP_NOTHING || step->is_switched_off || job->phase != PHASE_RUNNING)
        return;
    if (step->plan.still_ms > 0)
        enforce_still_limit(job, step, now);
    if (observed->stall_limit_ms > 0 && observed->stalled_ms == UNSET &&
        stall_update(&usage->quiet, observed->stall_limit_ms, last, now))
        observed->stalled_ms = wall_ms();
    bool is_idle = job_ms > 0 && stall_update(&usage->quiet, job_ms, last, now);
    if (job_ms > 0)
        note_progress(usage, usage->quiet.since_ms);
    if (is_idle && !usage->stopped_by[0] && is_in_charge(job, step))
        stop(step, STOP_JOB, job_ms, usage);
    else if (own_ms > 0 && own_ms != job_ms && stall_update(&step->own_idle, own_ms, last, now))
        stop(step, STOP_STEP, own_ms, usage);
}

void stall_limit_finish(struct job *job, const struct step *step)
{
    struct job_usage *usage = &job->live.usage;
    bool has_script = job->live.job.batch == 1;
    /* A node without the script cannot know whether the step ended for a stall, so it always says.
     */
    if (!has_script && usage->stalled_s <= 0)
        usage->waiting_on[0] = usage->busy[0] = '\0';
    if (!has_script || usage->still_signs[0])
        record_doings(&step->doings, usage);
    if (has_script)
        return;
    /* Between the steps of an allocation nobody is watching, so that time is no stall. */
    usage->quiet.since_ms = UNSET;
    if (step->plan.job_idle_ms > 0)
        note_progress(usage, steady_ms());
}
