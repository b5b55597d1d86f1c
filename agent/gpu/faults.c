#include "agent/gpu/faults.h"

#include "common/clock.h"
#include "common/kernel_log.h"
#include "common/lock.h"
#include "common/run_folder.h"
#include "common/text.h"
#include "rules/verdict/xid.h"

#include <fcntl.h>
#include <string.h>

/* A healthy driver can take seconds to start on a node with eight GPUs. */
#define SILENCE_MS MINUTE_MS

static int open_identity(int index, int flags)
{
    char path[64] = "";
    TEXT_APPEND(path, AGENTS_FOLDER "/gpu-%d", index);
    return open(path, flags | O_CLOEXEC, 0600);
}

void gpu_remember(int index, const struct gpu_identity *identity)
{
    make_run_folder(AGENTS_FOLDER);
    AUTO_CLOSE int fd = open_identity(index, O_WRONLY | O_CREAT);
    if (write(fd, identity, sizeof *identity) < 0)
        return;
}

static bool recall(int index, struct gpu_identity *identity)
{
    AUTO_CLOSE int fd = open_identity(index, O_RDONLY);
    return read(fd, identity, sizeof *identity) == sizeof *identity;
}

void gpu_note_fault(struct gpu_usage *gpu, int index, enum gpu_fault fault, int64_t xid)
{
    struct gpu_identity identity;
    if (fault <= gpu->fault)
        return;
    gpu->fault = fault;
    gpu->fault_xid = xid;
    gpu->fault_ms = wall_ms();
    gpu->fault_gpu[0] = '\0';
    TEXT_APPEND(gpu->fault_gpu, "GPU %d", index);
    if (recall(index, &identity))
        TEXT_APPEND(gpu->fault_gpu, " (%s, PCI %s, %s)", identity.model, identity.bus,
                    identity.uuid);
}

static void note_xid(const struct xid_event *event, struct gpu_usage *gpu)
{
    for (int index = 0; index < GPUS_MAX; index++) {
        struct gpu_identity identity;
        if (!gpu_is_held(gpu, index) || !recall(index, &identity) ||
            strcasecmp(identity.bus, event->bus) != 0)
            continue;
        if (xid_find(event->code)->blame >= XID_PASSING_FAULT)
            gpu_note_fault(gpu, index, GPU_FAULT_XID, event->code);
        else if (gpu->other_xid == UNSET && xid_find(event->code)->blame != XID_HARMLESS)
            gpu->other_xid = event->code;
    }
}

/* Track /dev/kmsg by sequence number, as its timestamps drift from every clock that we can read. */
void gpu_read_log(int log_fd, struct gpu_usage *gpu)
{
    bool is_first_read = gpu->log_position == UNSET;
    for (struct kernel_log_record record; kernel_log_next(log_fd, &record);) {
        struct xid_event event;
        const char *number = strchr(record.text, ',');
        int64_t position = number ? strtoll(number + 1, NULL, 10) : UNSET;
        if (position <= gpu->log_position)
            continue;
        gpu->log_position = position;
        if (!is_first_read && xid_parse(record.text, &event))
            note_xid(&event, gpu);
    }
}

static void look_for_silence(struct gpu_usage *gpu)
{
    if (gpu->answered_ms == UNSET || wall_ms() - gpu->answered_ms < SILENCE_MS)
        return;
    for (int index = 0; index < GPUS_MAX; index++)
        if (gpu_is_held(gpu, index) &&
            (lock_holder(LOCK_OF_GPU, index) || lock_holder(LOCK_OF_GPU, GPUS_MAX)))
            gpu_note_fault(gpu, index, GPU_FAULT_SILENT, UNSET);
}

void gpu_gather_faults(struct job *job)
{
    struct gpu_usage *gpu = &job->live.usage.gpu;
    if (gpu->held <= 0)
        return;
    AUTO_CLOSE int log_fd = kernel_log_open();
    gpu_read_log(log_fd, gpu);
    look_for_silence(gpu);
}
