#include "agent/snapshot/snapshot.h"

#include "agent/evidence.h"
#include "agent/files/tracker.h"
#include "agent/journal.h"
#include "agent/retry.h"
#include "agent/snapshot/dump.h"
#include "agent/snapshot/hold.h"
#include "agent/step/sampler.h"
#include "common/clock.h"
#include "common/isolate.h"
#include "common/snapshot_folder.h"
#include "common/text.h"
#include "rules/back_off.h"
#include "rules/retry/extension.h"

#include <errno.h>
#include <signal.h>
#include <sys/stat.h>

#define TICK_MS 200
#define FOLDER_DEADLINE_MS (3 * SECOND_MS)
#define REMOVAL_DEADLINE_MS HOUR_MS
/* A slow file server writes this much in a millisecond. */
#define WRITTEN_KB_PER_MS 50
#define SHORTEST_DUMP_MS (10 * SECOND_MS)
/* While the job waits in the queue with its snapshot, the controller is asked this seldom. */
#define FIRST_LOOK_MS (5 * SECOND_MS)
#define SLOWEST_LOOK_MS (5 * MINUTE_MS)

struct snapshot_watch {
    int hold_fd;
    int64_t cap_mb; /* UNSET if its memory is not watched */
    bool is_armed;
    bool is_over;
    enum snapshot_cause cause;
    struct isolated_child child;
    int64_t began_ms;
};

static struct isolation as_owner(const struct job *job, int64_t timeout_ms)
{
    return (struct isolation){"the snapshot's folder", timeout_ms, &job->files.owner};
}

static bool on_folder(struct job *job, isolated_work work)
{
    return job_try(job, isolate(as_owner(job, FOLDER_DEADLINE_MS), work, &job->files,
                                sizeof job->files, &job->error));
}

struct search {
    const char *folder;
    bool is_there;
};

static bool look_for_folder(void *data, struct error *error)
{
    struct search *search = data;
    struct stat status;
    search->is_there = lstat(search->folder, &status) == 0;
    return search->is_there || errno == ENOENT || errno == ENOTDIR || errno == EACCES ||
           FAIL(error, "%s: %m", search->folder);
}

/* If its disk does not say, only a job that has never run is sure to have none. */
static bool may_have_folder(struct job *job)
{
    struct search search = {job->files.snapshot};
    return job_try(job, isolate(as_owner(job, FOLDER_DEADLINE_MS), look_for_folder, &search,
                                sizeof search, &job->error))
               ? search.is_there
               : !job_ask_controller(job) || job->facts.job.restart_count > 0;
}

bool snapshot_begin(struct job *job, bool is_first_agent)
{
    if (!job->files.snapshot[0] || job->snapshot)
        return job->live.checkpoint.snapshot.was_restored != UNSET;
    job->snapshot = g_new(struct snapshot_watch, 1);
    *job->snapshot = (struct snapshot_watch){-1, UNSET};
    bool has_folder = may_have_folder(job);
    job->notes.has_snapshot_folder = max64(job->notes.has_snapshot_folder, has_folder);
    if (is_first_agent && (has_folder || job->script->plan.expects_snapshot == 1))
        job->live.checkpoint.snapshot.was_restored = 0;
    return job->live.checkpoint.snapshot.was_restored != UNSET;
}

/* NULL if nothing that is known from its start stands in the way. */
static const char *bar_to_snapshot(const struct job *job)
{
    const struct step *script = job->script;
    const struct {
        bool applies;
        const char *words;
    } bars[] = {
        {job->spans_nodes, "it runs on several nodes"},
        {script->plan.gpus > 0, "it has a GPU"},
        {script->cgroup.version != 2, "its node does not put jobs in cgroups of version 2"},
        {job->live.policy.keeps_output == 1, "--open-mode=truncate would cut its output in two"},
    };
    for (size_t i = 0; i < ARRAY_LENGTH(bars); i++)
        if (bars[i].applies)
            return bars[i].words;
    return NULL;
}

static void let_go(struct snapshot_watch *watch)
{
    cleanup_fd(&watch->hold_fd);
    watch->hold_fd = -1;
    watch->cap_mb = UNSET;
}

static void give_up(struct job *job, const char *why)
{
    TEXT_COPY(job->live.checkpoint.snapshot.failure, why);
    job->snapshot->cause = SNAPSHOT_NONE;
    let_go(job->snapshot);
}

static void arm(struct job *job)
{
    struct snapshot_watch *watch = job->snapshot;
    const struct step_plan *plan = &job->script->plan;
    watch->is_armed = true;
    watch->is_over = bar_to_snapshot(job);
    if (watch->is_over) {
        give_up(job, bar_to_snapshot(job));
        return;
    }
    /* A ulimit would come back with the processes, however much memory the job then has. */
    if (guard_has_rlimit(&plan->guard) || plan->job_mem_mb <= 0)
        return;
    watch->cap_mb = min64(plan->guard.limit_mb > 0 ? plan->guard.limit_mb : INT64_MAX,
                          plan->job_mem_mb * GUARD_DEFAULT_PERCENT / 100);
    watch->hold_fd = hold_begin(job->script, watch->cap_mb);
}

