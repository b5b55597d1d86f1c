#include "plugin/step/sampler.h"

#include "common/clock.h"
#include "common/job_state_file.h"
#include "common/kernel_parts.h"
#include "common/text.h"
#include "plugin/hook.h"
#include "plugin/step/accumulate.h"
#include "plugin/step/clues.h"
#include "plugin/step/headroom.h"
#include "plugin/step/job_files.h"
#include "plugin/step/oom_guard.h"
#include "plugin/step/oom_report.h"
#include "plugin/step/peers.h"
#include "plugin/step/reserve.h"
#include "plugin/step/signals.h"
#include "plugin/step/site_switch.h"
#include "plugin/step/stall.h"
#include "plugin/step/time_limit.h"
#include "plugin/step/waits.h"
#include "plugin/step/witness.h"
#include "plugin/stepd_conf.h"
#include "plugin/task/rlimit.h"
#include "plugin/worker.h"

#include <signal.h>
#include <stdatomic.h>

#define FIRST_SAMPLE_MS 100
/* A program that fails as it starts is gone before the first sample, so its clues are sought apart.
 */
#define FIRST_CLUES_MS 8
#define EARLY_CLUES_MS (2 * SECOND_MS)
#define SLOWEST_SAMPLE_MS (10 * SECOND_MS)
/* A step with thousands of threads is sampled less often, to take no more of a CPU than this. */
#define SAMPLING_SHARE 200
/* A stalled job gets this long to clean up after SIGTERM. */
#define STALL_GRACE_MS (10 * SECOND_MS)
/* After a death by the guard's refusal, a script gets this long to fail with its own exit code. */
#define REFUSAL_GRACE_MS SECOND_MS
#define LIFTING_ROUNDS 3
#define EMPTYING_MS 2500
#define CALL_DEADLINE_MS (3 * SECOND_MS)
/* The guard waits this long for the evidence of a kill to be written, before it stops the job. */
#define RECORD_DEADLINE_MS SECOND_MS
/* After a kill for memory, a step's end spends at most this long on the kernel's log. */
#define KERNEL_LOG_DEADLINE_MS 500

/*
 * Only the worker, or a callback that has borrowed it, touches this; but for the atomics, and for
 * results of calls that have ended.
 */
static struct {
    const struct launch *launch;
    const struct request *request;
    const struct guard *guard;
    const struct agent_request *job;
    struct task_page *page;
    bool is_switched_off; /* by the site, while the step ran */
    bool has_lifted_cap;
    int state_fd;
    int witness_fd;
    int oom_fd;
    int kernel_log_fd;

    struct cgroup cgroup;
    struct pid_list tasks;
    bool running;
    int64_t start_ms;
    int64_t next_sample_ms;
    int64_t next_clues_ms;
    int64_t next_guard_ms;
    int64_t uncovered_kb;
    struct accumulated accumulated;
    struct oom_count oom;
    struct idle_period own_idle;
    struct doings doings;
    int64_t kill_from_ms;
    int64_t refusal_death_ms; /* when the first was seen, or 0 */
    _Atomic int64_t grace_end_ms;
    bool cap_failed;
    struct error cap_error;

    _Atomic bool has_failure;
    _Atomic enum stop_scope stopped;
} sampler;

static int64_t tick(void);
static struct worker worker = {tick};

static bool follows_reserves(void)
{
    return sampler.guard->is_auto && sampler.guard->mode == GUARD_ULIMIT;
}

static bool has_rlimit(void)
{
    return sampler.guard->mode == GUARD_ULIMIT || sampler.guard->mode == GUARD_VMEM;
}

static bool read_witness(struct witness_entry *witnessed)
{
    bool is_witnessed = witness_read(sampler.witness_fd, witnessed);
    /* Such limits rise with --mem. */
    if (has_rlimit() || (&slurm_conf && slurm_conf.vsize_factor))
        witnessed->limit_bytes = 0;
    return is_witnessed;
}

/*
 * A process that died of the guard's refusal counts as killed, as the kernel would have killed it.
 * If the job has ended meanwhile, the agent judges it.
 */
