#include "agent/step/waits.h"

#include "agent/step/kernel_file.h"
#include "common/clock.h"
#include "common/text.h"

#include <arpa/inet.h>
#include <string.h>
#include <sys/syscall.h>

#define PROCESSES_DESCRIBED 256
#define DESCRIPTORS_SEARCHED 64
#define PHRASE_SIZE 160
#define CONNECTION "a connection to "
/* Not a round number, so that it is out of step with a program that polls. */
#define SECOND_LOOK_MS 37
#define USER_TIME_FIELD 14
#define SYSTEM_TIME_FIELD 15

enum wait {
    ON_OTHER,
    ON_DESCRIPTOR,
    ON_SEVERAL,
    ON_LOCK,
    ON_TIMER,
    ON_CHILD,
    ON_OPEN,
    ON_SIGNAL
};

static const char *const phrases[] = {
    [ON_OTHER] = "the kernel",
    [ON_DESCRIPTOR] = "a file",
    [ON_SEVERAL] = "input or a timer",
    [ON_LOCK] = "a lock or another thread",
    [ON_TIMER] = "a timer",
    [ON_OPEN] = "opening a file",
    [ON_SIGNAL] = "a signal",
};

static const struct {
    long number;
    enum wait wait;
} calls[] = {
    {SYS_read, ON_DESCRIPTOR},
    {SYS_write, ON_DESCRIPTOR},
    {SYS_readv, ON_DESCRIPTOR},
    {SYS_writev, ON_DESCRIPTOR},
    {SYS_pread64, ON_DESCRIPTOR},
    {SYS_pwrite64, ON_DESCRIPTOR},
    {SYS_recvfrom, ON_DESCRIPTOR},
    {SYS_recvmsg, ON_DESCRIPTOR},
    {SYS_sendto, ON_DESCRIPTOR},
    {SYS_sendmsg, ON_DESCRIPTOR},
    {SYS_connect, ON_DESCRIPTOR},
    {SYS_accept, ON_DESCRIPTOR},
    {SYS_accept4, ON_DESCRIPTOR},
    {SYS_flock, ON_DESCRIPTOR},
    {SYS_fcntl, ON_DESCRIPTOR},
    {SYS_fsync, ON_DESCRIPTOR},
    {SYS_ppoll, ON_SEVERAL},
    {SYS_pselect6, ON_SEVERAL},
    {SYS_epoll_pwait, ON_SEVERAL},
    {SYS_futex, ON_LOCK},
    {SYS_nanosleep, ON_TIMER},
    {SYS_wait4, ON_CHILD},
    {SYS_clock_nanosleep, ON_TIMER},
    {SYS_waitid, ON_CHILD},
    {SYS_openat, ON_OPEN},
    {SYS_rt_sigsuspend, ON_SIGNAL},
    {SYS_rt_sigtimedwait, ON_SIGNAL},
#ifdef SYS_poll
    {SYS_poll, ON_SEVERAL},
    {SYS_select, ON_SEVERAL},
    {SYS_epoll_wait, ON_SEVERAL},
    {SYS_pause, ON_SIGNAL},
#endif
};

/* /proc/net/tcp gives an address as 32-bit words in hex, a colon, and the port in hex. */
static void name_peer(const char *address, char phrase[PHRASE_SIZE])
{
    uint32_t words[4] = {0};
    size_t digits = strcspn(address, ":");
    for (size_t i = 0; i < digits / 8 && i < ARRAY_LENGTH(words); i++) {
        char word[9];
        TEXT_COPY(word, address + 8 * i);
        words[i] = (uint32_t)strtoul(word, NULL, 16);
    }
    char host[INET6_ADDRSTRLEN] = "";
    inet_ntop(digits == 8 ? AF_INET : AF_INET6, words, host, sizeof host);
    unsigned long port = address[digits] ? strtoul(address + digits + 1, NULL, 16) : 0;
    if (port)
        snprintf(phrase, PHRASE_SIZE, CONNECTION "%s:%lu", host, port);
    else
        snprintf(phrase, PHRASE_SIZE, "an incoming connection");
}

static bool find_connection(const char *folder, const char *table, const char *link,
                            char phrase[PHRASE_SIZE])
{
    AUTO_FCLOSE FILE *sockets = kernel_file_open(folder, table);
    char line[256];
    while (sockets && fgets(line, sizeof line, sockets)) {
        char peer[48];
        char inode[24];
        char as_link[40];
        if (sscanf(line, "%*s %*s %47s %*s %*s %*s %*s %*s %*s %23s", peer, inode) != 2)
            continue;
        snprintf(as_link, sizeof as_link, "socket:[%s]", inode);
        if (strcmp(as_link, link) == 0) {
            name_peer(peer, phrase);
            return true;
        }
    }
    return false;
}

