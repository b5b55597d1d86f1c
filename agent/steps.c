#include "agent/steps.h"

#include "agent/checkpoint.h"
#include "agent/ending.h"
#include "agent/evidence.h"
#include "agent/files/tracker.h"
#include "agent/gpu/sampler.h"
#include "agent/notice.h"
#include "agent/peers.h"
#include "agent/snapshot/snapshot.h"
#include "agent/step/guard.h"
#include "agent/step/sampler.h"
#include "agent/time_limit.h"
#include "common/clock.h"
#include "common/text.h"
#include "slurm/controller.h"

#include <errno.h>
#include <signal.h>
#include <sys/mman.h>
#include <sys/stat.h>
#include <sys/wait.h>

#define EMPTYING_MS 2500
#define ENDING_POLL_MS 20

static struct step *find_step(const struct job *job, int64_t stepd_pid)
{
    for (const GList *link = job->steps.head; link; link = link->next)
        if (((const struct step *)link->data)->stepd_pid == stepd_pid)
            return link->data;
    return NULL;
}

/* An agent that is new asks to be told of the step again. */
static struct step *step_of(struct job *job, const struct call *call)
{
    struct step *step = find_step(job, call->request.stepd_pid);
    job->answer.needs_step = !step;
    return step;
}

/* Is this one of a job's several nodes, where no script runs? */
static bool is_apart(const struct job *job, const struct step *step)
{
    return job->live.job.batch != 1 && step->plan.job_node_count > 1 &&
           step->plan.is_heterogeneous != 1;
}

/* The first step describes the job. A later one adds only what it is the first to have. */
static void add_description(struct report *live, const struct report *step)
{
    struct job_request *request = &live->request;
    request->mem_mb = step->request.mem_mb;
    request->cpus = max64(request->cpus, step->request.cpus);
    request->has_options = max64(request->has_options, step->request.has_options);
    request->guard_spares_job = max64(request->guard_spares_job, step->request.guard_spares_job);
    if (request->guard_mb == UNSET) {
        request->guard_mode = step->request.guard_mode;
        TEXT_COPY(request->guard_flags, step->request.guard_flags);
        request->guard_mb = step->request.guard_mb;
        request->guard_is_auto = step->request.guard_is_auto;
        request->guard_is_default = step->request.guard_is_default;
        request->guard_fixed = step->request.guard_fixed;
    }
    if (live->observed.is_observed != 1 && step->observed.is_observed == 1) {
        live->observed = step->observed;
        live->policy.retry_is_default = step->policy.retry_is_default;
    }
    if (step->policy.retry_key[0]) {
        TEXT_COPY(live->policy.retry_key, step->policy.retry_key);
        TEXT_COPY(live->policy.key_pattern, step->policy.key_pattern);
    }
    if (live->job.batch != 1 && step->job.restart_count != UNSET)
        live->job.restart_count = step->job.restart_count;
}

static struct task_page *map_page(int fd)
{
    struct stat status;
    void *page =
        fstat(fd, &status) == 0 && status.st_size == sizeof(struct task_page)
            ? mmap(NULL, sizeof(struct task_page), PROT_READ | PROT_WRITE, MAP_SHARED, fd, 0)
            : MAP_FAILED;
    return page == MAP_FAILED ? NULL : page;
}

/* True if it is the first word of the attempt that any agent has had. */
static bool describe_job(struct job *job, const struct step *step, const struct call *call)
{
    static struct report description;
    bool is_first = !job_ran_here(job);
    if (!job_try(job, report_from_json(json_object_get(call->message, "report"), &description,
                                       &job->error)))
        return false;
    if (call->request.start_ms != UNSET)
        description.job.start_ms = call->request.start_ms;
    /* A step may have told a new agent of itself before the script's did. */
    if (is_first || (step->plan.is_batch == 1 && job->live.job.batch != 1)) {
        description.usage = job->live.usage;
        job->live = description;
        return true;
    }
    add_description(&job->live, &description);
    return false;
}

