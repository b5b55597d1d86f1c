/* --start-rate on the hub: each user's pools, and the starts that are booked in them. No I/O. */
#pragma once

#include "common/slot_request.h"

/*
 * Books the earliest start that is an interval away from all others of the pool, and returns the
 * wait for it. UNSET, with nothing booked, if that would be too long.
 */
int64_t start_slots_book(const struct slot_request *request, int64_t now_us);

/* The job has ended, so a start that it has not used is free again. */
void start_slots_release(int64_t uid, int64_t job_id, int64_t now_us);
