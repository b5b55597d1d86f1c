#include "agent/step/signals.h"

#include "agent/step/kernel_file.h"

#include <errno.h>
#include <poll.h>
#include <signal.h>
#include <string.h>
#include <sys/stat.h>
#include <sys/syscall.h>

/* Linux 5.3 gave them these numbers on every architecture that Slurm runs on. */
#ifndef SYS_pidfd_send_signal
#define SYS_pidfd_send_signal 424
#endif
#ifndef SYS_pidfd_open
#define SYS_pidfd_open 434
#endif

/* In place of a pid or its pidfd. That pid may be another process's by now. */
#define PROCESS_IS_GONE (-2)

/* Linux 5.14 has cgroup.kill, which also catches a process that is just being forked. */
static void kill_cgroup(const struct cgroup *cgroup)
{
    bool holds_slurmstepd = !cgroup->is_ours && strcmp(basename(cgroup->step), "user") != 0;
    if (cgroup->version == 2 && !holds_slurmstepd)
        kernel_file_write(cgroup->step, "cgroup.kill", "1");
}

/* Returns how many pidfds it has opened. One that failed, or that is of a stranger, is negative. */
static size_t send_signal(const struct cgroup *cgroup, const struct pid_list *tasks, int signal,
                          int pidfds[PIDFDS_MAX])
{
    AUTO_PID_LIST struct pid_list processes = processes_list(cgroup, tasks);
    size_t held = processes.count < PIDFDS_MAX ? processes.count : PIDFDS_MAX;
    for (size_t i = 0; i < held; i++) {
        pidfds[i] = (int)syscall(SYS_pidfd_open, processes.pids[i], 0);
        if (pidfds[i] < 0 && errno == ESRCH)
            pidfds[i] = PROCESS_IS_GONE;
    }
    /*
     * List the step's processes again after pidfd_open(): a pid that is still there cannot have
     * been reused by a stranger.
     */
    AUTO_PID_LIST struct pid_list later = processes_list(cgroup, tasks);

    for (size_t i = 0; i < processes.count; i++) {
        if (pid_list_has(&later, processes.pids[i]))
            continue;
        processes.pids[i] = PROCESS_IS_GONE;
        if (i < held) {
            cleanup_fd(&pidfds[i]);
            pidfds[i] = PROCESS_IS_GONE;
        }
    }
    const int signals[] = {SIGSTOP, signal, SIGCONT};
    for (size_t round = 0; round < ARRAY_LENGTH(signals); round++) {
        if (signals[round] == SIGKILL)
            kill_cgroup(cgroup);
        for (size_t turn = 0; turn < processes.count; turn++) {
            /*
             * Send SIGCONT to children first: the kernel sends SIGHUP to a stopped group whose
             * parent dies.
             */
            size_t i = signals[round] == SIGCONT ? processes.count - 1 - turn : turn;
            int pidfd = i < held ? pidfds[i] : -1;
            if (pidfd >= 0)
                syscall(SYS_pidfd_send_signal, pidfd, signals[round], NULL, 0);
            else if (pidfd != PROCESS_IS_GONE && processes.pids[i] != PROCESS_IS_GONE)
                kill(processes.pids[i], signals[round]);
        }
    }
    return held;
}

void signal_step(const struct cgroup *cgroup, const struct pid_list *tasks, int signal)
{
    int pidfds[PIDFDS_MAX];
    for (size_t held = send_signal(cgroup, tasks, signal, pidfds); held > 0; held--)
        cleanup_fd(&pidfds[held - 1]);
}

void signal_step_to_end(const struct cgroup *cgroup, const struct pid_list *tasks,
                        struct held_processes *held)
{
    held->count = send_signal(cgroup, tasks, SIGTERM, held->pidfds);
}

bool signal_held_have_ended(const struct held_processes *held)
{
    for (size_t i = 0; i < held->count; i++)
        if (held->pidfds[i] >= 0 && poll(&(struct pollfd){held->pidfds[i], POLLIN, 0}, 1, 0) == 0)
            return false;
    return true;
}

void signal_kill_held(struct held_processes *held)
{
    for (; held->count > 0; held->count--) {
        AUTO_CLOSE int pidfd = held->pidfds[held->count - 1];
        if (pidfd >= 0)
            syscall(SYS_pidfd_send_signal, pidfd, SIGKILL, NULL, 0);
    }
}
