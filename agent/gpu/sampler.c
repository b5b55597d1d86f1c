#include "agent/gpu/sampler.h"

#include "agent/gpu/faults.h"
#include "common/clock.h"
#include "common/kernel_log.h"
#include "common/lock.h"
#include "common/text.h"
#include "rules/retry/gres.h"
#include "slurm/cluster.h"
#include "slurm/gpu_order.h"

#include <errno.h>
#include <fcntl.h>
#include <inttypes.h>
#include <poll.h>
#include <sys/mman.h>

#define INTERVAL_MS SECOND_MS
#define LOCK_POLL_MS 20

/* By Slurm's number for it. */
struct followed {
    int nvml_index; /* -1 if NVML does not have it */
    bool is_identified;
    struct gpu_identity identity;
    struct gpu_reading now;
    int64_t first_errors;
    int64_t busy_ms;
};

struct gpu_sampler {
    int fd;                /* a pipe, with a struct gpu_usage for each round of readings */
    _Atomic int64_t *held; /* shared with the child, as a later step may bring more */
    int64_t next_ms;
};

/* In the child. */
struct sampler {
    struct job *job;
    int64_t last_ms;
    struct followed gpus[GPUS_MAX];
};

static bool has_ended(const struct job *job)
{
    return poll(&(struct pollfd){job->gpus->fd, 0, 0}, 1, 0) > 0;
}

/* One process at a time calls the driver about a GPU, so one that hangs strands only that one. */
static bool take_turn(const struct job *job, int index)
{
    while (!has_ended(job)) {
        if (lock_try(LOCK_OF_GPU, index))
            return true;
        sleep_ms(LOCK_POLL_MS);
    }
    return false;
}

/* With AutoDetect=nvml, Slurm's numbers are NVML's only if it has taken all GPUs, undivided. */
static bool has_all_gpus(struct job *job, int64_t count)
{
    struct node node;
    struct error taken_on_trust;
    return !cluster_read_node(job->live.job.node, &node, &taken_on_trust) || node.has_long_lists ||
           gres_count(node.gres, "gpu") == count ||
           FAIL(&job->error, "its GPUs are not sampled: Slurm has not all %" PRId64 " of NVML's",
                count);
}

static bool start_driver(struct sampler *sampler)
{
    struct job *job = sampler->job;
    struct gpu_order order;
    int64_t count = 0;
    if (!job_try(job, gpu_order_read(job->live.job.node, &order, &job->error)) ||
        !take_turn(job, GPUS_MAX))
        return false;
    bool has_started = job_try(job, nvml_start(&count, &job->error));
    for (int index = 0; index < GPUS_MAX; index++)
        sampler->gpus[index].nvml_index = order.is_nvmls ? index : -1;
    for (int nvml_index = 0; has_started && !order.is_nvmls && nvml_index < count; nvml_index++) {
        int device = nvml_minor(nvml_index);
        for (int index = 0; index < order.count; index++)
            if (device >= 0 && order.minors[index] == device)
                sampler->gpus[index].nvml_index = nvml_index;
    }
    lock_release(LOCK_OF_GPU, GPUS_MAX);
    return has_started && (!order.is_nvmls || job_try(job, has_all_gpus(job, count)));
}

static bool read_gpu(struct sampler *sampler, int index)
{
    struct followed *gpu = &sampler->gpus[index];
    if (gpu->nvml_index < 0 || !take_turn(sampler->job, index))
        return false;
    gpu->now = nvml_read(gpu->nvml_index);
    if (!gpu->is_identified && !gpu->now.is_divided &&
        nvml_identify(gpu->nvml_index, &gpu->identity)) {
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

static void add_readings(struct sampler *sampler, struct gpu_usage *usage)
{
    /* One reading says nothing of the time for which the driver was silent. */
    int64_t interval_ms = min64(2 * INTERVAL_MS, steady_ms() - sampler->last_ms);
    bool has_percent = false;
    sampler->last_ms = steady_ms();
    usage->answered_ms = wall_ms();
    for (int index = 0; index < GPUS_MAX; index++) {
        if (!gpu_is_held(usage, index))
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
            gpu_is_held(usage, index) && busy_ms * 100 < usage->sampled_ms * GPU_IDLE_PERCENT;
    }
}

static void sample_until_end(struct job *job)
{
    static struct sampler sampler;
    struct gpu_usage *usage = &job->live.usage.gpu;
    struct error is_no_fault;
    AUTO_CLOSE int log_fd = kernel_log_open();
    sampler.job = job;
    if (!nvml_load(&is_no_fault) || !start_driver(&sampler))
        return;
    for (sampler.last_ms = steady_ms(); !has_ended(job); sleep_ms(INTERVAL_MS)) {
        usage->held = *job->gpus->held;
        for (int index = 0; index < GPUS_MAX; index++)
            if (gpu_is_held(usage, index) && !read_gpu(&sampler, index))
                return;
        gpu_read_log(log_fd, usage);
        add_readings(&sampler, usage);
        if (write(job->gpus->fd, usage, sizeof *usage) < 0 && errno != EAGAIN)
            return;
    }
}

static void start(struct job *job)
{
    int ends[2];
    void *held =
        mmap(NULL, sizeof(int64_t), PROT_READ | PROT_WRITE, MAP_SHARED | MAP_ANONYMOUS, -1, 0);
    if (held == MAP_FAILED || pipe2(ends, O_CLOEXEC | O_NONBLOCK) < 0)
        return;
    job->gpus = g_new(struct gpu_sampler, 1);
    *job->gpus = (struct gpu_sampler){ends[0], held};
    *job->gpus->held = job->live.usage.gpu.held;
    if (fork() == 0) {
        close(ends[0]);
        job->gpus->fd = ends[1];
        sample_until_end(job);
        _exit(0);
    }
    close(ends[1]);
}

void gpu_sampler_add(struct job *job, int64_t gpus)
{
    struct gpu_usage *usage = &job->live.usage.gpu;
    if (gpus <= 0)
        return;
    usage->held = max64(0, usage->held) | gpus;
    if (job->gpus) {
        *job->gpus->held = usage->held;
        return;
    }
    /* Before the job runs, so that no fault of an earlier one is taken for its own. */
    AUTO_CLOSE int log_fd = kernel_log_open();
    gpu_read_log(log_fd, usage);
    usage->answered_ms = wall_ms();
    start(job);
}

int64_t gpu_sampler_tick(struct job *job)
{
    struct gpu_usage *usage = &job->live.usage.gpu;
    struct gpu_usage latest;
    if (!job->gpus || job->gpus->fd < 0)
        return NEVER_MS;
    ssize_t length;
    while ((length = read(job->gpus->fd, &latest, sizeof latest)) == sizeof latest) {
        /* We may have read further in the kernel's log ourselves, or noticed the child's silence.
         */
        if (latest.fault < usage->fault)
            continue;
        latest.held = usage->held;
        *usage = latest;
    }
    if (length == 0)
        gpu_sampler_stop(job);
    if (steady_ms() >= job->gpus->next_ms)
        job->gpus->next_ms = steady_ms() + INTERVAL_MS;
    return job->gpus->next_ms;
}

void gpu_sampler_stop(struct job *job)
{
    if (!job->gpus)
        return;
    cleanup_fd(&job->gpus->fd);
    job->gpus->fd = -1;
}
