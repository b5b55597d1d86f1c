/* The ten reasons that an attempt can end for. */
#pragma once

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

extern const char *const reason_names[REASON_COUNT];

/* Follows "Job 4242": "ran out of memory". */
extern const char *const reason_phrases[REASON_COUNT];
