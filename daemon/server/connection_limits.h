/* Shares the daemon out: each kind of peer's connections, and each user's time. */
#pragma once

#include <stdbool.h>
#include <stdint.h>
#include <sys/queue.h>
#include <sys/types.h>

enum peer_kind {
    PEERS_NONE,
    PEERS_UNKNOWN, /* who have not yet said who they are */
    PEERS_USERS,
    PEERS_DAEMONS,
    PEERS_COUNT
};

/* All zeros is in no kind. */
struct member {
    TAILQ_ENTRY(member) link;
    enum peer_kind kind;
    uid_t peer;
};

/* Raises the limit on open files, and fits the daemons' kind to it. */
void connection_limits_init(void);

void connection_limits_move(struct member *member, enum peer_kind kind);

/* Moves a stranger to the peer's kind. False if there is no room. */
bool connection_limits_admit(struct member *member, uid_t peer);

bool connection_limits_is_full(enum peer_kind kind);

/* NULL if it is empty. */
struct member *connection_limits_oldest(enum peer_kind kind);

/* A user who takes much of the daemon's time is served after the others. */
void fairness_charge(uid_t user, int64_t cost_us, int64_t now_us);
bool fairness_is_greedy(uid_t user, int64_t now_us);
