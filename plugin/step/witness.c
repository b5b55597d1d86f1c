#include "plugin/step/witness.h"

#include "common/run_folder.h"
#include "plugin/agent.h"

#include <linux/bpf.h>
#include <string.h>
#include <sys/syscall.h>

void witness_switch(bool on)
{
    if (access(WITNESS_PATH, X_OK) == 0)
        agent_run_program(WITNESS_PATH, on ? "on" : "off");
}

/* libbpf would bring libelf and zlib into every Slurm program, for these few calls. */
static int call_bpf(enum bpf_cmd command, int fd, const char *path, struct witness_entry *entry)
{
    __u32 key = (__u32)getpid();
    union bpf_attr request;
    memset(&request, 0, sizeof request);
    if (path) {
        request.pathname = (uintptr_t)path;
    } else {
        request.map_fd = (__u32)fd;
        request.key = (uintptr_t)&key;
        request.value = (uintptr_t)entry;
    }
    return (int)syscall(SYS_bpf, command, &request, sizeof request);
}

int witness_enrol(bool is_guarded)
{
    if (access(WITNESS_MAP_PATH, F_OK) < 0)
        return -1;
    struct witness_entry entry = {.is_guarded = is_guarded};
    int fd = call_bpf(BPF_OBJ_GET, -1, WITNESS_MAP_PATH, NULL);
    if (fd < 0 || call_bpf(BPF_MAP_UPDATE_ELEM, fd, NULL, &entry) == 0)
        return fd;
    close(fd);
    return -1;
}

bool witness_read(int fd, struct witness_entry *entry)
{
    /* A witness that was switched off under us has seen only part of the step. */
    return fd >= 0 && access(WITNESS_MAP_PATH, F_OK) == 0 &&
           call_bpf(BPF_MAP_LOOKUP_ELEM, fd, NULL, entry) == 0;
}

void witness_leave(int fd)
{
    if (fd < 0)
        return;
    call_bpf(BPF_MAP_DELETE_ELEM, fd, NULL, NULL);
    close(fd);
}
