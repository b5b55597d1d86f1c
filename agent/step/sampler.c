#include "agent/step/sampler.h"

#include "agent/step/clues.h"
#include "agent/step/heap_flag.h"
#include "agent/step/kernel_file.h"
#include "agent/step/programs.h"
#include "agent/step/stall_limit.h"
#include "agent/step/witness.h"
#include "common/clock.h"
#include "common/isolate.h"
#include "common/kernel_parts.h"

#define FIRST_SAMPLE_MS 100
#define SLOWEST_SAMPLE_MS (10 * SECOND_MS)
/* A program that fails as it starts is gone by the first sample, so its clues are sought sooner. */
#define FIRST_CLUES_MS 8
#define EARLY_CLUES_MS (2 * SECOND_MS)
/* After a kill for memory, a step's end spends at most this long on the kernel's log. */
#define KERNEL_LOG_DEADLINE_MS 500
#define HEAP_DEADLINE_MS 500
/* A task that has not waited for I/O for this long has started. */
#define STARTING_MS (2 * SECOND_MS)

static void read_usage(const struct step *step, struct usage *usage)
{
    usage_read(&step->cgroup, &step->tasks, step->has_ended_task ? step->stepd_pid : 0,
               step->heap_pid, usage);
    usage->ended_peak_kb = step->ended_peak_kb;
}

void sampler_start(struct job *job, struct step *step)
{
    if (step->cgroup.version)
        step->kernel_log_fd = oom_report_listen();
    step->start_ms = step->accumulated.last.time_ms = steady_ms();
    step->next_sample_ms = step->start_ms + FIRST_SAMPLE_MS;
    step->next_clues_ms =
        step == job->script ? step->start_ms + FIRST_CLUES_MS : step->next_sample_ms;
    /* The agent before has counted most of its CPU time. */
    if (step->is_taken_over && job->has_journal) {
        struct usage so_far;
        read_usage(step, &so_far);
        step->accumulated.last.cpu_ms = so_far.cpu_ms;
        job->live.usage.memory_kb = 0;
    }
}

static bool read_heap_flag(void *data, struct error *error)
{
    (void)error;
    struct usage *usage = data;
    usage->heap_limit_mb =
        heap_flag_mb(process_folder(usage->runtime_pid).path, usage->runtime_name);
    return true;
}

/* In a child: a process that is short of memory can keep a reader of its arguments waiting. */
static void look_up_heap(struct job *job, struct step *step, struct usage *usage)
{
    if (!usage->runtime_pid)
        return;
    step->heap_pid = usage->runtime_pid;
    isolate((struct isolation){"a runtime", HEAP_DEADLINE_MS, NULL}, read_heap_flag, usage,
            sizeof *usage, &job->error);
}

static void add_deaths(struct step *step, struct report *live)
{
    struct witness_entry witnessed;
    oom_update(&step->cgroup, step->oom_fd, &step->oom);
    accumulate_oom(&step->accumulated, step->oom, &step->plan, live);
    if (witness_read(step->witness_fd, step->stepd_pid, &step->plan, &witnessed)) {
        accumulate_witness(&step->accumulated, &witnessed, live);
        /* Having seen none says nothing, if the kernel did not take the hooks that see them. */
        if (live->usage.refusals == 0 && !kernel_part_is_loaded(PART_REFUSALS))
            live->usage.refusals = UNSET;
    }
    bool has_death = step->oom.kills > 0 || step->accumulated.witnessed.deaths > 0;
    step->has_failure |= has_death || live->usage.gpu.fault != GPU_FAULT_NONE;
    if (has_death && live->usage.cause_ms == UNSET)
        live->usage.cause_ms = wall_ms();
}

/* For rules/array/stampede.h. */
static void follow_start(struct job *job, struct step *step, bool is_last)
{
    int64_t *wait_ms = &job->live.usage.start_wait_ms;
    int64_t age_ms =
        steady_ms() - step->start_ms - (step->page ? max64(0, step->page->jitter_ms) : 0);
    if (step != job->script || job->live.job.array_job_id == UNSET || age_ms < 0 ||
        (!step->waits_at_start && age_ms > STARTING_MS + max64(0, *wait_ms)))
        return;
    if (!is_last && !step->is_asleep) {
        AUTO_PID_LIST struct pid_list processes = processes_list(&step->cgroup, &step->tasks);
        step->waits_at_start = waits_for_io(&processes);
    }
    if (step->waits_at_start)
        *wait_ms = age_ms;
}