void step_begin(struct job *job, const struct call *call)
{
    job->answer.checkpoint_files = job->live.checkpoint.first.files;
    job->answer.has_snapshot = job->live.checkpoint.snapshot.was_restored != UNSET;
    if (find_step(job, call->request.stepd_pid))
        return;
    struct step *step = g_new(struct step, 1);
    *step = (struct step){.stepd_pid = (pid_t)call->request.stepd_pid,
                          .page = map_page(call->passed_fd),
                          .begun_ms = steady_ms(),
                          .is_taken_over = call->request.start_ms != UNSET,
                          .witness_fd = -1,
                          .oom_fd = -1,
                          .kernel_log_fd = -1,
                          .oom = {UNSET, UNSET},
                          .kill_ms = NEVER_MS};
    job_try(job, fields_from_json(step_plan_fields, json_object_get(call->message, "step"),
                                  &step->plan, &job->error));
    step->cgroup.stepd_pid = step->stepd_pid;
    g_queue_push_tail(&job->steps, step);
    if (step->plan.ends_job == 1 || job->files.owner.gid == UNSET) {
        job_try(job, fields_from_json(job_files_fields, json_object_get(call->message, "files"),
                                      &job->files, &job->error));
        job->knows_outputs = false;
    }
    if (step->plan.is_batch == 1)
        job->script = step;
    job->is_off = step->plan.is_off == 1 || (job->is_off && job->script);
    if (job->is_off && step == job->script)
        time_limit_arm(job);
    if (job->is_off)
        return;

    bool is_first = describe_job(job, step, call);
    job->spans_nodes |= step->plan.job_node_count > 1 || step->plan.is_heterogeneous == 1;
    if (job->phase == PHASE_RUNNING)
        gpu_sampler_add(job, step->plan.gpus);
    if (step->is_taken_over && step->plan.cgroup[0])
        cgroup_at(step->plan.cgroup, &step->cgroup);
    if (step != job->script)
        return;
    checkpoint_begin(job, step->plan.still_ms, is_first);
    job->answer.has_snapshot = snapshot_begin(job, is_first);
    tracker_begin(job, step->plan.has_witness == 1, is_first && !step->is_taken_over);
    time_limit_arm(job);
    job->answer.checkpoint_files = job->live.checkpoint.first.files;
    job->announced_checkpoint_ms = job->live.usage.checkpoint_ms;
    job->due.announcement_ms = steady_ms() + ANNOUNCE_AT_AGE_MS;
}

static void read_page(struct job *job, const struct step *step)
{
    if (step != job->script || !step->page || job->knows_outputs)
        return;
    job->knows_outputs = step->page->has_outputs;
    job->live.job.restart_count =
        max64(job->live.job.restart_count, min64(step->page->restart_count, UINT16_MAX));
    for (size_t i = 0; i < ARRAY_LENGTH(job->files.outputs) && job->knows_outputs; i++) {
        job->files.outputs[i] = step->page->outputs[i];
        job->files.outputs[i].path[sizeof job->files.outputs[i].path - 1] = '\0';
    }
}

static void start_running(struct job *job, struct step *step)
{
    step->is_running = true;
    guard_start(job, step);
    sampler_start(job, step);
}

void step_add_task(struct job *job, struct call **call)
{
    struct step *step = step_of(job, *call);
    pid_t pid = (pid_t)(*call)->request.task_pid;
    if (!step || job->is_off || step->has_lost_tasks)
        return;
    step->is_taken_over &= step->plan.cgroup[0] != '\0';
    pid_list_remove(&step->tasks, pid);
    pid_list_add(&step->tasks, pid);
    if (!step->is_running || step_needs_cgroup(&step->plan))
        cgroup_find(pid, &step->cgroup);
    bool is_capped = guard_cap_cgroup(job, step, pid);
    if (!step->is_running)
        start_running(job, step);
    if (!guard_add_task(job, step, pid) || !is_capped)
        guard_give_up(job, step, (*call)->passed_fd);
    TEXT_COPY(job->answer.cgroup, step->cgroup.version ? step->cgroup.task : "");
}

/* Its processes are gone, or will be, and its cgroup is still there. */
static void take_last_sample(struct job *job, struct step *step)
{
    pid_list_free(&step->tasks);
    step->has_lost_tasks = true;
    read_page(job, step);
    if (step == job->script)
        snapshot_stop(job);
    if (!step->is_running)
        return;
    guard_check(job, step, true);
    sampler_sample(job, step, true);
    guard_finish(job, step);
    step->is_running = false;
}

