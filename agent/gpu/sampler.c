#include "agent/gpu/sampler.h"

#include "agent/caller.h"
#include "agent/gpu/faults.h"
#include "agent/lock.h"
#include "common/clock.h"
#include "common/job_state_file.h"
#include "common/kernel_log.h"
#include "common/text.h"
#include "rules/retry/gres.h"
#include "slurm/cluster.h"

#include <inttypes.h>

#define INTERVAL_MS SECOND_MS
#define LOCK_POLL_MS 20

struct followed {
    bool is_identified;
    struct gpu_identity identity;
    struct gpu_reading now;
    int64_t first_errors;
    int64_t busy_ms;
};

struct sampler {
    struct job *job;
    int log_fd;
    int64_t last_ms;
    struct followed gpus[GPUS_MAX];
};

/* One process at a time calls the driver about a GPU, so one that hangs strands only that one. */
static bool take_turn(const struct job *job, int index)
{
    while (!job_state_is_removed(job->state_fd)) {
        if (lock_try(LOCK_OF_GPU, index))
            return true;
        sleep_ms(LOCK_POLL_MS);
    }
    return false;
}

/* Slurm numbers the GPUs of gres.conf, which are NVML's only if it lists them all, undivided. */
static bool start_driver(struct job *job)
{
    int64_t count = 0;
    struct node node;
    struct error taken_on_trust;
    if (!take_turn(job, GPUS_MAX))
        return false;
    bool has_started = job_try(job, nvml_start(&count, &job->error));
    lock_release(LOCK_OF_GPU, GPUS_MAX);
    if (!has_started || !cluster_read_node(job->report.job.node, &node, &taken_on_trust) ||
        node.has_long_lists)
        return has_started;
    int64_t slurms = gres_count(node.gres, "gpu");
    return job_try(job, slurms == count ||
                            FAIL(&job->error,
                                 "its GPUs are not sampled: NVML has %" PRId64
                                 " and Slurm has %" PRId64 ", so their numbers may differ",
                                 count, slurms));
}

static bool read_gpu(struct sampler *sampler, int index)
{
    struct followed *gpu = &sampler->gpus[index];
    if (!take_turn(sampler->job, index))
        return false;
    gpu->now = nvml_read(index);
    if (!gpu->is_identified && !gpu->now.is_divided && nvml_identify(index, &gpu->identity)) {
        gpu_remember(index, &gpu->identity);
        gpu->is_identified = true;
        gpu->first_errors = gpu->now.uncorrectable_errors;
    }
    lock_release(LOCK_OF_GPU, index);
    return !gpu->now.is_divided;
}

static void add_reading(struct followed *gpu, int index, int64_t interval_ms,
                        struct gpu_usage *usage)
{
    const struct gpu_reading *now = &gpu->now;
    if (now->is_lost)
        gpu_note_fault(usage, index, GPU_FAULT_LOST, UNSET);
    if (gpu->is_identified && gpu->first_errors != UNSET &&
        now->uncorrectable_errors > gpu->first_errors)
        gpu_note_fault(usage, index, GPU_FAULT_ECC, UNSET);
    if (now->used_mb > usage->peak_mb) {
        usage->peak_mb = now->used_mb;
        usage->total_mb = now->total_mb;
    }
    if (!usage->model[0])
        TEXT_COPY(usage->model, gpu->identity.model);
    if (now->percent >= GPU_IDLE_PERCENT)
        usage->worked_ms = wall_ms();
    gpu->busy_ms += max64(0, now->percent) * interval_ms / 100;
}

/* Only the GPUs in `held` have been read. */
static void add_readings(struct sampler *sampler, const struct gpu_usage *held,
                         struct gpu_usage *usage)
{
    /* One reading says nothing of the time for which the driver was silent. */
    int64_t interval_ms = min64(2 * INTERVAL_MS, steady_ms() - sampler->last_ms);
    bool has_percent = false;
    sampler->last_ms = steady_ms();
    usage->answered_ms = wall_ms();
    for (int index = 0; index < GPUS_MAX; index++) {
        if (!gpu_is_held(held, index))
            continue;
        add_reading(&sampler->gpus[index], index, interval_ms, usage);
        has_percent |= sampler->gpus[index].now.percent != UNSET;
    }
    if (!has_percent)
        return;
    usage->sampled_ms = max64(0, usage->sampled_ms) + interval_ms;
    usage->busy_ms = usage->idle_count = 0;
    for (int index = 0; index < GPUS_MAX; index++) {
        int64_t busy_ms = sampler->gpus[index].busy_ms;
        usage->busy_ms += busy_ms;
        usage->idle_count +=
            gpu_is_held(held, index) && busy_ms * 100 < usage->sampled_ms * GPU_IDLE_PERCENT;
    }
}

/* The driver is never called with the state file locked. False once the job has ended. */
static bool record(struct sampler *sampler, bool has_readings)
{
    struct job *job = sampler->job;
    struct gpu_usage *usage = &job->report.usage.gpu;
    struct gpu_usage held = *usage;
    if (job_state_is_removed(job->state_fd))
        return false;
    if (!job_state_begin(job->state_fd, LOCKED_SKIP, &job->report, &job->error))
        return true;
    bool is_running = job->report.outcome.end_ms == UNSET;
    if (is_running)
        gpu_read_log(sampler->log_fd, usage);
    if (is_running && has_readings)
        add_readings(sampler, &held, usage);
    else if (is_running)
        usage->answered_ms = wall_ms();
    job_state_commit(job->state_fd, &job->report, &job->error);
    return is_running;
}

void gpu_sample(struct job *job)
{
    static struct sampler sampler;
    struct error is_no_fault;
    AUTO_CLOSE int log_fd = kernel_log_open();
    sampler = (struct sampler){job, log_fd};
    /* The job waits only until its place in the kernel's log is known. */
    bool is_running = record(&sampler, false);
    caller_release(&job->answer);
    if (!is_running || !nvml_load(&is_no_fault) || !start_driver(job))
        return;
    for (sampler.last_ms = steady_ms();; sleep_ms(INTERVAL_MS)) {
        for (int index = 0; index < GPUS_MAX; index++)
            if (gpu_is_held(&job->report.usage.gpu, index) && !read_gpu(&sampler, index))
                return;
        if (!record(&sampler, true))
            return;
    }
}