void sampler_sample(struct job *job, struct step *step, bool is_last)
{
    struct report *live = &job->live;
    const struct usage *last = &step->accumulated.last;
    struct usage usage = *last;
    usage.time_ms = steady_ms();
    step->is_asleep = !is_last && step->oom.kills <= 0 &&
                      process_watch_finds_sleep(&step->sampled, &step->cgroup, &step->tasks);
    if (!step->is_asleep) {
        read_usage(step, &usage);
        look_up_heap(job, step, &usage);
    }
    usage.gpu_busy_ms = max64(0, live->usage.gpu.busy_ms);
    usage.is_paused |= job->is_being_saved || live->checkpoint.snapshot.was_restored == 0;
    if (is_last) {
        /* Its processes are gone now, but until a moment ago they were as before. */
        usage.need_kb = max64(usage.need_kb, last->need_kb);
        usage.runnable = last->runnable;
        usage.blocked = last->blocked;
        if (step->oom.kills > 0)
            usage.shared_kb =
                max64(usage.shared_kb, oom_report_shared_kb(step->kernel_log_fd, step->cgroup.job,
                                                            steady_ms() + KERNEL_LOG_DEADLINE_MS));
        stall_limit_finish(job, step);
    } else {
        stall_limit_enforce(job, step, &usage);
        if (usage.written_bytes > last->written_bytes || usage.sent_bytes > last->sent_bytes ||
            live->usage.written_ms == UNSET)
            live->usage.written_ms = wall_ms();
    }
    follow_start(job, step, is_last);
    accumulate_usage(&step->accumulated, &usage, live);
    add_deaths(step, live);
    live->revision = max64(0, live->revision) + 1;
    if (is_last && step != job->script)
        live->usage.step_end_ms = wall_ms();
    if (is_last)
        accumulate_close(&step->accumulated, live);
}

/* Often at first, as many jobs are short; then about sixty times over the life so far. */
static int64_t sample_interval_ms(int64_t age_ms, int64_t cost_ms)
{
    if (age_ms < SECOND_MS)
        return max64(FIRST_SAMPLE_MS, age_ms);
    int64_t interval_ms = min64(SLOWEST_SAMPLE_MS, age_ms / 60);
    return max64(SECOND_MS, max64(interval_ms, min64(age_ms / 10, cost_ms * SAMPLING_SHARE)));
}

int64_t sampler_tick(struct job *job, struct step *step)
{
    int64_t now_ms = steady_ms();
    int64_t age_ms = now_ms - step->start_ms;
    if (now_ms >= step->next_sample_ms) {
        int64_t cpu_before_ms = thread_cpu_ms();
        sampler_sample(job, step, false);
        step->next_sample_ms = now_ms + sample_interval_ms(age_ms, thread_cpu_ms() - cpu_before_ms);
    }
    if (step->is_asleep && age_ms >= EARLY_CLUES_MS) {
        step->next_clues_ms = step->next_sample_ms;
    } else if (now_ms >= step->next_clues_ms) {
        AUTO_PID_LIST struct pid_list processes = processes_list(&step->cgroup, &step->tasks);
        clues_collect(&processes, &job->files, step == job->script, &job->live.usage);
        if (job->live.job.batch == 1)
            programs_collect(&processes, job->files.owner.uid, &job->live.setup);
        step->next_clues_ms = step == job->script && age_ms < EARLY_CLUES_MS
                                  ? now_ms + max64(FIRST_CLUES_MS, age_ms / 8)
                                  : step->next_sample_ms;
    }
    return min64(step->next_sample_ms, step->next_clues_ms);
}

bool script_is_running(const struct job *job)
{
    const struct step *script = job->script;
    return script && script->tasks.count > 0 && !process_has_ended(script->tasks.pids[0]);
}

int64_t script_stepd_writes(const struct job *job)
{
    struct kernel_file file;
    kernel_file_read(&file, process_folder(job->script->stepd_pid).path, "io");
    return kernel_file_value(&file, "syscw");
}