/* Where the cgroup is ours, Slurm neither finds orphans nor waits for the dying. */
static void remove_step(struct job *job, struct step *step)
{
    take_last_sample(job, step);
    int64_t deadline_ms = steady_ms() + EMPTYING_MS;
    while (!cgroup_remove(&step->cgroup) && steady_ms() < deadline_ms) {
        signal_step(&step->cgroup, &step->tasks, SIGKILL);
        sleep_ms(ENDING_POLL_MS);
    }
    signal_kill_held(&step->stalled);
    pid_list_free(&step->sampled.processes);
    pid_list_free(&step->followed.processes);
    call_answer(&step->ending, NULL);
    if (step->page)
        munmap(step->page, sizeof *step->page);
    if (step == job->script)
        job->script = NULL;
    g_queue_remove(&job->steps, step);
    g_free(step);
}

static void record_end(struct job *job, const struct step *step, int status)
{
    struct report *live = &job->live;
    if (step->page && live->request.jitter_ms == UNSET &&
        (step == job->script || live->job.batch != 1))
        live->request.jitter_ms = max64(UNSET, step->page->jitter_ms);
    if (step->plan.ends_job != 1 || live->outcome.exit_code != UNSET ||
        live->outcome.signal != UNSET)
        return;
    live->outcome.end_ms = wall_ms();
    live->outcome.exit_code = WIFEXITED(status) ? WEXITSTATUS(status) : UNSET;
    live->outcome.signal = WIFSIGNALED(status) ? WTERMSIG(status) : UNSET;
}

/* On a node without the script: gives the hub a failure at once, and progress now and then. */
static void share_if_due(struct job *job, struct step *step)
{
    int64_t limit_ms = step->plan.job_idle_ms;
    bool is_due = (step->has_failure && !step->has_shared_failure) ||
                  (limit_ms > 0 && steady_ms() >= step->share_ms);
    if (!is_due || !is_apart(job, step) || job->phase != PHASE_RUNNING)
        return;
    step->has_shared_failure = step->has_failure;
    step->share_ms = steady_ms() + limit_ms / SHARES_PER_STALL_LIMIT;
    peers_share(job);
}

/* For a step that its job outlives. srun has not heard yet, and its stderr is still open. */
static void report_step(struct job *job, const struct step *step, const struct call *call)
{
    const struct step_plan *plan = &step->plan;
    int status = (int)call->request.status;
    bool has_script_here = job->live.job.batch == 1;
    bool has_script_elsewhere = is_apart(job, step) && plan->has_script == 1;
    /* In an salloc, a step that fails is only a command that its user typed. */
    if (has_script_here || has_script_elsewhere)
        failed_step_record(plan, status, &job->live.usage);
    if (WIFSIGNALED(status) && WTERMSIG(status) == SIGKILL)
        job->live.usage.has_killed_step = 1;
    if (status != 0 && has_script_here)
        job->notes.has_failed_step = 1;
    if (step->has_failure)
        job->notes.is_settled = 0;

    bool is_news = step->has_failure || job->live.usage.gpu.held > 0 || plan->job_idle_ms > 0 ||
                   plan->still_ms > 0;
    bool is_shared =
        job->phase == PHASE_RUNNING && is_apart(job, step) && is_news && peers_share(job);
    /* Once it can learn of this, the script's node tells the user, and of the retry too. */
    if (step->has_failure && !has_script_here && !(has_script_elsewhere && is_shared) &&
        job->phase == PHASE_RUNNING) {
        job_load(job);
        evidence_judge(job);
        notice_write(job, call);
    }
    if (step->stopped == STOP_STEP && plan->node_count > 1)
        job_stop(job, plan->step_id);
    /* The script's node learns why from the hub, and can then retry the job while it still runs. */
    if (step->stopped == STOP_JOB && !has_script_here &&
        !(is_shared && controller_signal(&job->report.job, SIGKILL, true, &job->error)))
        job_stop(job, UNSET);
}

