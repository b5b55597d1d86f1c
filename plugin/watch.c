#include "plugin/watch.h"

#include "common/clock.h"
#include "common/ledger.h"
#include "common/text.h"
#include "plugin/peers.h"
#include "plugin/stall.h"
#include "plugin/tally.h"
#include "plugin/time_limit.h"
#include "plugin/waits.h"
#include "plugin/witness.h"
#include "plugin/worker.h"

#include <signal.h>
#include <stdatomic.h>

#define FIRST_SAMPLE_MS 100
#define SLOWEST_SAMPLE_MS (10 * SECOND_MS)
/* A step with thousands of threads is sampled less often, to take no more of a CPU than this. */
#define SAMPLING_SHARE 200
/* A stalled job gets this long to clean up after SIGTERM. */
#define STALL_GRACE_MS (10 * SECOND_MS)
#define EMPTYING_MS 2500

/* Only the worker touches this, but for the atomics and for results of calls that have ended. */
static struct {
    const struct launch *launch;
    const struct request *request;
    const struct guard *guard;
    int ledger_fd;
    int witness_fd;
    int oom_fd;

    struct cgroup cgroup;
    struct pid_list tasks;
    bool running;
    int64_t start_ms;
    int64_t next_sample_ms;
    struct tally tally;
    struct oom_count oom;
    struct quiet_spell own_spell;
    bool is_idle_here;
    bool is_idle_everywhere;
    int64_t kill_from_ms;
    bool cap_failed;
    struct error cap_error;

    _Atomic bool has_failure;
    _Atomic enum stop_scope stopped;
} watch;

static void signal_processes(int signal)
{
    /* Stop them all first, so that no shell sees its child die and goes on to its next line. */
    AUTO_PID_LIST struct pid_list processes = processes_list(&watch.cgroup, &watch.tasks);
    const int signals[] = {SIGSTOP, signal, SIGCONT};
    for (size_t step = 0; step < ARRAY_LENGTH(signals); step++)
        for (size_t i = 0; i < processes.count; i++)
            kill(processes.pids[i], signals[step]);
}

static void stop_stalled(enum stop_scope scope, int64_t limit_ms, struct report *report)
{
    AUTO_PID_LIST struct pid_list processes = processes_list(&watch.cgroup, &watch.tasks);
    waits_describe(&processes, report->waiting_on, sizeof report->waiting_on);
    report->stalled_s = limit_ms / SECOND_MS;
    if (scope == STOP_JOB)
        TEXT_COPY(report->stopped_by, option_specs[OPTION_STALL_LIMIT].name);
    watch.stopped = scope;
    watch.has_failure = true;
    watch.kill_from_ms = steady_ms() + STALL_GRACE_MS;
    signal_processes(SIGTERM);
}

static void note_progress(struct report *report, int64_t steady_time_ms)
{
    report->checked_ms = wall_ms();
    report->progress_ms = report->checked_ms - (steady_ms() - steady_time_ms);
}

/* The job's limit is on all of its steps together, and a step's own on that step alone. */
static void enforce_stall_limits(const struct usage *now, struct report *report)
{
    int64_t job_ms = watch.request->job.stall_limit_ms;
    int64_t own_ms = watch.request->step.stall_limit_ms;
    const struct usage *last = &watch.tally.last;
    if (watch.stopped != STOP_NOTHING)
        return;
    bool is_idle = job_ms > 0 && stall_update(&report->quiet, job_ms, last, now);
    if (job_ms > 0)
        note_progress(report, report->quiet.since_ms);
    bool has_peers = watch.launch->job_node_count > 1;
    watch.is_idle_here = is_idle && has_peers && watch.launch->is_batch;
    watch.is_idle_everywhere &= is_idle;
    if (is_idle && !report->stopped_by[0] &&
        (has_peers ? watch.is_idle_everywhere : watch.launch->is_batch || report->batch != 1))
        stop_stalled(STOP_JOB, job_ms, report);
    else if (own_ms > 0 && own_ms != job_ms && stall_update(&watch.own_spell, own_ms, last, now))
        stop_stalled(STOP_STEP, own_ms, report);
}

