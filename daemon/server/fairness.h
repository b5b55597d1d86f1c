/* Tells a user who takes much of the daemon's time, and so should be served after the others. Pure.
 */
#pragma once

#include <stdbool.h>
#include <stdint.h>
#include <sys/types.h>

void fairness_charge(uid_t user, int64_t cost_us, int64_t now_us);
bool fairness_is_greedy(uid_t user, int64_t now_us);
