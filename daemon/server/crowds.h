/* How many connections each kind of peer may have. */
#pragma once

#include <stdbool.h>
#include <sys/queue.h>
#include <sys/types.h>

enum crowd {
    CROWD_NONE,
    CROWD_STRANGERS, /* who have not yet said who they are */
    CROWD_USERS,
    CROWD_DAEMONS,
    CROWD_COUNT
};

/* All zeros is in no crowd. */
struct member {
    TAILQ_ENTRY(member) link;
    enum crowd crowd;
    uid_t peer;
};

/* Raises the limit on open files, and fits the daemons' crowd to it. */
void crowds_init(void);

void crowds_move(struct member *member, enum crowd crowd);

/* Moves a stranger to the peer's crowd. False if there is no room. */
bool crowds_admit(struct member *member, uid_t peer);

bool crowds_is_full(enum crowd crowd);

/* NULL if it is empty. */
struct member *crowds_oldest(enum crowd crowd);