static void sample(bool is_last)
{
    struct usage usage;
    struct report report;
    struct witness_entry witnessed;
    struct error unheard;
    usage_read(&watch.cgroup, &watch.tasks, &usage);
    if (!ledger_begin(watch.ledger_fd, &report, &unheard))
        return;
    if (is_last) {
        /* Its processes are gone now, but until a moment ago they were as before. */
        usage.need_kb = max64(usage.need_kb, watch.tally.last.need_kb);
        usage.runnable = watch.tally.last.runnable;
        usage.blocked = watch.tally.last.blocked;
    } else {
        enforce_stall_limits(&usage, &report);
    }
    tally_usage(&watch.tally, &usage, &report);
    tally_oom(&watch.tally, watch.oom, watch.launch, &report);
    if (witness_read(watch.witness_fd, &witnessed))
        tally_witness(&watch.tally, &witnessed, &report);
    if (watch.oom.kills > 0 || watch.tally.witnessed.deaths > 0)
        watch.has_failure = true;
    if (report.cause_ms == UNSET && (watch.oom.kills > 0 || watch.tally.witnessed.deaths > 0))
        report.cause_ms = wall_ms();
    if (watch.stopped == STOP_JOB && !report.stopped_by[0])
        TEXT_COPY(report.stopped_by, option_specs[OPTION_MEM_GUARD].name);
    if (is_last)
        tally_close(&watch.tally, &report);
    /* Between the steps of an allocation nobody is watching, so that time is no stall. */
    if (is_last && report.batch != 1) {
        report.quiet.since_ms = UNSET;
        if (watch.request->job.stall_limit_ms > 0)
            note_progress(&report, steady_ms());
    }
    if (!is_last)
        peers_announce(&report, steady_ms() - watch.start_ms);
    ledger_commit(watch.ledger_fd, &report, &unheard);
}

static void enforce_guard(void)
{
    oom_update(&watch.cgroup, watch.oom_fd, &watch.oom);
    if (watch.oom.kills > 0 && watch.stopped == STOP_NOTHING &&
        watch.guard->stops != STOP_NOTHING) {
        watch.stopped = watch.guard->stops;
        watch.kill_from_ms = 0;
        sample(false);
        if (watch.stopped == STOP_JOB)
            ledger_raise(watch.launch->job_id, LEDGER_STOP);
    }
    if (steady_ms() >= watch.kill_from_ms || ledger_is_raised(watch.launch->job_id, LEDGER_STOP))
        signal_processes(SIGKILL);
}

/* Often at first, as many jobs are short; then about sixty times over the life so far. */
static int64_t sample_interval_ms(int64_t age_ms, int64_t cost_ms)
{
    if (age_ms < SECOND_MS)
        return max64(FIRST_SAMPLE_MS, age_ms);
    int64_t interval_ms = min64(SLOWEST_SAMPLE_MS, age_ms / 60);
    return max64(SECOND_MS, max64(interval_ms, min64(age_ms / 10, cost_ms * SAMPLING_SHARE)));
}

static int64_t tick(void)
{
    if (!watch.running)
        return WORKER_IDLE;
    enforce_guard();
    int64_t now_ms = steady_ms();
    if (now_ms >= watch.next_sample_ms ||
        (watch.oom.kills > 0 && !watch.has_failure && watch.ledger_fd >= 0)) {
        int64_t cpu_before_ms = thread_cpu_ms();
        sample(false);
        watch.next_sample_ms =
            now_ms + sample_interval_ms(now_ms - watch.start_ms, thread_cpu_ms() - cpu_before_ms);
        peers_share(watch.has_failure, false);
        if (watch.is_idle_here && watch.stopped == STOP_NOTHING && peers_have_stalled()) {
            watch.is_idle_everywhere = true;
            watch.next_sample_ms = now_ms;
        }
    }
    int64_t next_ms = min64(watch.next_sample_ms, time_limit_tick());
    bool is_guarded =
        watch.guard->stops != STOP_NOTHING || watch.request->job.guard.mode != GUARD_OFF;
    if ((is_guarded && watch.cgroup.version) || watch.stopped != STOP_NOTHING)
        next_ms = min64(next_ms, now_ms + WATCH_GUARD_TICK_MS);
    return next_ms;
}

