/*
 * Where a job's agent listens on this node. The file stays from the job's first step to its epilog,
 * so one that nobody listens on is of an agent that has died while hooks are still to come.
 */
#pragma once

#include <jansson.h>
#include <stdbool.h>
#include <stdint.h>

enum agent_presence {
    AGENT_IS_ABSENT,
    AGENT_IS_UNWANTED, /* the job began under mode=off */
    AGENT_HAS_SOCKET
};

enum agent_presence agent_socket_find(int64_t job_id);

/* Each returns a descriptor that the caller closes, or -1. Listening replaces what was there. */
int agent_socket_listen(int64_t job_id);
int agent_socket_connect(int64_t job_id);

void agent_socket_mark_unwanted(int64_t job_id);
void agent_socket_remove(int64_t job_id);

/* Changes when the next attempt's agent takes the socket's place. 0 if there is none. */
uint64_t agent_socket_identity(int64_t job_id);

/* Sends one packet, with passed_fd unless that is -1. Neither of these waits. */
bool agent_socket_send(int fd, const json_t *message, int passed_fd);

/* The caller owns the message, which is NULL at the end. passed_fd may be NULL. */
json_t *agent_socket_receive(int fd, int *passed_fd);
