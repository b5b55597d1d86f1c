#include "agent/step/guard.h"

#include "agent/output.h"
#include "agent/step/reserve.h"
#include "agent/step/sampler.h"
#include "agent/step/witness.h"
#include "common/clock.h"
#include "common/data_limit.h"
#include "common/plugstack.h"
#include "common/text.h"

#include <signal.h>
#include <sys/resource.h>

/* How soon a guarded step notices a process that has died for memory. */
#define TICK_MS 200
/* After a death by the guard's refusal, a script gets this long to fail with its own exit code. */
#define REFUSAL_GRACE_MS SECOND_MS
#define SITE_INTERVAL_MS (2 * SECOND_MS)
#define LIFTING_ROUNDS 3

bool guard_cap_cgroup(struct job *job, struct step *step, pid_t task)
{
    struct cgroup *cgroup = &step->cgroup;
    if (!step_needs_cgroup(&step->plan))
        return true;
    if ((!cgroup->version || cgroup->is_ours) &&
        !cgroup_create(task, job->id, step->plan.name, cgroup, &job->error))
        return false;
    if (!cgroup->version)
        return FAIL(&job->error, "the task's cgroup cannot be found");
    return cgroup_cap(cgroup, &step->plan.guard.cgroup, &job->error);
}

bool guard_add_task(struct job *job, struct step *step, pid_t task)
{
    if (witness_add_task(step->witness_fd, step->stepd_pid, task))
        return true;
    if (step != job->script)
        job->notes.has_unwitnessed_step = 1;
    return step->plan.guard.mode != GUARD_AUTO ||
           FAIL(&job->error, "the kernel's guard has no room for it");
}

static void forget_guard(struct job *job)
{
    job->live.request.guard_mode = GUARD_OFF;
    job->live.request.guard_mb = UNSET;
}

void guard_give_up(struct job *job, struct step *step, int stderr_fd)
{
    char line[NOTICE_SIZE] = "";
    TEXT_APPEND(line, "retryd: --mem-guard could not be set, so the job runs without a cap: %s\n",
                text_defang(job->error.text));
    if (step->plan.guard.is_own == 1 && !step->cap_has_failed)
        job_try(job, output_append(&job->files, stderr_fd, line, &job->error));
    step->cap_has_failed = true;
    forget_guard(job);
}

static bool follows_reserves(const struct guard *guard)
{
    return guard->is_auto == 1 && guard->mode == GUARD_ULIMIT;
}

void guard_start(struct job *job, struct step *step)
{
    const struct step_plan *plan = &step->plan;
    if (plan->has_witness == 1)
        step->witness_fd = witness_enrol(step->stepd_pid, job->id, &plan->guard,
                                         job->is_tracked_by_kernel, step->is_taken_over);
    step->oom_fd = oom_listen(&step->cgroup, &step->oom);
    if (step->is_taken_over)
        step->oom.kills_before = 0;
    bool can_see_deaths =
        step->cgroup.version || (step->witness_fd >= 0 && guard_refuses_memory(&plan->guard));
    step->next_guard_ms =
        plan->job_is_guarded == 1 && can_see_deaths ? steady_ms() + TICK_MS : NEVER_MS;
    step->next_reserves_ms =
        follows_reserves(&plan->guard) ? steady_ms() + RESERVE_INTERVAL_MS / 2 : NEVER_MS;
    step->next_site_ms = plan->plugstack[0] ? steady_ms() + SITE_INTERVAL_MS : NEVER_MS;
    if (job->is_stopping)
        step->kill_ms = 0;
}

/*
 * A process that died of the guard's refusal counts as killed, as the kernel would have killed it.
 * If the job has ended meanwhile, it is judged at its end instead.
 */
static bool has_lost_process(struct step *step, bool is_last)
{
    struct witness_entry witnessed;
    if (!witness_read(step->witness_fd, step->stepd_pid, &step->plan, &witnessed))
        return false;
    if (witnessed.crowded_deaths > 0)
        return true;
    if (witnessed.deaths == 0 || witnessed.limit_bytes || !guard_refuses_memory(&step->plan.guard))
        return false;
    if (step->refusal_death_ms == 0)
        step->refusal_death_ms = steady_ms();
    return is_last ? step->plan.ends_job != 1
                   : steady_ms() - step->refusal_death_ms >= REFUSAL_GRACE_MS;
}

bool guard_check(struct job *job, struct step *step, bool is_last)
{
    oom_update(&step->cgroup, step->oom_fd, &step->oom);
    if (step->has_lost_process || !(step->oom.kills > 0 || has_lost_process(step, is_last)))
        return false;
    step->has_lost_process = true;
    if (step->stopped != STOP_NOTHING || step->is_switched_off ||
        step->plan.guard.stops == STOP_NOTHING)
        return true;
    step->stopped = step->plan.guard.stops;
    step->kill_ms = 0;
    job->is_stopping |= step->stopped == STOP_JOB;
    if (job->is_stopping && !job->live.usage.stopped_by[0])
        TEXT_COPY(job->live.usage.stopped_by, option_specs[OPTION_MEM_GUARD].name);
    return true;
}