static bool has_lost_process(const struct witness_entry *witnessed, bool is_last)
{
    if (witnessed->crowded_deaths > 0)
        return true;
    if (witnessed->deaths == 0 || witnessed->limit_bytes ||
        !(has_rlimit() || sampler.guard->is_auto))
        return false;
    if (sampler.refusal_death_ms == 0)
        sampler.refusal_death_ms = steady_ms();
    return is_last ? !launch_ends_job(sampler.launch)
                   : steady_ms() - sampler.refusal_death_ms >= REFUSAL_GRACE_MS;
}

static void signal_processes(int signal)
{
    signal_step(&sampler.cgroup, &sampler.tasks, signal);
}

static struct doings describe_processes(void)
{
    AUTO_PID_LIST struct pid_list processes = processes_list(&sampler.cgroup, &sampler.tasks);
    return waits_describe(&processes);
}

/*
 * srun has a step killed at once, so what it is doing must be known beforehand. A step can take
 * seconds to end, and a look at that time would show only what is left of it.
 */
static void remember_doings(void)
{
    struct doings doings = describe_processes();
    bool is_ending = sampler.tasks.count == 0;
    for (size_t i = 0; i < sampler.tasks.count && !is_ending; i++)
        is_ending = process_is_dying(sampler.tasks.pids[i]);
    if (!is_ending)
        sampler.doings = doings;
}

static void record_doings(const struct doings *doings, struct job_usage *usage)
{
    process_notes_add(usage->waiting_on, doings->waiting_on);
    process_notes_add(usage->busy, doings->busy);
}

static void stop_stalled(enum stop_scope scope, int64_t limit_ms, struct report *report)
{
    struct doings doings = describe_processes();
    record_doings(&doings, &report->usage);
    report->usage.stalled_s = limit_ms / SECOND_MS;
    if (scope == STOP_JOB)
        TEXT_COPY(report->usage.stopped_by, option_specs[OPTION_STALL_LIMIT].name);
    sampler.stopped = scope;
    sampler.has_failure = true;
    sampler.kill_from_ms = steady_ms() + STALL_GRACE_MS;
    sampler.grace_end_ms = sampler.kill_from_ms;
    signal_step_to_end(&sampler.cgroup, &sampler.tasks);
}

/* The script's node looks at the files, so it needs no word from the job's other nodes. */
static void enforce_still_limit(const struct usage *now, struct report *report)
{
    const struct stall_option *stall = &sampler.request->job.stall;
    char *signs = report->usage.still_signs;
    if (!sampler.launch->is_batch)
        remember_doings();
    if (!sampler.launch->is_batch || job_files_still_ms(now->is_paused) < stall->still_ms ||
        report->usage.stopped_by[0])
        return;
    text_append(signs, sizeof report->usage.still_signs, "%s%s%s",
                stall->output ? "its output" : "", stall->output && stall->file[0] ? " or " : "",
                stall->file);
    stop_stalled(STOP_JOB, stall->still_ms, report);
}

/* A node without the script cannot know whether the step ended for a stall, so it always says. */
static void leave_doings(struct report *report)
{
    if (report->job.batch != 1 && report->usage.stalled_s <= 0)
        report->usage.waiting_on[0] = report->usage.busy[0] = '\0';
    if (report->job.batch != 1 || report->usage.still_signs[0])
        record_doings(&sampler.doings, &report->usage);
}

static void note_progress(struct report *report, int64_t steady_time_ms)
{
    report->usage.checked_ms = wall_ms();
    report->usage.progress_ms = report->usage.checked_ms - (steady_ms() - steady_time_ms);
}

/* The job's limit is on all of its steps together, and a step's own on that step alone. */
static void enforce_stall_limits(const struct usage *now, struct report *report)
{
    int64_t job_ms = sampler.request->job.stall.idle_ms;
    int64_t own_ms = sampler.request->step.stall.idle_ms;
    const struct usage *last = &sampler.accumulated.last;
    if (sampler.stopped != STOP_NOTHING || sampler.is_switched_off)
        return;
    if (sampler.request->job.stall.still_ms > 0)
        enforce_still_limit(now, report);
    struct observation *observed = &report->observed;
    if (observed->stall_limit_ms > 0 && observed->stalled_ms == UNSET &&
        stall_update(&report->usage.quiet, observed->stall_limit_ms, last, now))
        observed->stalled_ms = wall_ms();
    bool is_idle = job_ms > 0 && stall_update(&report->usage.quiet, job_ms, last, now);
    if (job_ms > 0)
        note_progress(report, report->usage.quiet.since_ms);
    bool has_peers = sampler.launch->job_node_count > 1;
    bool is_in_charge = has_peers ? peers_have_stalled(is_idle && sampler.launch->is_batch)
                                  : sampler.launch->is_batch || report->job.batch != 1;
    if (is_idle && !report->usage.stopped_by[0] && is_in_charge)
        stop_stalled(STOP_JOB, job_ms, report);
    else if (own_ms > 0 && own_ms != job_ms && stall_update(&sampler.own_idle, own_ms, last, now))
        stop_stalled(STOP_STEP, own_ms, report);
}