int64_t snapshot_lead_ms(const struct job *job)
{
    if (!job->snapshot || job->snapshot->is_over || job->script->plan.takes_snapshots != 1)
        return UNSET;
    return SHORTEST_DUMP_MS + max64(0, job->live.usage.memory_kb) / WRITTEN_KB_PER_MS;
}

/* The job is killed for its snapshot, so it must be sure of its next attempt. */
static bool would_go_on(struct job *job, enum snapshot_cause cause, struct error *why_not)
{
    struct action plan;
    if (job->steps.length > 1)
        return FAIL(why_not, "it is running srun");
    if (job_site(job)->mode != MODE_ON || !job_site(job)->snapshots)
        return FAIL(why_not, "the site has since switched them off");
    if (job->facts.outcome.slurm_state != STATE_RUNNING || job->facts.outcome.preempted == 1 ||
        job->script->has_failure || !job->facts.exists)
        return FAIL(why_not, "it was already ending");
    retry_judge_at_limit(job);
    if (cause == SNAPSHOT_TIME && !is_at_work(EVIDENCE_OF(&job->report)))
        return FAIL(why_not, "it had stopped working");
    job->report.checkpoint.snapshot.saved_for = cause;
    evidence_judge(job);
    struct step_result result = retry_rehearse(job, &plan);
    return result.outcome == STEP_DONE ||
           FAIL(why_not, "it would not be retried, as %s", result.words.text);
}

void snapshot_start(struct job *job, enum snapshot_cause cause)
{
    struct snapshot_watch *watch = job->snapshot;
    struct error why_not;
    if (snapshot_lead_ms(job) == UNSET || !watch->is_armed || watch->cause != SNAPSHOT_NONE)
        return;
    job_load(job);
    if (!would_go_on(job, cause, &why_not)) {
        give_up(job, why_not.text);
        return;
    }
    if (watch->hold_fd < 0)
        watch->hold_fd = hold_begin(job->script, UNSET);
    job->notes.has_snapshot_folder = 1;
    journal_save(job, SURVIVES_POWER_CUT);
    /* By then Slurm has ended the job. */
    struct dump dump = {job, min64(DAY_MS, max64(0, job->facts.limit_ms - wall_ms()) + HOUR_MS)};
    watch->cause = cause;
    watch->began_ms = steady_ms();
    job->is_being_saved =
        (watch->hold_fd >= 0 || FAIL(&why_not, "its node cannot start a process")) &&
        isolate_start((struct isolation){"CRIU", dump.timeout_ms}, dump_job, &dump, sizeof dump,
                      &watch->child, &why_not);
    if (!job->is_being_saved)
        give_up(job, why_not.text);
}

static bool mark_as_whole(void *files, struct error *error)
{
    return snapshot_folder_enter(((const struct job_files *)files)->snapshot, error) &&
           (rename(SNAPSHOT_DRAFT, SNAPSHOT_STATE) == 0 ||
            FAIL(error, "the snapshot cannot be finished: %m"));
}

static bool remove_images(void *files, struct error *error)
{
    if (snapshot_folder_enter(((const struct job_files *)files)->snapshot, error))
        snapshot_folder_remove_images();
    return true;
}

/* A cancel, a requeue or scontrol resume wakes the job, and its snapshot is then out of date. */
static bool is_as_saved(struct job *job, const struct dump *dump, struct error *why_not)
{
    AUTO_PID_LIST struct pid_list processes = hold_list_processes(job->script);
    return (processes.count == dump->process_count && hold_has_stopped(&processes) &&
            job->live.action.state == ACTION_NONE && !job->script->has_failure &&
            !job->live.usage.stopped_by[0]) ||
           FAIL(why_not, "the job was woken or ended while it was being saved");
}

static void finish(struct job *job)
{
    struct snapshot_watch *watch = job->snapshot;
    struct snapshot *snapshot = &job->live.checkpoint.snapshot;
    struct dump dump;
    struct error why_not;
    job->is_being_saved = false;
    bool is_written = isolate_finish(&watch->child, &dump, &why_not);
    if (!is_written || !is_as_saved(job, &dump, &why_not)) {
        give_up(job, why_not.text);
        if (is_written)
            on_folder(job, remove_images);
        return;
    }
    snapshot->saved_for = watch->cause;
    snapshot->bytes = dump.bytes;
    snapshot->took_ms = steady_ms() - watch->began_ms;
    snapshot->failure[0] = '\0';
    TEXT_COPY(job->live.usage.stopped_by, option_specs[OPTION_RETRY_SNAPSHOT].name);
    sampler_sample(job, job->script, false);
    /* First, so that nothing says "saved" of a job that could still run on. */
    signal_step(&job->script->cgroup, &job->script->tasks, SIGKILL);
    journal_save(job, SURVIVES_POWER_CUT);
    watch->is_over = true;
    let_go(watch);
    on_folder(job, mark_as_whole);
}

