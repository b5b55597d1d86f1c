/*
 * Root makes the namespaces that the saved processes need: their pids may be taken on this node,
 * and its clocks may be behind. It opens no file of the job's. Its child, the first process in
 * there, becomes the owner, has CRIU restore them, and is their parent.
 */
#include "restore/roles.h"

#include "common/criu.h"
#include "common/isolate.h"
#include "common/text.h"

#include <fcntl.h>
#include <inttypes.h>
#include <poll.h>
#include <sched.h>
#include <signal.h>
#include <sys/mount.h>
#include <sys/resource.h>
#include <sys/signalfd.h>
#include <sys/socket.h>
#include <sys/wait.h>
#include <time.h>

#ifndef CLONE_NEWTIME
#define CLONE_NEWTIME 0x80
#endif

/* Within this long, Slurm has sent a signal to all of the job's processes, if it does. */
#define SAME_SIGNAL_NS 200000000
#define PID_FILE "script.pid"

/* slurmstepd sets these for the task only after we were forked from it. */
static void take_settings_of(pid_t task)
{
    cpu_set_t cpus[16];
    struct rlimit limit;
    if (sched_getaffinity(task, sizeof cpus, cpus) == 0)
        sched_setaffinity(0, sizeof cpus, cpus);
    for (int resource = 0; resource < RLIMIT_NLIMITS; resource++)
        if (prlimit(task, resource, NULL, &limit) == 0 && resource != RLIMIT_NPROC)
            setrlimit(resource, &(struct rlimit){limit.rlim_max, limit.rlim_max});
}

static int64_t offset_s(clockid_t clock, int64_t wanted_ms)
{
    struct timespec now;
    clock_gettime(clock, &now);
    return max64(0, wanted_ms) / SECOND_MS + 1 - now.tv_sec;
}

/* An offset counts from the node's own clock, so ours is added if slurmd has one too. */
static bool set_clocks(const struct snapshot_state *state)
{
    AUTO_FCLOSE FILE *offsets = fopen("/proc/self/timens_offsets", "r+e");
    char lines[2][64] = {"", ""};
    const clockid_t clocks[] = {CLOCK_MONOTONIC, CLOCK_BOOTTIME};
    const int64_t wanted_ms[] = {state->monotonic_ms, state->boot_ms};
    char text[128] = "";
    for (size_t i = 0; offsets && i < ARRAY_LENGTH(clocks); i++) {
        if (!fgets(lines[i], sizeof lines[i], offsets))
            return false;
        int64_t own_s = strtoll(lines[i] + sizeof "monotonic", NULL, 10);
        TEXT_APPEND(text, "%d %" PRId64 " 0\n", clocks[i],
                    own_s + offset_s(clocks[i], min64(wanted_ms[i], 10 * MAX_DURATION_MS)));
    }
    return offsets && fseek(offsets, 0, SEEK_SET) == 0 && dprintf(fileno(offsets), "%s", text) > 0;
}

static bool make_namespaces(const struct snapshot_state *state, struct error *error)
{
    return (unshare(CLONE_NEWPID | CLONE_NEWNS | CLONE_NEWTIME) == 0 && set_clocks(state) &&
            mount(NULL, "/", NULL, MS_REC | MS_SLAVE, NULL) == 0) ||
           FAIL(error, "this node cannot make its namespaces: %m");
}

static bool run_criu(const struct restore_order *order, int first_pid, struct error *error)
{
    const struct snapshot_state *state = &order->state;
    const struct {
        const char *path, *name;
        int flags;
    } files[] = {
        {order->script, state->script, O_RDONLY},
        {state->outputs[0], state->outputs[0] + 1, O_WRONLY | O_APPEND},
        {state->outputs[1], state->outputs[1] + 1, O_WRONLY | O_APPEND},
    };
    static char options[ARRAY_LENGTH(files)][PATH_MAX + 32];
    const char *arguments[8] = {"--restore-detached", "--restore-sibling", "--pidfile=" PID_FILE};
    size_t count = 3;
    for (size_t i = 0; i < ARRAY_LENGTH(files); i++) {
        if (!files[i].path[0] || !files[i].name[0])
            continue;
        int fd = open(files[i].path, files[i].flags);
        if (fd < 0)
            return FAIL(error, "%s cannot be opened: %m", files[i].path);
        snprintf(options[i], sizeof options[i], "--inherit-fd=fd[%d]:%s", fd, files[i].name);
        arguments[count++] = options[i];
    }
    return criu_run("restore", arguments, first_pid, error);
}

