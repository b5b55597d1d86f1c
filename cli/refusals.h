/* Collects why an array's tasks are not retried, so that each reason is said once. */
#pragma once

#include "common/records/identity.h"

#include <glib.h>

/* All zeros is none. */
struct refusals {
    GPtrArray *reasons;
};

/* Tasks come in rising order. */
void refusals_add(struct refusals *refusals, const struct job_identity *job, const char *why);

/* Complains "BEFORE 12_[1-9]AFTER: WHY" for each reason, and empties the list. */
void refusals_say(struct refusals *refusals, const char *before, const char *after);
