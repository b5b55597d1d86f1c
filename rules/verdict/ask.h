/* What to ask of sbatch next time. It is data until a view prints it. Pure. */
#pragma once

#include "common/options/guard.h"
#include "common/records/identity.h"
#include "common/resources.h"

/* Introduces an ask, which ends the line so that it can be pasted. */
#define ADVICE_ASK "Next time ask for "

struct ask_text {
    char text[256];
};

/* All zeros asks for nothing. */
struct ask {
    int64_t amounts[RESOURCE_COUNT];
    int64_t mem_per_cpu_mb; /* above 0 if the job asks for its memory that way */
    int64_t mem_per_gpu_mb; /* or that way */
    struct guard_text guard;
    char exclude[NODE_NAME_SIZE];
    /* A stored ask is shown as it was made. The oldest have nothing but this. */
    struct ask_text as_stored;
};

/* sbatch's options, parted by spaces; "" if there are none. */
struct ask_text ask_format(const struct ask *ask);

/* Does it ask for that resource, and for nothing else? */
bool ask_is_only_for(const struct ask *ask, enum resource resource);