/* Returns the script's pid, or 0. The processes come back stopped, as they were saved. */
static pid_t restore(const struct restore_order *order, const struct owner *owner, int first_pid,
                     struct error *error)
{
    if (setsid() < 0 || mount("proc", "/proc", "proc", MS_NOSUID | MS_NODEV | MS_NOEXEC, NULL) < 0)
        return FAIL(error, "this node cannot mount /proc for it: %m");
    criu_keep_capability();
    if (!become_owner(owner, error) || !criu_limit_capabilities(true, error) ||
        !snapshot_folder_enter(order->folder, error) || !run_criu(order, first_pid, error) ||
        !criu_limit_capabilities(false, error))
        return 0;
    char text[16] = "";
    AUTO_CLOSE int fd = open(PID_FILE, O_RDONLY | O_CLOEXEC);
    pid_t script = read(fd, text, sizeof text - 1) > 0 ? (pid_t)strtol(text, NULL, 10) : 0;
    return script > 1 && chdir("/") == 0 ? script : FAIL(error, "CRIU did not name its process");
}

/* What Slurm sends to the whole job has reached the script by itself, and us too. */
static void pass_on(int number, pid_t script)
{
    sigset_t only;
    sigemptyset(&only);
    sigaddset(&only, number);
    if (sigtimedwait(&only, NULL, &(struct timespec){0, SAME_SIGNAL_NS}) != number)
        kill(script, number);
}

/* When this returns and we exit, the kernel ends every process that is left. */
static void follow(int socket_fd, pid_t script)
{
    sigset_t children;
    sigemptyset(&children);
    sigaddset(&children, SIGCHLD);
    struct pollfd sources[] = {{socket_fd, POLLIN},
                               {signalfd(-1, &children, SFD_NONBLOCK), POLLIN}};
    int number, status;
    /* The first word says that the task has heard of the restore, and is ready for signals. */
    if (recv(socket_fd, &number, sizeof number, 0) != sizeof number)
        return;
    kill(-1, SIGCONT);
    for (;; poll(sources, ARRAY_LENGTH(sources), -1)) {
        struct signalfd_siginfo got;
        while (read(sources[1].fd, &got, sizeof got) > 0)
            continue;
        for (pid_t ended; (ended = waitpid(-1, &status, WNOHANG)) > 0;)
            if (ended == script && send(socket_fd, &status, sizeof status, MSG_NOSIGNAL))
                return;
        if (sources[0].revents && recv(socket_fd, &number, sizeof number, 0) != sizeof number)
            return;
        if (sources[0].revents)
            pass_on(number, script);
    }
}

int run_as_init(int socket_fd, const struct owner *owner)
{
    static struct restore_order order;
    struct error error = {""};
    pid_t task = getppid();
    /* Programs name temporary files by their pid, so each restored job counts from its own. */
    int first_pid = getpid();
    close(take_signals());
    if (recv(socket_fd, &order, sizeof order, 0) != sizeof order)
        return EXIT_FAILURE;
    order.folder[PATH_MAX - 1] = order.script[PATH_MAX - 1] = '\0';
    order.state.outputs[0][PATH_MAX - 1] = order.state.outputs[1][PATH_MAX - 1] = '\0';
    order.state.script[sizeof order.state.script - 1] = '\0';
    take_settings_of(task);
    pid_t init = make_namespaces(&order.state, &error) ? fork() : -1;
    if (init > 0)
        return EXIT_SUCCESS;
    pid_t script = init == 0 ? restore(&order, owner, first_pid, &error) : 0;
    if (!script && !error.text[0])
        error_set(&error, "this node cannot start a process: %m");
    send(socket_fd, &error, sizeof error, MSG_NOSIGNAL);
    if (script)
        follow(socket_fd, script);
    return EXIT_SUCCESS;
}
