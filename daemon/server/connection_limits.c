#include "daemon/server/connection_limits.h"

#include "common/munge.h"
#include "common/units.h"

#include <sys/resource.h>

#define CONNECTIONS_PER_USER 64
#define SPARE_DESCRIPTORS 64
/* A user may have a twentieth of the time, and 10 ms of it at once. */
#define SHARE 20
#define BURST_US (10 * INT64_C(1000))
#define LONGEST_DEBT_US (10 * INT64_C(1000000))
/* A prime. Users who share a slot share their place in the queue, and nothing else. */
#define SLOTS 4093

static TAILQ_HEAD(, member) members[PEERS_COUNT];
static int64_t counts[PEERS_COUNT];
static int64_t most[PEERS_COUNT] = {
    [PEERS_UNKNOWN] = 256, [PEERS_USERS] = 512, [PEERS_DAEMONS] = 16384};

void connection_limits_init(void)
{
    for (enum peer_kind kind = 0; kind < PEERS_COUNT; kind++)
        TAILQ_INIT(&members[kind]);
    struct rlimit limit;
    getrlimit(RLIMIT_NOFILE, &limit);
    setrlimit(RLIMIT_NOFILE, &(struct rlimit){limit.rlim_max, limit.rlim_max});
    getrlimit(RLIMIT_NOFILE, &limit);
    int64_t left = (int64_t)(limit.rlim_cur < INT32_MAX ? limit.rlim_cur : INT32_MAX) -
                   most[PEERS_UNKNOWN] - most[PEERS_USERS] - SPARE_DESCRIPTORS;
    most[PEERS_DAEMONS] = min64(most[PEERS_DAEMONS], max64(SPARE_DESCRIPTORS, left));
}

void connection_limits_move(struct member *member, enum peer_kind kind)
{
    if (member->kind != PEERS_NONE) {
        TAILQ_REMOVE(&members[member->kind], member, link);
        counts[member->kind]--;
    }
    member->kind = kind;
    if (kind != PEERS_NONE) {
        TAILQ_INSERT_TAIL(&members[kind], member, link);
        counts[kind]++;
    }
}

bool connection_limits_admit(struct member *member, uid_t peer)
{
    enum peer_kind kind = peer == DAEMON_UID ? PEERS_DAEMONS : PEERS_USERS;
    int own = 0;
    for (const struct member *other = connection_limits_oldest(PEERS_USERS);
         other && kind == PEERS_USERS; other = TAILQ_NEXT(other, link))
        own += other->peer == peer;
    if (own >= CONNECTIONS_PER_USER || connection_limits_is_full(kind))
        return false;
    member->peer = peer;
    connection_limits_move(member, kind);
    return true;
}

bool connection_limits_is_full(enum peer_kind kind)
{
    return counts[kind] >= most[kind];
}

struct member *connection_limits_oldest(enum peer_kind kind)
{
    return TAILQ_FIRST(&members[kind]);
}

static int64_t repaid_at_us[SLOTS];

void fairness_charge(uid_t user, int64_t cost_us, int64_t now_us)
{
    int64_t *repaid = &repaid_at_us[user % SLOTS];
    if (user != 0)
        *repaid = min64(max64(*repaid, now_us) + cost_us * SHARE, now_us + LONGEST_DEBT_US);
}

bool fairness_is_greedy(uid_t user, int64_t now_us)
{
    return user != 0 && repaid_at_us[user % SLOTS] > now_us + BURST_US * SHARE;
}
