#include "plugin/watch.h"

#include "common/clock.h"
#include "common/ledger.h"
#include "common/text.h"
#include "plugin/tally.h"
#include "plugin/worker.h"

#include <signal.h>
#include <stdatomic.h>

#define FIRST_SAMPLE_MS 100
#define SLOWEST_SAMPLE_MS (10 * SECOND_MS)

/* Only the worker touches this, but for the atomics and for results of calls that have ended. */
static struct {
    const struct launch *launch;
    const struct request *request;
    const struct guard *guard;
    int ledger_fd;

    struct cgroup cgroup;
    struct pid_list tasks;
    bool running;
    int64_t start_ms;
    int64_t next_sample_ms;
    struct tally tally;
    bool cap_failed;
    struct error cap_error;

    _Atomic int64_t oom_kills;
    _Atomic enum stop_scope stopped;
} watch;

static void sample(bool is_last)
{
    struct usage usage;
    struct report report;
    struct error unheard;
    usage_read(&watch.cgroup, &watch.tasks, &usage);
    if (!ledger_begin(watch.ledger_fd, &report, &unheard))
        return;
    tally_usage(&watch.tally, &usage, &report);
    tally_oom_kills(&watch.tally, watch.oom_kills, watch.launch, &report);
    if (watch.stopped == STOP_JOB && !report.stopped_by[0])
        TEXT_COPY(report.stopped_by, option_specs[OPTION_MEM_GUARD].name);
    if (is_last)
        tally_close(&watch.tally, &report);
    ledger_commit(watch.ledger_fd, &report, &unheard);
}

static void kill_processes(void)
{
    /* Stop them all first, so that no shell sees its child die and goes on to its next line. */
    AUTO_PID_LIST struct pid_list processes = processes_list(&watch.cgroup, &watch.tasks);
    for (size_t i = 0; i < processes.count; i++)
        kill(processes.pids[i], SIGSTOP);
    for (size_t i = 0; i < processes.count; i++)
        kill(processes.pids[i], SIGKILL);
}

static void enforce_guard(void)
{
    watch.oom_kills = max64(watch.oom_kills, usage_oom_kills(&watch.cgroup));
    if (watch.oom_kills > 0 && watch.stopped != watch.guard->stops) {
        watch.stopped = watch.guard->stops;
        sample(false);
        if (watch.stopped == STOP_JOB)
            ledger_raise(watch.launch->job_id, LEDGER_STOP);
    }
    if (watch.stopped != STOP_NOTHING || ledger_is_raised(watch.launch->job_id, LEDGER_STOP))
        kill_processes();
}

/* Often at first, as many jobs are short; then about sixty times over the life so far. */
static int64_t sample_interval_ms(int64_t age_ms)
{
    if (age_ms < SECOND_MS)
        return max64(FIRST_SAMPLE_MS, age_ms);
    return min64(SLOWEST_SAMPLE_MS, max64(SECOND_MS, age_ms / 60));
}

static int64_t tick(void)
{
    if (!watch.running)
        return WORKER_IDLE;
    enforce_guard();
    int64_t now_ms = steady_ms();
    if (now_ms >= watch.next_sample_ms) {
        sample(false);
        watch.next_sample_ms = now_ms + sample_interval_ms(now_ms - watch.start_ms);
    }
    bool is_guarded =
        watch.guard->stops != STOP_NOTHING || watch.request->job.guard.mode != GUARD_OFF;
    if (is_guarded && watch.cgroup.version)
        return min64(watch.next_sample_ms, now_ms + WATCH_GUARD_TICK_MS);
    return watch.next_sample_ms;
}

bool watch_start(const struct launch *launch, const struct request *request,
                 const struct guard *guard, int ledger_fd, struct error *error)
{
    watch.launch = launch;
    watch.request = request;
    watch.guard = guard;
    watch.ledger_fd = ledger_fd;
    watch.oom_kills = UNSET;
    return worker_start(tick, error);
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

static void add_task(int64_t pid)
{
    pid_list_add(&watch.tasks, (pid_t)pid);
    if (!watch.running || needs_cgroup())
        cgroup_find((pid_t)pid, &watch.cgroup);
    watch.cap_failed = needs_cgroup() && !cap_task((pid_t)pid, &watch.cap_error);
    watch.running = true;
    watch.start_ms = steady_ms();
    watch.next_sample_ms = watch.start_ms + FIRST_SAMPLE_MS;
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
    enforce_guard();
    sample(true);
    watch.running = false;
    pid_list_free(&watch.tasks);
}

void watch_finish(void)
{
    worker_call(finish, 0);
}

static void clean_up(int64_t unused)
{
    finish(unused);
    cgroup_remove(&watch.cgroup);
}

void watch_clean_up(void)
{
    worker_call(clean_up, 0);
}

bool watch_saw_oom_kill(void)
{
    return watch.oom_kills > 0;
}

enum stop_scope watch_stop_scope(void)
{
    return watch.stopped;
}