static void measure_step(bool is_last, struct usage *usage)
{
    usage_read(&sampler.cgroup, &sampler.tasks, usage);
    /* Read any sooner, the kernel's log would delay the guard, which waits for a kill's sample. */
    if (!is_last || sampler.oom.kills <= 0)
        return;
    int64_t reported_kb = oom_report_shared_kb(sampler.kernel_log_fd, sampler.cgroup.job,
                                               hook_deadline_ms(KERNEL_LOG_DEADLINE_MS));
    usage->shared_kb = max64(usage->shared_kb, reported_kb);
}

static void sample(bool is_last)
{
    struct usage usage;
    struct report report;
    struct witness_entry witnessed;
    struct error unheard;
    oom_update(&sampler.cgroup, sampler.oom_fd, &sampler.oom);
    bool is_witnessed = read_witness(&witnessed);
    bool has_kill =
        sampler.oom.kills > 0 || (is_witnessed && has_lost_process(&witnessed, is_last));
    if (has_kill && sampler.stopped == STOP_NOTHING && !sampler.is_switched_off)
        sampler.stopped = sampler.guard->stops;
    measure_step(is_last, &usage);
    if (!job_state_begin(sampler.state_fd, is_last || has_kill ? LOCKED_INSIST : LOCKED_SKIP,
                         &report, &unheard))
        return;

    usage.gpu_busy_ms = max64(0, report.usage.gpu.busy_ms);
    if (is_last) {
        /* Its processes are gone now, but until a moment ago they were as before. */
        usage.need_kb = max64(usage.need_kb, sampler.accumulated.last.need_kb);
        usage.runnable = sampler.accumulated.last.runnable;
        usage.blocked = sampler.accumulated.last.blocked;
        leave_doings(&report);
    } else {
        job_files_record(&report.usage);
        enforce_stall_limits(&usage, &report);
        if (usage.written_bytes > sampler.accumulated.last.written_bytes ||
            report.usage.written_ms == UNSET)
            report.usage.written_ms = wall_ms();
    }
    accumulate_usage(&sampler.accumulated, &usage, &report);
    accumulate_oom(&sampler.accumulated, sampler.oom, sampler.launch, &report);
    if (is_witnessed)
        accumulate_witness(&sampler.accumulated, &witnessed, &report);
    /* Having seen none says nothing, if the kernel did not take the hooks that see them. */
    if (is_witnessed && report.usage.refusals == 0 && !kernel_part_is_loaded(PART_REFUSALS))
        report.usage.refusals = UNSET;
    clues_record(&report.usage);
    if (follows_reserves())
        report.usage.uncovered_kb = sampler.uncovered_kb;
    if (sampler.oom.kills > 0 || sampler.accumulated.witnessed.deaths > 0 ||
        report.usage.gpu.fault != GPU_FAULT_NONE)
        sampler.has_failure = true;
    if (report.usage.cause_ms == UNSET &&
        (sampler.oom.kills > 0 || sampler.accumulated.witnessed.deaths > 0))
        report.usage.cause_ms = wall_ms();
    if (sampler.stopped == STOP_JOB && !report.usage.stopped_by[0])
        TEXT_COPY(report.usage.stopped_by, option_specs[OPTION_MEM_GUARD].name);
    if (sampler.has_lifted_cap && report.usage.refusals <= 0) {
        report.request.guard_mode = GUARD_OFF;
        report.request.guard_mb = UNSET;
    }
    if (is_last && !sampler.launch->is_batch)
        report.usage.step_end_ms = wall_ms();
    if (is_last)
        accumulate_close(&sampler.accumulated, &report);
    /* Between the steps of an allocation nobody is watching, so that time is no stall. */
    if (is_last && report.job.batch != 1) {
        report.usage.quiet.since_ms = UNSET;
        if (sampler.request->job.stall.idle_ms > 0)
            note_progress(&report, steady_ms());
    }
    if (!is_last)
        peers_announce(&report, steady_ms() - sampler.start_ms);
    job_state_commit(sampler.state_fd, &report, &unheard);
}

