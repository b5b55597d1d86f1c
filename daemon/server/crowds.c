#include "daemon/server/crowds.h"

#include "daemon/hub/seal.h"

#include <sys/resource.h>

#define CONNECTIONS_PER_USER 64
#define SPARE_DESCRIPTORS 64

static TAILQ_HEAD(, member) members[CROWD_COUNT];
static int64_t counts[CROWD_COUNT];
static int64_t most[CROWD_COUNT] = {
    [CROWD_STRANGERS] = 256, [CROWD_USERS] = 512, [CROWD_DAEMONS] = 16384};

void crowds_init(void)
{
    for (enum crowd crowd = 0; crowd < CROWD_COUNT; crowd++)
        TAILQ_INIT(&members[crowd]);
    struct rlimit limit;
    getrlimit(RLIMIT_NOFILE, &limit);
    setrlimit(RLIMIT_NOFILE, &(struct rlimit){limit.rlim_max, limit.rlim_max});
    getrlimit(RLIMIT_NOFILE, &limit);
    int64_t left = (int64_t)(limit.rlim_cur < INT32_MAX ? limit.rlim_cur : INT32_MAX) -
                   most[CROWD_STRANGERS] - most[CROWD_USERS] - SPARE_DESCRIPTORS;
    most[CROWD_DAEMONS] = min64(most[CROWD_DAEMONS], max64(SPARE_DESCRIPTORS, left));
}

void crowds_move(struct member *member, enum crowd crowd)
{
    if (member->crowd != CROWD_NONE) {
        TAILQ_REMOVE(&members[member->crowd], member, link);
        counts[member->crowd]--;
    }
    member->crowd = crowd;
    if (crowd != CROWD_NONE) {
        TAILQ_INSERT_TAIL(&members[crowd], member, link);
        counts[crowd]++;
    }
}

bool crowds_admit(struct member *member, uid_t peer)
{
    enum crowd crowd = peer == DAEMON_UID ? CROWD_DAEMONS : CROWD_USERS;
    int own = 0;
    for (const struct member *other = crowds_oldest(CROWD_USERS); other && crowd == CROWD_USERS;
         other = TAILQ_NEXT(other, link))
        own += other->peer == peer;
    if (own >= CONNECTIONS_PER_USER || crowds_is_full(crowd))
        return false;
    member->peer = peer;
    crowds_move(member, crowd);
    return true;
}

bool crowds_is_full(enum crowd crowd)
{
    return counts[crowd] >= most[crowd];
}

struct member *crowds_oldest(enum crowd crowd)
{
    return TAILQ_FIRST(&members[crowd]);
}