/* May take the call. */
static void finish(struct job *job, struct step *step, struct call **call)
{
    const struct agent_request *request = &(*call)->request;
    step->is_finished = true;
    step->has_ended_task = true;
    step->ended_peak_kb = max64(step->ended_peak_kb, request->ended_peak_kb);
    /* All that a new agent can still learn of its tasks is in the cgroup and the witness. */
    if (step->is_taken_over && !step->is_running && job->notes.phase == PHASE_RUNNING)
        start_running(job, step);
    take_last_sample(job, step);
    record_end(job, step, (int)request->status);
    if (step->has_failure && job->phase == PHASE_RUNNING)
        job->due.journal_ms = 0;
    if (step->plan.ends_job != 1)
        report_step(job, step, *call);
    else if (step != job->script)
        ending_close(job, call);
    if (!step_outlasts_tasks(&step->plan))
        remove_step(job, step);
}

void step_remove_task(struct job *job, struct call **call)
{
    const struct agent_request *request = &(*call)->request;
    struct step *step = step_of(job, *call);
    if (!step || job->is_off || step->has_lost_tasks)
        return;
    pid_list_remove(&step->tasks, (pid_t)request->task_pid);
    step->has_ended_task = true;
    step->ended_peak_kb = max64(step->ended_peak_kb, request->ended_peak_kb);
    if (request->status == UNSET)
        return;
    /* A pid that has been reaped may soon be another's. */
    pid_list_free(&step->tasks);
    step->has_lost_tasks = true;
    /* A shell dies of SIGTERM at once. Its children's last words must come before our verdict. */
    if (step->stalled.count > 0)
        step->ending = g_steal_pointer(call);
    else
        finish(job, step, call);
}

void step_end(struct job *job, struct call **call)
{
    const struct agent_request *request = &(*call)->request;
    struct step *step = step_of(job, *call);
    if (!step)
        return;
    bool is_script = step == job->script && !job->is_off;
    bool has_status = request->status != UNSET;
    if (is_script && request->had_no_task == 1)
        job->live.outcome.had_no_task = 1;
    if (is_script && has_status && !step->is_finished)
        finish(job, step, call);
    remove_step(job, step);
    /* Slurm has said all that it will in the job's stderr. */
    if (is_script && has_status)
        ending_close(job, call);
}

static int64_t await_stalled(struct job *job, struct step *step)
{
    if (!signal_held_have_ended(&step->stalled) && steady_ms() < step->kill_ms &&
        call_time_left_ms(step->ending) > SECOND_MS)
        return steady_ms() + ENDING_POLL_MS;
    struct call *call = g_steal_pointer(&step->ending);
    signal_kill_held(&step->stalled);
    job->call = call;
    finish(job, step, &call);
    job->call = NULL;
    call_answer(&call, NULL);
    return 0;
}

bool step_is_alive(const struct step *step)
{
    return kill(step->stepd_pid, 0) == 0 || errno != ESRCH;
}

static int64_t tick(struct job *job, struct step *step)
{
    if (step->ending)
        return await_stalled(job, step);
    if (!step_is_alive(step)) {
        /* After a requeue of ours, the change must come before the next start. An epilog may not.
         */
        bool owes_change = step == job->script && job->phase == PHASE_RUNNING &&
                           action_is_unfinished(&job->live.action);
        remove_step(job, step);
        if (owes_change)
            ending_begin(job);
        return NEVER_MS;
    }
    read_page(job, step);
    if (!step->is_running)
        return steady_ms() + SECOND_MS;
    int64_t due_ms = guard_tick(job, step);
    int64_t clues_ms = step->next_clues_ms;
    due_ms = min64(due_ms, sampler_tick(job, step));
    if (step == job->script && step->next_clues_ms != clues_ms)
        tracker_sample(job, step->is_asleep && job->steps.length == 1);
    share_if_due(job, step);
    return min64(due_ms, step->kill_ms);
}

int64_t steps_tick(struct job *job)
{
    int64_t due_ms = NEVER_MS;
    for (GList *link = job->steps.head, *next; link; link = next) {
        next = link->next;
        due_ms = min64(due_ms, tick(job, link->data));
    }
    return due_ms;
}

void steps_abandon(struct job *job)
{
    while (job->steps.head)
        remove_step(job, job->steps.head->data);
}