static void sample_now(intptr_t unused)
{
    (void)unused;
    if (!sampler.running)
        return;
    sample(false);
    peers_share(sampler.has_failure);
}

/* In the guard's thread. */
static void record_kill(void)
{
    worker_call(&worker, sample_now, 0, steady_ms() + RECORD_DEADLINE_MS);
}

/* Often at first, as many jobs are short; then about sixty times over the life so far. */
static int64_t sample_interval_ms(int64_t age_ms, int64_t cost_ms)
{
    if (age_ms < SECOND_MS)
        return max64(FIRST_SAMPLE_MS, age_ms);
    int64_t interval_ms = min64(SLOWEST_SAMPLE_MS, age_ms / 60);
    return max64(SECOND_MS, max64(interval_ms, min64(age_ms / 10, cost_ms * SAMPLING_SHARE)));
}

static int64_t collect_clues(int64_t now_ms)
{
    AUTO_PID_LIST struct pid_list processes = processes_list(&sampler.cgroup, &sampler.tasks);
    clues_collect(&processes, sampler.launch->is_batch ? sampler.page : NULL);
    int64_t age_ms = now_ms - sampler.start_ms;
    int64_t early_ms = now_ms + max64(FIRST_CLUES_MS, age_ms / 8);
    return sampler.launch->is_batch && age_ms < EARLY_CLUES_MS ? early_ms : sampler.next_sample_ms;
}

static int64_t follow_reserves(int64_t now_ms)
{
    int64_t cpu_before_ms = thread_cpu_ms();
    AUTO_PID_LIST struct pid_list processes = processes_list(&sampler.cgroup, &sampler.tasks);
    int64_t uncovered_kb = reserve_follow(&processes, sampler.guard->limit_mb, sampler.job);
    /* With only the script's shell left, what counts is the process that has just died. */
    if (uncovered_kb > KIB || processes.count > 1)
        sampler.uncovered_kb = uncovered_kb;
    int64_t interval_ms = min64(SECOND_MS, (now_ms - sampler.start_ms) / 60);
    return now_ms + max64(max64(RESERVE_INTERVAL_MS, interval_ms),
                          (thread_cpu_ms() - cpu_before_ms) * SAMPLING_SHARE);
}

/* The witness needs no cgroups, so its stop cannot be left to plugin/step/oom_guard.h. */
static int64_t stop_after_refusal(int64_t now_ms)
{
    struct witness_entry witnessed;
    /* A sample may have seen the death first, and has then only noted that the step is stopped. */
    if (sampler.kill_from_ms == INT64_MAX && sampler.guard->stops != STOP_NOTHING &&
        !sampler.is_switched_off && read_witness(&witnessed) &&
        has_lost_process(&witnessed, false)) {
        /* Sampling again could wait for a locked state file again, while the script goes on. */
        if (sampler.stopped == STOP_NOTHING)
            sample_now(0);
        if (sampler.stopped == STOP_JOB)
            job_flag_raise(sampler.launch->job_id, JOB_FLAG_STOP);
        sampler.kill_from_ms = now_ms;
    }
    if (job_flag_is_raised(sampler.launch->job_id, JOB_FLAG_STOP))
        sampler.kill_from_ms = min64(sampler.kill_from_ms, now_ms);
    return now_ms + GUARD_TICK_MS;
}

static void lift_limits(void)
{
    const struct guard *guard = sampler.guard;
    sampler.is_switched_off = sampler.has_lifted_cap = true;
    if (sampler.page)
        sampler.page->is_switched_off = true;
    sampler.next_guard_ms = WORKER_IDLE;
    witness_lift_caps(sampler.witness_fd);
    oom_guard_cancel();
    cgroup_uncap(&sampler.cgroup, &guard->cgroup, sampler.launch->job_mem_mb,
                 sampler.launch->step_mem_mb);
    /* More than once, as a child that is forked meanwhile inherits the cap. */
    for (int round = 0; round < LIFTING_ROUNDS && has_rlimit(); round++) {
        AUTO_PID_LIST struct pid_list processes = processes_list(&sampler.cgroup, &sampler.tasks);
        if (guard->is_auto)
            reserve_lift(&processes, guard->limit_mb, sampler.job);
        for (size_t i = 0; i < processes.count && !guard->is_auto; i++)
            sampler.has_lifted_cap &= rlimit_lift(processes.pids[i], guard->mode, guard->limit_mb);
    }
}

