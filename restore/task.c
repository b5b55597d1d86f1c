/* What Slurm takes for the script. It checks the job's files, and relays signals and the status. */
#include "restore/roles.h"

#include "common/step_plan.h"
#include "common/text.h"

#include <errno.h>
#include <glib.h>
#include <poll.h>
#include <signal.h>
#include <sys/mman.h>
#include <sys/resource.h>
#include <sys/signalfd.h>
#include <sys/socket.h>
#include <sys/stat.h>
#include <sys/wait.h>

static bool is_as_it_was(const json_t *expected, struct error *error)
{
    const char *escaped;
    int is_folder;
    json_int_t bytes, written_ns;
    struct stat status;
    if (json_unpack((json_t *)expected, "[s, b, I, I]", &escaped, &is_folder, &bytes, &written_ns) <
        0)
        return FAIL(error, "its list of files is damaged");
    g_autofree char *path = g_strcompress(escaped);
    /* R and others make a folder in /tmp as they start, which another node lacks. */
    if (lstat(path, &status) < 0)
        return (errno == ENOENT && is_folder && mkdir(path, S_IRWXU) == 0) ||
               FAIL(error, "%s is not there", path);
    if (is_folder)
        return status.st_uid == getuid() || FAIL(error, "%s is another user's", path);
    return bytes == UNSET ||
           (status.st_size == bytes &&
            status.st_mtim.tv_sec * INT64_C(1000000000) + status.st_mtim.tv_nsec == written_ns) ||
           FAIL(error, "%s has changed", path);
}

/* A snapshot serves once: after that the job's files are further on than its processes. */
static bool take_snapshot(struct restore_order *order, struct error *error)
{
    if (!snapshot_folder_enter(order->folder, error))
        return false;
    json_auto_t *state = rename(SNAPSHOT_STATE, SNAPSHOT_DRAFT) == 0
                             ? json_load_file(SNAPSHOT_DRAFT, 0, NULL)
                             : NULL;
    if (!state || !fields_from_json(snapshot_state_fields, state, &order->state, error))
        return FAIL(error, "it was not finished, or the job has run on since");
    const json_t *expected = json_object_get(state, "expected");
    for (size_t i = 0; i < json_array_size(expected); i++)
        if (!is_as_it_was(json_array_get(expected, i), error))
            return false;
    return true;
}

static bool restore(int socket_fd, struct restore_order *order, struct error *error)
{
    if (!take_snapshot(order, error))
        return false;
    if (send(socket_fd, order, sizeof *order, MSG_NOSIGNAL) < 0 ||
        recv(socket_fd, error, sizeof *error, 0) != sizeof *error)
        return FAIL(error, "its helper has ended");
    return !error->text[0];
}

/* Returns the script's wait status. */
static int relay(int socket_fd, int signal_fd)
{
    struct pollfd sources[] = {{socket_fd, POLLIN}, {signal_fd, POLLIN}};
    while (poll(sources, ARRAY_LENGTH(sources), -1) < 0 || !sources[0].revents) {
        struct signalfd_siginfo got;
        if (!sources[1].revents || read(signal_fd, &got, sizeof got) != sizeof got)
            continue;
        if (got.ssi_signo == SIGCHLD)
            waitpid(-1, NULL, WNOHANG);
        else
            send(socket_fd, &(int){(int)got.ssi_signo}, sizeof(int), MSG_NOSIGNAL);
    }
    int status;
    return recv(socket_fd, &status, sizeof status, 0) == sizeof status ? status : SIGKILL;
}

static void die_of(int number)
{
    sigset_t only;
    sigemptyset(&only);
    sigaddset(&only, number);
    setrlimit(RLIMIT_CORE, &(struct rlimit){0, 0});
    signal(number, SIG_DFL);
    raise(number);
    sigprocmask(SIG_UNBLOCK, &only, NULL);
}

int run_as_task(int socket_fd, int page_fd, const char *folder, const char *script)
{
    static struct restore_order order;
    struct error error = {""};
    struct task_page *page =
        mmap(NULL, sizeof *page, PROT_READ | PROT_WRITE, MAP_SHARED, page_fd, 0);
    if (page == MAP_FAILED)
        return EXIT_FAILURE;
    g_strlcpy(order.folder, folder, sizeof order.folder);
    g_strlcpy(order.script, script, sizeof order.script);
    /* Until it is restored, a signal ends this process, and the init then ends the rest. */
    if (!restore(socket_fd, &order, &error)) {
        TEXT_COPY(page->restore_failure, error.text);
        return EXIT_FAILURE;
    }
    int signal_fd = take_signals();
    page->is_restored = true;
    munmap(page, sizeof *page);
    send(socket_fd, &(int){SIGCONT}, sizeof(int), MSG_NOSIGNAL);
    snapshot_folder_remove_images();
    int status = relay(socket_fd, signal_fd);
    if (WIFSIGNALED(status))
        die_of(WTERMSIG(status));
    return WIFEXITED(status) ? WEXITSTATUS(status) : EXIT_FAILURE;
}
