#include "agent/snapshot/hold.h"

#include "agent/step/kernel_file.h"
#include "common/clock.h"
#include "common/restore.h"

#include <fcntl.h>
#include <inttypes.h>
#include <signal.h>
#include <string.h>
#include <sys/prctl.h>

/* The kernel's own memory for the job counts against memory.high too. */
#define NEAR_CAP_PERCENT 97
#define STOPPING_MS (20 * SECOND_MS)
#define STOPPING_POLL_MS 10

static _Noreturn void let_go_at_end_of(int fd, const struct step *step, const char *high)
{
    char nothing;
    prctl(PR_SET_NAME, "retryd-release");
    /* Among the agent's descriptors are locks that its successor needs. */
    dup2(fd, STDIN_FILENO);
    for (int other = STDERR_FILENO + 1; other < 1024; other++)
        close(other);
    while (read(STDIN_FILENO, &nothing, 1) < 0)
        continue;
    kernel_file_write(step->cgroup.step, "memory.high", "%s", high);
    AUTO_PID_LIST struct pid_list processes = hold_list_processes(step);
    for (size_t i = processes.count; i-- > 0;)
        kill(processes.pids[i], SIGCONT);
    _exit(0);
}

int hold_begin(const struct step *step, int64_t cap_mb)
{
    struct kernel_file high;
    int ends[2];
    if (!kernel_file_read(&high, step->cgroup.step, "memory.high") || pipe2(ends, O_CLOEXEC) < 0)
        return -1;
    pid_t pid = fork();
    if (pid == 0) {
        close(ends[1]);
        let_go_at_end_of(ends[0], step, high.text);
    }
    close(ends[0]);
    if (pid < 0) {
        close(ends[1]);
        return -1;
    }
    if (cap_mb != UNSET)
        kernel_file_write(step->cgroup.step, "memory.high", "%" PRId64, cap_mb * MIB);
    return ends[1];
}

bool hold_is_at_cap(const struct step *step, int64_t cap_mb)
{
    struct kernel_file stat;
    int64_t used = kernel_file_number(step->cgroup.step, "memory.current");
    int64_t near_cap = cap_mb * MIB / 100 * NEAR_CAP_PERCENT;
    return used >= near_cap && kernel_file_read(&stat, step->cgroup.step, "memory.stat") &&
           used - kernel_file_value(&stat, "file") + kernel_file_value(&stat, "shmem") -
                   kernel_file_value(&stat, "slab_reclaimable") >=
               near_cap;
}

struct pid_list hold_list_processes(const struct step *step)
{
    AUTO_PID_LIST struct pid_list all = processes_list(&step->cgroup, &step->tasks);
    struct pid_list own = {0};
    struct process_stat stat;
    for (size_t i = 0; i < all.count; i++)
        if (process_stat_read(process_folder(all.pids[i]).path, &stat) &&
            strcmp(stat.name, RESTORE_PROCESS_NAME) != 0)
            pid_list_add(&own, all.pids[i]);
    return own;
}

static void note_if_running(const char *folder, void *is_running)
{
    struct process_stat stat;
    *(bool *)is_running |= process_stat_read(folder, &stat) && !strchr("TZ", stat.state);
}

bool hold_has_stopped(const struct pid_list *processes)
{
    bool is_running = false;
    for (size_t i = 0; i < processes->count; i++)
        processes_each_thread(processes->pids[i], note_if_running, &is_running);
    return processes->count > 0 && !is_running;
}

bool hold_stop(const struct step *step, struct pid_list *processes, struct error *error)
{
    AUTO_PID_LIST struct pid_list signalled = {0};
    /* Once they are seen stopped, they are listed again: one may have forked just before. */
    size_t stopped = 0;
    for (int64_t until_ms = steady_ms() + STOPPING_MS; steady_ms() < until_ms;) {
        pid_list_free(processes);
        *processes = hold_list_processes(step);
        bool has_stopped = hold_has_stopped(processes);
        if (has_stopped && processes->count == stopped) {
            kernel_file_write(step->cgroup.step, "memory.high", "max");
            return true;
        }
        stopped = has_stopped ? processes->count : 0;
        /* A second SIGSTOP would stay pending, and interrupt CRIU's work in the process. */
        for (size_t i = 0; i < processes->count; i++) {
            pid_t pid = processes->pids[i];
            if (pid_list_has(&signalled, pid) || hold_has_stopped(&(struct pid_list){&pid, 1}))
                continue;
            kill(pid, SIGSTOP);
            pid_list_add(&signalled, pid);
        }
        sleep_ms(STOPPING_POLL_MS);
    }
    return FAIL(error, "its processes did not stop");
}