static int64_t next_tick_ms(void)
{
    return min64(min64(sampler.next_sample_ms, sampler.next_clues_ms),
                 min64(sampler.next_guard_ms, sampler.kill_from_ms));
}

static int64_t tick(void)
{
    if (!sampler.running)
        return WORKER_IDLE;
    headroom_await();
    if (site_switch_has_turned())
        lift_limits();
    int64_t now_ms = steady_ms();
    if (now_ms >= sampler.next_guard_ms)
        sampler.next_guard_ms =
            min64(follows_reserves() ? follow_reserves(now_ms) : WORKER_IDLE,
                  sampler.witness_fd >= 0 ? stop_after_refusal(now_ms) : WORKER_IDLE);
    if (now_ms >= sampler.kill_from_ms) {
        signal_processes(SIGKILL);
        sampler.kill_from_ms = now_ms + GUARD_TICK_MS;
    }
    if (now_ms >= sampler.next_sample_ms) {
        int64_t cpu_before_ms = thread_cpu_ms();
        sample_now(0);
        sampler.next_sample_ms =
            now_ms + sample_interval_ms(now_ms - sampler.start_ms, thread_cpu_ms() - cpu_before_ms);
    }
    if (now_ms >= sampler.next_clues_ms)
        sampler.next_clues_ms = collect_clues(now_ms);
    return min64(next_tick_ms(), min64(time_limit_tick(), site_switch_due_ms()));
}

static bool call(void (*function)(intptr_t argument), intptr_t argument)
{
    return worker_call(&worker, function, argument, hook_deadline_ms(CALL_DEADLINE_MS));
}

void sampler_start(const struct launch *launch, const struct request *request,
                   const struct guard *guard, const struct agent_request *job,
                   struct task_page *page, int state_fd)
{
    sampler.launch = launch;
    sampler.request = request;
    sampler.guard = guard;
    sampler.job = job;
    sampler.page = page;
    sampler.state_fd = state_fd;
    sampler.witness_fd = -1;
    sampler.oom_fd = -1;
    sampler.kernel_log_fd = -1;
    sampler.oom = (struct oom_count){UNSET, UNSET};
    sampler.kill_from_ms = INT64_MAX;
    worker_prepare(&worker);
}

static bool needs_cgroup(void)
{
    return sampler.guard->cgroup.job_mb != UNSET || sampler.guard->cgroup.step_mb != UNSET;
}

static bool cap_task(pid_t pid, struct error *error)
{
    struct cgroup *cgroup = &sampler.cgroup;
    if ((!cgroup->version || cgroup->is_ours) &&
        !cgroup_create(pid, sampler.launch->job_id, sampler.launch->step_name, cgroup, error))
        return false;
    if (!cgroup->version)
        return FAIL(error, "the task's cgroup cannot be found");
    return cgroup_cap(cgroup, &sampler.guard->cgroup, error);
}

static void begin(void)
{
    if (sampler.request->site.witness)
        sampler.witness_fd = witness_enrol(
            (struct witness_entry){has_rlimit() || sampler.guard->is_auto, sampler.guard->kernel});
    if (sampler.cgroup.version == 2 && !sampler.cgroup.is_ours)
        headroom_watch(sampler.cgroup.job);
    sampler.oom_fd = oom_listen(&sampler.cgroup, &sampler.oom);
    if (sampler.cgroup.version)
        sampler.kernel_log_fd = oom_report_listen();
    if (sampler.cgroup.version &&
        (sampler.guard->stops != STOP_NOTHING || sampler.request->job.guard.mode != GUARD_OFF))
        oom_guard_start(sampler.launch->job_id, sampler.guard->stops, &sampler.cgroup, sampler.oom,
                        record_kill);
    sampler.running = true;
    sampler.start_ms = steady_ms();
    sampler.accumulated.last.time_ms = sampler.start_ms;
    sampler.next_sample_ms = sampler.start_ms + FIRST_SAMPLE_MS;
    sampler.next_clues_ms =
        sampler.launch->is_batch ? sampler.start_ms + FIRST_CLUES_MS : sampler.next_sample_ms;
    sampler.next_guard_ms = has_rlimit() || sampler.guard->is_auto
                                ? sampler.start_ms + RESERVE_INTERVAL_MS / 2
                                : WORKER_IDLE;
}

