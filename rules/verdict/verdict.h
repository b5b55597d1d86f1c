/* What we conclude about an attempt. It is stored with the report, so history never changes. */
#pragma once

#include "common/fields.h"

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

/* Introduces a verdict's ask, which ends the line so that it can be pasted. */
#define ADVICE_ASK "Next time ask for "

#define EVIDENCE_MAX 6
#define SENTENCE_SIZE 400

struct verdict {
    enum reason reason;
    bool certain; /* the kernel or Slurm said so */
    char hint[24];
    char evidence[EVIDENCE_MAX][SENTENCE_SIZE]; /* sentences; "" ends the list */
    char advice[SENTENCE_SIZE];
    char ask[128];     /* sbatch options for the next submission */
    int64_t wanted_mb; /* the memory in them, or 0. It is not part of the JSON */
};

/* Adds a sentence of evidence. */
void verdict_cite(struct verdict *verdict, const char *format, ...) PRINTF_LIKE(2);

const char *verdict_confidence(const struct verdict *verdict);

/* The caller owns the results. */
json_t *verdict_evidence_json(const struct verdict *verdict);
json_t *verdict_to_json(const struct verdict *verdict);

/* What it does not recognise reads as UNKNOWN, or as empty. */
void verdict_from_json(const json_t *object, struct verdict *verdict);
