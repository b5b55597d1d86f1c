#include "daemon/server/channel.h"

#include "common/cleanup.h"

#include <errno.h>
#include <string.h>
#include <sys/socket.h>

#define FIRST_CAPACITY ((size_t)8192)

static char *find_line_end(const struct channel *channel)
{
    return channel->received ? memchr(channel->input, '\n', channel->received) : NULL;
}

bool channel_has_line(const struct channel *channel)
{
    return find_line_end(channel) != NULL;
}

/* An idle connection holds no buffer. */
static void drop(struct channel *channel, size_t count)
{
    channel->received -= count;
    memmove(channel->input, channel->input + count, channel->received);
    if (channel->received > 0)
        return;
    free(channel->input);
    channel->input = NULL;
    channel->capacity = 0;
}

void channel_drop_line(struct channel *channel, size_t length)
{
    drop(channel, length + 1);
}

static bool receive(struct channel *channel)
{
    if (channel->received == channel->capacity) {
        size_t capacity = channel->capacity || channel->line_max < FIRST_CAPACITY
                              ? channel->line_max
                              : FIRST_CAPACITY;
        char *grown = realloc(channel->input, capacity);
        if (!grown)
            return false;
        channel->input = grown;
        channel->capacity = capacity;
    }
    ssize_t length = recv(channel->fd, channel->input + channel->received,
                          channel->capacity - channel->received, 0);
    if (length < 0)
        return errno == EAGAIN;
    if (length == 0 && channel->received == 0)
        return false;
    /* The end of the stream ends a last line too. */
    if (length == 0)
        channel->input[channel->received++] = '\n';
    channel->received += (size_t)length;
    return true;
}

enum channel_event channel_read(struct channel *channel, size_t *length)
{
    if (!channel_has_line(channel) && !receive(channel))
        return CHANNEL_CLOSED;
    char *end = find_line_end(channel);
    bool was_skipping = channel->is_skipping;
    *length = end ? (size_t)(end - channel->input) : 0;
    if (end && !was_skipping) {
        *end = '\0';
        return CHANNEL_LINE;
    }
    if (!was_skipping && channel->received < channel->line_max)
        return CHANNEL_WAITING;
    drop(channel, end ? *length + 1 : channel->received);
    channel->is_skipping = !end;
    return was_skipping ? CHANNEL_WAITING : CHANNEL_TOO_LONG;
}

bool channel_flush(struct channel *channel)
{
    const char *rest = channel->output + channel->sent;
    ssize_t length = send(channel->fd, rest, strlen(rest), MSG_NOSIGNAL);
    if (length < 0)
        return errno == EAGAIN;
    channel->sent += (size_t)length;
    if (!rest[length]) {
        free(channel->output);
        channel->output = NULL;
        channel->sent = 0;
    }
    return true;
}

void channel_close(struct channel *channel)
{
    close(channel->fd);
    free(channel->input);
    free(channel->output);
}
