#include "daemon/munge_helper.h"

#include "common/munge.h"
#include "daemon/child.h"

#include <pthread.h>
#include <stdatomic.h>
#include <string.h>
#include <sys/socket.h>

#define CHANNELS_MAX 16
#define TEXT_MAX ((size_t)2 * 1024 * 1024)

/* Each thread of the daemon has a channel to a thread of the helper. */
static int channels[CHANNELS_MAX][2];
static size_t channel_count;
static const struct config *helpers_config;

enum kind {
    KIND_WRAP,
    KIND_OPEN,
    KIND_ERROR
};

struct header {
    uint32_t kind;
    uint32_t uid;
    uint64_t length;
};

static bool send_text(int fd, enum kind kind, uid_t uid, const char *text)
{
    struct header header = {kind, uid, strlen(text)};
    struct iovec parts[] = {{&header, sizeof header}, {(char *)text, header.length}};
    return header.length <= TEXT_MAX &&
           sendmsg(fd, &(struct msghdr){.msg_iov = parts, .msg_iovlen = 2}, MSG_NOSIGNAL) ==
               (ssize_t)(sizeof header + header.length);
}

/* SIGSTOP and SIGCONT cut even MSG_WAITALL short. */
static bool receive_all(int fd, void *bytes, size_t size)
{
    ssize_t length = 1;
    for (size_t used = 0; used < size && length > 0; used += (size_t)length)
        length = recv(fd, (char *)bytes + used, size - used, MSG_WAITALL);
    return length > 0;
}

/* The caller frees it. */
static char *receive_text(int fd, struct header *header)
{
    char *text = receive_all(fd, header, sizeof *header) && header->length <= TEXT_MAX
                     ? calloc(1, header->length + 1)
                     : NULL;
    if (text && receive_all(fd, text, header->length))
        return text;
    free(text);
    return NULL;
}

/* Slurm's credentials hold a binary hash, so none can be made or read this way. */
static bool is_message(const char *text, struct error *error)
{
    return text[strspn(text, " \t\r\n")] == '{' || FAIL(error, "the message is not a JSON object");
}

static _Noreturn void *serve_channel(void *channel)
{
    int fd = *(int *)channel;
    for (;;) {
        struct header header;
        struct error error;
        AUTO_FREE char *text = receive_text(fd, &header);
        if (!text)
            _exit(1);
        bool wraps = header.kind == KIND_WRAP;
        uid_t uid = header.uid;
        AUTO_FREE char *result = !wraps || is_message(text, &error)
                                     ? munge_convert_here(helpers_config, wraps, text, &uid, &error)
                                     : NULL;
        bool is_done = result && (wraps || is_message(result, &error));
        if (!send_text(fd, is_done ? header.kind : KIND_ERROR, uid, is_done ? result : error.text))
            _exit(1);
    }
}

static char *convert_in_helper(const struct config *config, bool wraps, const char *text,
                               uid_t *uid, struct error *error)
{
    (void)config;
    static _Atomic size_t taken;
    static _Thread_local size_t own = SIZE_MAX;
    if (own == SIZE_MAX)
        own = taken++;
    struct header header = {KIND_ERROR};
    char *result = own < channel_count &&
                           send_text(channels[own][0], wraps ? KIND_WRAP : KIND_OPEN, *uid, text)
                       ? receive_text(channels[own][0], &header)
                       : NULL;
    if (result && header.kind != KIND_ERROR) {
        *uid = header.uid;
        return result;
    }
    error_set(error, "%s", result ? result : "MUNGE: the daemon's helper does not answer");
    free(result);
    return NULL;
}

bool munge_helper_start(const struct config *config, size_t threads, struct error *error)
{
    for (; channel_count < threads && channel_count < CHANNELS_MAX; channel_count++) {
        if (socketpair(AF_UNIX, SOCK_STREAM | SOCK_CLOEXEC, 0, channels[channel_count]) < 0)
            return FAIL(error, "socketpair: %m");
        child_withhold(channels[channel_count][0]);
    }
    pid_t child = child_start("retryd-munge", error);
    helpers_config = config;
    for (size_t i = 1; child == 0 && i < channel_count; i++) {
        pthread_t thread;
        if (pthread_create(&thread, NULL, serve_channel, &channels[i][1]) != 0)
            _exit(1);
    }
    if (child == 0)
        serve_channel(&channels[0][1]);
    for (size_t i = 0; i < channel_count; i++)
        close(channels[i][1]);
    munge_convert = convert_in_helper;
    return child > 0;
}