static void read_page(struct job *job)
{
    struct snapshot *snapshot = &job->live.checkpoint.snapshot;
    const struct task_page *page = job->script->page;
    char failure[sizeof page->restore_failure];
    if (!page || snapshot->was_restored == 1)
        return;
    snapshot->was_restored = page->is_restored ? 1 : snapshot->was_restored;
    snprintf(failure, sizeof failure, "%.*s", (int)sizeof failure - 1, page->restore_failure);
    if (snapshot->was_restored == 0)
        TEXT_COPY(snapshot->failure, failure);
    if (snapshot->was_restored == 1)
        job->due.journal_ms = 0;
}

int64_t snapshot_tick(struct job *job)
{
    struct snapshot_watch *watch = job->snapshot;
    if (!watch || !job->script || job->script->has_lost_tasks || job->phase != PHASE_RUNNING)
        return NEVER_MS;
    read_page(job);
    if (!job->script->is_running || job->live.checkpoint.snapshot.was_restored == 0)
        return steady_ms() + TICK_MS;
    if (!watch->is_armed && job->script->plan.takes_snapshots == 1)
        arm(job);
    if (job->is_being_saved && isolate_is_over(&watch->child))
        finish(job);
    if (!job->is_being_saved && watch->cap_mb != UNSET &&
        hold_is_at_cap(job->script, watch->cap_mb)) {
        job_ask_controller(job);
        snapshot_start(job, SNAPSHOT_MEMORY);
    }
    return job->is_being_saved || watch->cap_mb != UNSET ? steady_ms() + TICK_MS : NEVER_MS;
}

void snapshot_stop(struct job *job)
{
    struct snapshot_watch *watch = job->snapshot;
    if (!watch)
        return;
    read_page(job);
    if (job->is_being_saved) {
        struct dump dump;
        watch->child.deadline_ms = 0;
        isolate_finish(&watch->child, &dump, &job->error);
        give_up(job, "the job ended while it was being saved");
        job->is_being_saved = false;
    }
    let_go(watch);
}

#define DISCARDED ".old"

static bool put_aside(void *files, struct error *error)
{
    const char *folder = ((const struct job_files *)files)->snapshot;
    g_autofree char *aside = g_strconcat(folder, DISCARDED, NULL);
    return rename(folder, aside) == 0 || errno == ENOENT ||
           FAIL(error, "the snapshot cannot be removed: %m");
}

static bool remove_folder(void *files, struct error *error)
{
    g_autofree char *aside =
        g_strconcat(((const struct job_files *)files)->snapshot, DISCARDED, NULL);
    if (!snapshot_folder_enter(aside, error))
        return false;
    snapshot_folder_remove_images();
    unlink(SNAPSHOT_FILES);
    return chdir("/") == 0 && rmdir(aside) == 0;
}

/* The next attempt must not find it, and no hook waits while large files are removed. */
static void discard(struct job *job)
{
    struct isolated_child left_to_itself;
    job->notes.has_snapshot_folder = 0;
    if (on_folder(job, put_aside))
        job_try(job, isolate_start(as_owner(job, REMOVAL_DEADLINE_MS), remove_folder, &job->files,
                                   sizeof job->files, &left_to_itself, &job->error));
}

void snapshot_end(struct job *job)
{
    bool is_needed = job->report.action.next.restores == 1;
    if (job->notes.has_snapshot_folder != 1)
        return;
    /* After its close, the folder may be the next attempt's. */
    if (!is_needed && (job->is_at_close || job->begin_ms > wall_ms()))
        discard(job);
    else
        job->due.snapshot_ms = steady_ms() + FIRST_LOOK_MS;
}

/* A job that is cancelled in the queue comes to no node again, so no other agent would know. */
int64_t snapshot_await_end(struct job *job)
{
    if (steady_ms() < job->due.snapshot_ms)
        return job->due.snapshot_ms;
    const struct job_facts *facts = &job->facts;
    bool has_answer = job_ask_controller(job);
    job->due.snapshot_ms = NEVER_MS;
    if (has_answer && (!facts->exists || facts->is_finished))
        discard(job);
    else if (!has_answer || facts->outcome.slurm_state == STATE_PENDING ||
             facts->job.restart_count <= job->report.job.restart_count)
        job->due.snapshot_ms =
            steady_ms() + back_off_ms(FIRST_LOOK_MS, job->snapshot_looks++, SLOWEST_LOOK_MS);
    return job->due.snapshot_ms;
}