/* True if it is a TCP connection. */
static bool name_descriptor(const char *folder, unsigned long fd, char phrase[PHRASE_SIZE])
{
    char path[64];
    char link[PHRASE_SIZE] = "";
    snprintf(path, sizeof path, "%s/fd/%lu", folder, fd);
    if (readlink(path, link, sizeof link - 1) < 0)
        return false;
    bool is_socket = text_starts_with(link, "socket:");
    text_copy(phrase, PHRASE_SIZE,
              is_socket                         ? "a socket"
              : text_starts_with(link, "pipe:") ? "a pipe"
                                                : link);
    return is_socket && (find_connection(folder, "net/tcp", link, phrase) ||
                         find_connection(folder, "net/tcp6", link, phrase));
}

/* False if it only waits for a child, which has its own line. */
static bool name_wait(const char *folder, char phrase[PHRASE_SIZE])
{
    struct kernel_file call;
    char *arguments;
    kernel_file_read(&call, folder, "syscall");
    long number = strtol(call.text, &arguments, 10);
    enum wait wait = ON_OTHER;
    for (size_t i = 0; i < ARRAY_LENGTH(calls) && arguments != call.text; i++)
        if (calls[i].number == number)
            wait = calls[i].wait;
    if (wait == ON_CHILD)
        return false;
    for (unsigned long fd = 0; wait == ON_SEVERAL && fd < DESCRIPTORS_SEARCHED; fd++)
        if (name_descriptor(folder, fd, phrase))
            return true;
    text_copy(phrase, PHRASE_SIZE, phrases[wait]);
    if (wait == ON_DESCRIPTOR)
        name_descriptor(folder, strtoul(arguments, NULL, 16), phrase);
    else if (wait == ON_OTHER && kernel_file_read(&call, folder, "wchan") && call.text[0] != '0')
        text_append(phrase, PHRASE_SIZE, " (%.40s)", call.text);
    return true;
}

static void find_running_thread(const char *folder, void *context)
{
    struct process_stat stat;
    if (process_stat_read(folder, &stat) && stat.state == 'R')
        *(struct process_stat *)context = stat;
}

static struct process_stat running_thread(pid_t pid)
{
    struct process_stat running = {""};
    processes_each_thread(pid, find_running_thread, &running);
    return running;
}

struct doings waits_describe(const struct pid_list *processes)
{
    struct doings doings = {""};
    size_t count = (size_t)min64((int64_t)processes->count, PROCESSES_DESCRIBED);
    bool was_running[PROCESSES_DESCRIBED];
    bool has_any_run = false;
    for (size_t i = 0; i < count; i++) {
        was_running[i] = running_thread(processes->pids[i]).state == 'R';
        has_any_run |= was_running[i];
    }
    /* One look could catch a launcher that only wakes now and then. */
    if (has_any_run)
        sleep_ms(SECOND_LOOK_MS);
    for (size_t i = 0; i < count; i++) {
        struct process_folder folder = process_folder(processes->pids[i]);
        struct process_stat stat;
        char phrase[PHRASE_SIZE];
        char note[2 * PHRASE_SIZE] = "";
        if (!process_stat_read(folder.path, &stat) || stat.state == 'Z')
            continue;
        struct process_stat running = running_thread(processes->pids[i]);
        if (was_running[i] && running.state == 'R') {
            bool is_in_kernel = running.fields[SYSTEM_TIME_FIELD] > running.fields[USER_TIME_FIELD];
            TEXT_APPEND(note, "%s (pid %d), mostly in %s", stat.name, processes->pids[i],
                        is_in_kernel ? "system calls" : "its own code");
            process_notes_add(doings.busy, note);
        } else if (running.state != 'R' && name_wait(folder.path, phrase)) {
            TEXT_APPEND(note, "%s on %s", stat.name, phrase);
            process_notes_add(doings.waiting_on, note);
        }
    }
    return doings;
}

bool waits_for_io(const struct pid_list *processes)
{
    for (size_t i = 0; i < processes->count && i < PROCESSES_DESCRIBED; i++) {
        struct process_folder folder = process_folder(processes->pids[i]);
        struct process_stat stat;
        char phrase[PHRASE_SIZE];
        if (process_stat_read(folder.path, &stat) &&
            (stat.state == 'D' || (stat.state == 'S' && name_wait(folder.path, phrase) &&
                                   text_starts_with(phrase, CONNECTION))))
            return true;
    }
    return false;
}
