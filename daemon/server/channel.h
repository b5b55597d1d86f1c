/* The bytes of one connection: lines in, lines out, never blocking. */
#pragma once

#include <stdbool.h>
#include <stddef.h>

/* All zeros but for the first two is a new one. */
struct channel {
    int fd;
    size_t line_max;
    char *input;
    size_t capacity;
    size_t received;
    bool is_skipping; /* the rest of a line that was too long */
    char *output;
    size_t sent;
};

enum channel_event {
    CHANNEL_WAITING,
    CHANNEL_LINE,
    CHANNEL_TOO_LONG,
    CHANNEL_CLOSED
};

/* Reads at most once. A line is at input, ends in NUL, and stays until channel_drop_line(). */
enum channel_event channel_read(struct channel *channel, size_t *length);
void channel_drop_line(struct channel *channel, size_t length);
bool channel_has_line(const struct channel *channel);

/* Sends what it can of output, and frees it once it is all gone. False if the peer has left. */
bool channel_flush(struct channel *channel);

void channel_close(struct channel *channel);
