#include "agent/step/witness.h"

#include "common/run_folder.h"

#include <errno.h>
#include <string.h>
#include <sys/syscall.h>

/*
 * The kernel's guard never refuses a process smaller than this, so that a shell can still clean up.
 */
#define SPARED_MB 16

/* libbpf would bring libelf and zlib into every agent, for these few calls. */
bool witness_call(enum bpf_cmd command, int fd, const void *key, const void *value, __u64 flags)
{
    union bpf_attr request;
    memset(&request, 0, sizeof request);
    request.map_fd = (__u32)fd;
    request.key = (uintptr_t)key;
    request.value = (uintptr_t)value;
    request.flags = flags;
    return syscall(SYS_bpf, command, &request, sizeof request) == 0;
}

static bool call_bpf(enum bpf_cmd command, int fd, __u32 key, const void *value, __u64 flags)
{
    return witness_call(command, fd, &key, value, flags);
}

int witness_open_map(const char *path)
{
    union bpf_attr request;
    memset(&request, 0, sizeof request);
    request.pathname = (uintptr_t)path;
    return access(path, F_OK) < 0 ? -1
                                  : (int)syscall(SYS_bpf, BPF_OBJ_GET, &request, sizeof request);
}

/* The entry may exist already, from another step of the job. */
static bool add_job(__u32 job_id)
{
    static const struct job_processes none;
    AUTO_CLOSE int fd = witness_open_map(GUARD_JOBS_PATH);
    return call_bpf(BPF_MAP_UPDATE_ELEM, fd, job_id, &none, BPF_NOEXIST) || errno == EEXIST;
}

static struct guard_caps caps_in_pages(int64_t job_id, const struct guard *guard)
{
    __u64 pages_in_mb = MIB / (__u64)getpagesize();
    struct guard_caps caps = {.page_shift = (__u64)__builtin_ctz((unsigned)getpagesize())};
    if (guard->mode != GUARD_AUTO)
        return caps;
    caps.job_id = (__u64)job_id;
    caps.job_pages = (__u64)max64(0, guard->kernel.job_mb) * pages_in_mb;
    caps.step_pages = (__u64)max64(0, guard->kernel.step_mb) * pages_in_mb;
    caps.process_pages = (__u64)max64(0, guard->kernel.task_mb) * pages_in_mb;
    caps.spared_pages = (__u64)min64(SPARED_MB, guard->limit_mb / 4) * pages_in_mb;
    return caps;
}

int witness_enrol(pid_t stepd, int64_t job_id, const struct guard *guard, bool tracks_files,
                  bool may_exist)
{
    struct witness_entry entry = {guard_refuses_memory(guard), caps_in_pages(job_id, guard),
                                  tracks_files ? (__u64)job_id : 0};
    int fd = witness_open_map(WITNESS_MAP_PATH);
    if (fd < 0 || ((!entry.caps.job_id || add_job((__u32)entry.caps.job_id)) &&
                   (call_bpf(BPF_MAP_UPDATE_ELEM, fd, (__u32)stepd, &entry,
                             may_exist ? BPF_NOEXIST : BPF_ANY) ||
                    errno == EEXIST)))
        return fd;
    close(fd);
    return -1;
}

bool witness_add_task(int fd, pid_t stepd, pid_t task)
{
    struct member member = {.step = (__u32)stepd, .is_slurms = 1};
    AUTO_CLOSE int members_fd = fd < 0 ? -1 : witness_open_map(WITNESS_MEMBERS_PATH);
    return members_fd >= 0 &&
           call_bpf(BPF_MAP_UPDATE_ELEM, members_fd, (__u32)task, &member, BPF_ANY);
}

static bool look_up(int fd, pid_t stepd, struct witness_entry *entry)
{
    /* A witness that was switched off under us has seen only part of the step. */
    return fd >= 0 && access(WITNESS_MAP_PATH, F_OK) == 0 &&
           call_bpf(BPF_MAP_LOOKUP_ELEM, fd, (__u32)stepd, entry, 0);
}

bool witness_read(int fd, pid_t stepd, const struct step_plan *plan, struct witness_entry *entry)
{
    bool is_read = look_up(fd, stepd, entry);
    /* These limits rise with --mem, so they are not the job's own. */
    if (guard_has_rlimit(&plan->guard) || plan->slurm_limits_vmem == 1)
        entry->limit_bytes = 0;
    return is_read;
}

void witness_lift_caps(int fd, pid_t stepd)
{
    struct witness_entry entry;
    if (!look_up(fd, stepd, &entry))
        return;
    entry.caps = (struct guard_caps){.page_shift = entry.caps.page_shift};
    call_bpf(BPF_MAP_UPDATE_ELEM, fd, (__u32)stepd, &entry, BPF_EXIST);
}

void witness_leave(int fd, pid_t stepd)
{
    if (fd < 0)
        return;
    call_bpf(BPF_MAP_DELETE_ELEM, fd, (__u32)stepd, NULL, 0);
    close(fd);
}

void witness_forget_job(int64_t job_id)
{
    AUTO_CLOSE int fd = witness_open_map(GUARD_JOBS_PATH);
    if (fd >= 0)
        call_bpf(BPF_MAP_DELETE_ELEM, fd, (__u32)job_id, NULL, 0);
}
