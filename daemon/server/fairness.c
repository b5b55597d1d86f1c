#include "daemon/server/fairness.h"

#include "common/units.h"

/* A user may have a twentieth of the time, and 10 ms of it at once. */
#define SHARE 20
#define BURST_US (10 * INT64_C(1000))
#define LONGEST_DEBT_US (10 * INT64_C(1000000))
/* A prime. Users who share a slot share their place in the queue, and nothing else. */
#define SLOTS 4093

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