void watch_start(const struct launch *launch, const struct request *request,
                 const struct guard *guard, int ledger_fd)
{
    watch.launch = launch;
    watch.request = request;
    watch.guard = guard;
    watch.ledger_fd = ledger_fd;
    watch.witness_fd = -1;
    watch.oom_fd = -1;
    watch.oom = (struct oom_count){UNSET, UNSET};
    watch.kill_from_ms = INT64_MAX;
    worker_prepare(tick);
}

static bool needs_cgroup(void)
{
    return watch.guard->cgroup.job_mb != UNSET || watch.guard->cgroup.step_mb != UNSET;
}

static bool cap_task(pid_t pid, struct error *error)
{
    struct cgroup *cgroup = &watch.cgroup;
    if ((!cgroup->version || cgroup->is_ours) &&
        !cgroup_create(pid, watch.launch->job_id, watch.launch->step_name, cgroup, error))
        return false;
    if (!cgroup->version)
        return FAIL(error, "the task's cgroup cannot be found");
    return cgroup_cap(cgroup, &watch.guard->cgroup, error);
}

static void begin(void)
{
    bool has_rlimit = watch.guard->mode == GUARD_ULIMIT || watch.guard->mode == GUARD_VMEM;
    if (watch.request->site.witness)
        watch.witness_fd = witness_enrol(has_rlimit);
    watch.oom_fd = oom_listen(&watch.cgroup, &watch.oom);
    watch.running = true;
    watch.start_ms = steady_ms();
    watch.tally.last.time_ms = watch.start_ms;
    watch.next_sample_ms = watch.start_ms + FIRST_SAMPLE_MS;
}

static void add_task(int64_t pid)
{
    pid_list_add(&watch.tasks, (pid_t)pid);
    if (!watch.running || needs_cgroup())
        cgroup_find((pid_t)pid, &watch.cgroup);
    watch.cap_failed = needs_cgroup() && !cap_task((pid_t)pid, &watch.cap_error);
    if (!watch.running)
        begin();
}

bool watch_add_task(pid_t pid, struct error *error)
{
    if (!worker_call(add_task, pid))
        return !needs_cgroup() || FAIL(error, "the node is too slow to answer");
    return !watch.cap_failed || FAIL(error, "%s", watch.cap_error.text);
}

static void remove_task(int64_t pid)
{
    pid_list_remove(&watch.tasks, (pid_t)pid);
}

void watch_remove_task(pid_t pid)
{
    worker_call(remove_task, pid);
}

static void finish(int64_t unused)
{
    (void)unused;
    if (!watch.running)
        return;
    /* The last task has been reaped, and its pid may soon be another's. */
    pid_list_free(&watch.tasks);
    enforce_guard();
    sample(true);
    peers_share(watch.has_failure, true);
    witness_leave(watch.witness_fd);
    cleanup_fd(&watch.oom_fd);
    watch.running = false;
}

void watch_finish(void)
{
    worker_call(finish, 0);
}

static void clean_up(int64_t unused)
{
    finish(unused);
    /* Where the cgroup is ours, Slurm neither finds orphans nor waits for the dying. */
    int64_t deadline_ms = steady_ms() + EMPTYING_MS;
    while (!cgroup_remove(&watch.cgroup) && steady_ms() < deadline_ms) {
        signal_processes(SIGKILL);
        sleep_ms(20);
    }
}

void watch_clean_up(void)
{
    worker_call(clean_up, 0);
}

bool watch_saw_failure(void)
{
    return watch.has_failure;
}

enum stop_scope watch_stop_scope(void)
{
    return watch.stopped;
}