static void kill_processes(struct step *step)
{
    signal_step(&step->cgroup, &step->tasks, SIGKILL);
    step->kill_ms = steady_ms() + TICK_MS;
}

/* The script is the first step, so it is dead before it can see that another has failed. */
static void enforce(struct job *job, struct step *own)
{
    for (const GList *link = job->steps.head; link && job->is_stopping; link = link->next) {
        struct step *step = link->data;
        if (step->is_running && (step->kill_ms == NEVER_MS || steady_ms() >= step->kill_ms))
            kill_processes(step);
    }
    if (steady_ms() >= own->kill_ms)
        kill_processes(own);
}

static int64_t follow_reserves(struct job *job, struct step *step)
{
    int64_t cpu_before_ms = thread_cpu_ms();
    const struct pid_list *processes = &step->followed.processes;
    bool is_asleep = process_watch_finds_sleep(&step->followed, &step->cgroup, &step->tasks);
    if (!is_asleep) {
        int64_t uncovered_kb = reserve_follow(processes, step->plan.guard.limit_mb,
                                              &job->files.owner, &step->reserves);
        /* With only the script's shell left, what counts is the process that has just died. */
        if (uncovered_kb > KIB || processes->count > 1 || job->live.usage.uncovered_kb == UNSET)
            job->live.usage.uncovered_kb = uncovered_kb;
    }
    int64_t interval_ms = min64(SECOND_MS, (steady_ms() - step->start_ms) / (is_asleep ? 15 : 60));
    return steady_ms() + max64(max64(RESERVE_INTERVAL_MS, interval_ms),
                               (thread_cpu_ms() - cpu_before_ms) * SAMPLING_SHARE);
}

static void lift_limits(struct job *job, struct step *step)
{
    const struct guard *guard = &step->plan.guard;
    bool is_lifted = true;
    step->is_switched_off = true;
    if (step->page)
        step->page->is_switched_off = true;
    step->next_guard_ms = step->next_reserves_ms = NEVER_MS;
    witness_lift_caps(step->witness_fd, step->stepd_pid);
    cgroup_uncap(&step->cgroup, &guard->cgroup, step->plan.job_mem_mb, step->plan.step_mem_mb);
    /* More than once, as a child that is forked meanwhile inherits the cap. */
    for (int round = 0; round < LIFTING_ROUNDS && guard_has_rlimit(guard); round++) {
        AUTO_PID_LIST struct pid_list processes = processes_list(&step->cgroup, &step->tasks);
        if (guard->is_auto == 1)
            reserve_lift(&processes, guard->limit_mb, &job->files.owner);
        for (size_t i = 0; i < processes.count && guard->is_auto != 1; i++)
            is_lifted &=
                hard_cap_lift(processes.pids[i],
                              guard->mode == GUARD_VMEM ? RLIMIT_AS : RLIMIT_DATA, guard->limit_mb);
    }
    if (is_lifted && job->live.usage.refusals <= 0)
        forget_guard(job);
}

/* An admin may set mode=off or mode=observe while the step runs. */
static int64_t follow_site(struct job *job, struct step *step)
{
    static struct plugstack_line line;
    static struct site site;
    struct error being_rewritten;
    plugstack_find(step->plan.plugstack, NULL, &line, &being_rewritten);
    site_read(line.arguments, job->live.request.place.partition, &site, NULL, NULL);
    if (site.mode == MODE_ON)
        return steady_ms() + SITE_INTERVAL_MS;
    lift_limits(job, step);
    return NEVER_MS;
}

int64_t guard_tick(struct job *job, struct step *step)
{
    if (steady_ms() >= step->next_site_ms)
        step->next_site_ms = follow_site(job, step);
    if (steady_ms() >= step->next_reserves_ms)
        step->next_reserves_ms = follow_reserves(job, step);
    if (steady_ms() >= step->next_guard_ms) {
        step->next_guard_ms = steady_ms() + TICK_MS;
        /* What the other processes hold is gone once they are killed. */
        if (guard_check(job, step, false))
            sampler_sample(job, step, false);
    }
    enforce(job, step);
    return min64(step->next_site_ms, min64(step->next_reserves_ms, step->next_guard_ms));
}

void guard_finish(struct job *job, struct step *step)
{
    enforce(job, step);
    witness_leave(step->witness_fd, step->stepd_pid);
    cleanup_fd(&step->oom_fd);
    cleanup_fd(&step->kernel_log_fd);
    g_clear_pointer(&step->reserves, g_array_unref);
}
