/* Questions and sentences about a report that several of diagnose()'s rules share. Pure. */
#pragma once

#include "common/records/report.h"
#include "rules/verdict/signatures.h"
#include "rules/verdict/verdict.h"

bool state_is(const struct report *report, const char *slurm_state);
bool has_failed(const struct report *report);

/* The kind of the output's telling line, if little was printed after it; else OUTPUT_IGNORE. */
enum output_kind last_words(const struct report *report);

void cite_exit(const struct report *report, struct verdict *verdict);
void cite_output(const struct report *report, struct verdict *verdict);
void cite_peak(const struct report *report, struct verdict *verdict);

/* Returns true, so that a rule can end with it. hint may be NULL. */
bool conclude(struct verdict *verdict, enum reason reason, bool certain, const char *hint);