static void add_task(intptr_t pid)
{
    pid_list_add(&sampler.tasks, (pid_t)pid);
    if (!sampler.running || needs_cgroup())
        cgroup_find((pid_t)pid, &sampler.cgroup);
    sampler.cap_failed = needs_cgroup() && !cap_task((pid_t)pid, &sampler.cap_error);
    if (!sampler.running)
        begin();
    bool is_witnessed = witness_add_task(sampler.witness_fd, (pid_t)pid);
    if (!is_witnessed && !sampler.launch->is_batch && !sampler.launch->is_extern)
        job_flag_raise(sampler.launch->job_id, JOB_FLAG_UNWITNESSED);
    if (!is_witnessed && sampler.guard->mode == GUARD_AUTO)
        sampler.cap_failed = !FAIL(&sampler.cap_error, "the kernel's guard has no room for it");
}

bool sampler_add_task(pid_t pid, struct error *error)
{
    /* Lowering a cgroup's limit waits for the kernel to reclaim memory. */
    if (!needs_cgroup() && worker_borrow(&worker)) {
        add_task(pid);
        worker_give_back(&worker, next_tick_ms());
        return !sampler.cap_failed || FAIL(error, "%s", sampler.cap_error.text);
    }
    if (!call(add_task, pid))
        return !needs_cgroup() || FAIL(error, "the node is too slow to answer");
    return !sampler.cap_failed || FAIL(error, "%s", sampler.cap_error.text);
}

static void remove_task(intptr_t pid)
{
    pid_list_remove(&sampler.tasks, (pid_t)pid);
}

void sampler_remove_task(pid_t pid)
{
    worker_call(&worker, remove_task, pid, 0);
}

static void finish(intptr_t unused)
{
    (void)unused;
    if (!sampler.running)
        return;
    /* The last task has been reaped, and its pid may soon be another's. */
    pid_list_free(&sampler.tasks);
    sample(true);
    oom_guard_finish(sampler.oom);
    if (sampler.stopped == STOP_JOB && sampler.accumulated.witnessed.deaths > 0)
        job_flag_raise(sampler.launch->job_id, JOB_FLAG_STOP);
    witness_leave(sampler.witness_fd);
    cleanup_fd(&sampler.oom_fd);
    cleanup_fd(&sampler.kernel_log_fd);
    sampler.running = false;
}

static void await_stopped(intptr_t deadline_ms)
{
    signal_await_end(deadline_ms);
}

/* It is a job's processes whose /proc files hang, so with none left the callback needs no thread.
 */
void sampler_finish(void)
{
    /* A shell dies of SIGTERM at once. Its children's last words must come before our verdict. */
    int64_t grace_ms = sampler.grace_end_ms - steady_ms();
    if (sampler.grace_end_ms > 0) {
        sampler.grace_end_ms = 0;
        int64_t deadline_ms = hook_deadline_ms(max64(0, grace_ms));
        worker_call(&worker, await_stopped, deadline_ms, deadline_ms);
    }
    if (worker_borrow(&worker)) {
        AUTO_PID_LIST struct pid_list left = processes_list(&sampler.cgroup, &(struct pid_list){0});
        if (left.count == 0)
            finish(0);
        worker_give_back(&worker, WORKER_IDLE);
        if (left.count == 0)
            return;
    }
    call(finish, 0);
}

static void clean_up(intptr_t unused)
{
    finish(unused);
    /* Where the cgroup is ours, Slurm neither finds orphans nor waits for the dying. */
    int64_t deadline_ms = steady_ms() + EMPTYING_MS;
    while (!cgroup_remove(&sampler.cgroup) && steady_ms() < deadline_ms) {
        signal_processes(SIGKILL);
        sleep_ms(20);
    }
}

void sampler_clean_up(void)
{
    if (sampler.cgroup.is_ours)
        call(clean_up, 0);
    else
        sampler_finish();
}

bool sampler_saw_failure(void)
{
    return sampler.has_failure;
}

enum stop_scope sampler_stop_scope(void)
{
    return sampler.stopped;
}
