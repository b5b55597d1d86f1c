#include "plugin/task/restore.h"

#include "common/clock.h"
#include "common/restore.h"
#include "plugin/hook.h"

#include <fcntl.h>
#include <inttypes.h>
#include <sys/socket.h>
#include <sys/syscall.h>

/* Linux 5.9 gave it this number on every architecture. */
#ifndef SYS_close_range
#define SYS_close_range 436
#endif

#define INIT_FD 3

/* Slurm has it from 23.11 on. */
/* NOLINTNEXTLINE(readability-redundant-declaration) */
extern spank_err_t spank_prepend_task_argv(spank_t spank, int argc, const char *argv[])
    __attribute__((weak));

static int task_fd = -1;

static struct label number(int64_t value)
{
    struct label label;
    snprintf(label.text, sizeof label.text, "%" PRId64, value);
    return label;
}

bool restore_is_possible(void)
{
    return spank_prepend_task_argv;
}

static _Noreturn void become_init(const struct owner *owner, int socket_fd)
{
    static struct label numbers[ARRAY_LENGTH(owner->groups) + 3];
    static char *argv[ARRAY_LENGTH(numbers) + 3] = {RESTORE_PATH, RESTORE_AS_INIT};
    size_t count = 0;
    numbers[count++] = number(INIT_FD);
    numbers[count++] = number(owner->uid);
    numbers[count++] = number(owner->gid);
    for (size_t i = 0; i < ARRAY_LENGTH(owner->groups) && owner->groups[i] != UNSET; i++)
        numbers[count++] = number(owner->groups[i]);
    for (size_t i = 0; i < count; i++)
        argv[2 + i] = numbers[i].text;
    int null_fd = open("/dev/null", O_RDWR);
    for (int fd = STDIN_FILENO; fd <= STDERR_FILENO; fd++)
        dup2(null_fd, fd);
    if (dup2(socket_fd, INIT_FD) == INIT_FD && syscall(SYS_close_range, INIT_FD + 1, ~0U, 0) == 0)
        execve(RESTORE_PATH, argv, (char *[]){NULL});
    _exit(EXIT_FAILURE);
}

void restore_start_init(const struct owner *owner, const struct task_page *page)
{
    int ends[2];
    /* Only then is a child born into the job's cgroup, and known to the witness. */
    int64_t deadline_ms = hook_deadline_ms(HOOK_LONGEST_MS);
    while (!page->is_adopted && steady_ms() < deadline_ms)
        sleep_ms(1);
    if (!page->is_adopted || socketpair(AF_UNIX, SOCK_SEQPACKET, 0, ends) < 0)
        return;
    if (fork() == 0)
        become_init(owner, ends[1]);
    close(ends[1]);
    task_fd = ends[0];
}

void restore_replace_script(spank_t spank, int page_fd, const char *folder)
{
    struct label socket = number(task_fd);
    struct label page = number(page_fd);
    const char *argv[] = {RESTORE_PATH, RESTORE_AS_TASK, socket.text, page.text, folder};
    if (task_fd < 0 || !restore_is_possible() || fcntl(page_fd, F_SETFD, 0) < 0 ||
        spank_prepend_task_argv(spank, ARRAY_LENGTH(argv), argv) != ESPANK_SUCCESS)
        _exit(EXIT_FAILURE);
}
