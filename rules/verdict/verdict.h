/* What we conclude about an attempt. It is stored with the report, so history never changes. */
#pragma once

#include "common/options/guard.h"
#include "common/reasons.h"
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

#define EVIDENCE_MAX 14
#define QUOTED_MAX 5
#define SENTENCE_SIZE 400

struct verdict {
    enum reason reason;
    bool certain; /* the kernel or Slurm said so */
    enum hint hint;
    char evidence[EVIDENCE_MAX][SENTENCE_SIZE]; /* sentences; "" ends the list */
    char quoted[QUOTED_MAX][SENTENCE_SIZE];     /* the job's own lines that those cite */
    char advice[SENTENCE_SIZE];
    struct ask ask;
};

/* Adds a sentence of evidence. */
void verdict_cite(struct verdict *verdict, const char *format, ...) PRINTF_LIKE(2);

/* Cites a line of the job's as "LEAD: LINE", unless it is empty, is there already, or is too many.
 */
void verdict_quote(struct verdict *verdict, const char *lead, const char *line);

/* Would --retry try it again by default? */
bool verdict_is_curable(const struct verdict *verdict);

/* Follows "Job 4242". */
const char *verdict_phrase(const struct verdict *verdict);
const char *verdict_confidence(const struct verdict *verdict);

/* The caller owns the results. */
json_t *verdict_evidence_json(const struct verdict *verdict);
json_t *verdict_quoted_json(const struct verdict *verdict);
json_t *verdict_to_json(const struct verdict *verdict);

/* What it does not recognise reads as UNKNOWN, or as empty. */
void verdict_from_json(const json_t *object, struct verdict *verdict);
