/* The ten reasons that an attempt can end for, and the hints that narrow them down. */
#pragma once

#include <stdbool.h>
#include <stddef.h>

enum reason {
    REASON_OK,
    REASON_OOM,
    REASON_TIMEOUT,
    REASON_STALL,
    REASON_NETWORK,
    REASON_NODE_FAIL,
    REASON_PREEMPTED,
    REASON_CANCELLED,
    REASON_ERROR,
    REASON_UNKNOWN,
    REASON_COUNT
};

/* Is its run wasted? One that was cancelled or preempted was ended on purpose. */
bool reason_is_failure(enum reason reason);
/* Does --retry cure it by default? */
bool reason_is_curable(enum reason reason);

/* Of that many jobs for each reason: the commonest but for OK, or OK if there is no other. */
enum reason reason_commonest(const size_t counts[REASON_COUNT]);

extern const char *const reason_names[REASON_COUNT];

/* Follows "Job 4242": "ran out of memory". */
extern const char *const reason_phrases[REASON_COUNT];

/* A hint says more than its reason does: one row each. */
enum hint {
    HINT_NONE,
    HINT_REFUSED_ALLOCATION,
    HINT_SHARED_MEMORY,
    HINT_HEAP_LIMIT,
    HINT_NODE_MEMORY,
    HINT_CPU_BOUND,
    HINT_TOO_FEW_CPUS,
    HINT_IO_WAIT,
    HINT_MEMORY_PRESSURE,
    HINT_IDLE,
    HINT_GPU_MEMORY,
    HINT_DISK_FULL,
    HINT_RESERVED_MEMORY,
    HINT_PROCESS_LIMIT,
    HINT_OPEN_FILES,
    HINT_FILE_SIZE,
    HINT_LAUNCH,
    HINT_MISSING_LIBRARY,
    HINT_LICENSE,
    HINT_ILLEGAL_INSTRUCTION,
    HINT_CONNECTION_REFUSED,
    HINT_HIDDEN_FAILURE,
    HINT_WARNED,
    HINT_RESUMED,
    HINT_SELF_REQUEUED,
    HINT_GPU_FAULT,
    HINT_COLLECTIVE_TIMEOUT,
    HINT_IDLE_GPU,
    HINT_MISSING_RESULT,
    HINT_LEFTOVERS,
    HINT_OFFLINE,
    HINT_NOT_RESTORED,
    HINT_COUNT
};

/* NOLINTNEXTLINE(clang-analyzer-optin.performance.Padding): in the order that a row reads best */
struct hint_spec {
    const char *name;
    const char *phrase; /* the same in words */
    enum reason reason; /* that it comes with, unless its rule knows better */
    const char *advice; /* unless the program's signature has its own; may be NULL */
    const char *retry;  /* the changes that --retry makes by default; NULL for the reason's */
    bool repeats;       /* the same job is known to fail in the same way again */
    bool retries_once;  /* by default, not after two such attempts in a row */
};

extern const struct hint_spec hints[HINT_COUNT];

/* HINT_NONE if no hint has that name. */
enum hint hint_find(const char *name);
