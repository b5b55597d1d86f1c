/* Questions and sentences about a report that several of diagnose()'s rules share. Pure. */
#pragma once

#include "common/records/evidence.h"
#include "rules/output/signatures.h"
#include "rules/verdict/verdict.h"

bool has_failed(const struct evidence *evidence);

/* The kind of the output's telling line, if little was printed after it; else OUTPUT_IGNORE. */
enum output_kind last_words(const struct evidence *evidence);

/* Is its guard an rlimit, which also counts memory that is reserved and never touched? */
bool has_rlimit(const struct evidence *evidence);

/* Its peak as OverMemoryKill counts it, which may include mapped files; 0 without that setting. */
int64_t polled_peak_kb(const struct evidence *evidence);

/* Has it failed with nothing to show why, under a guard whose refusals nobody could see? */
bool may_be_the_guard(const struct evidence *evidence);

/* Was it stopped while its output kept repeating that it had no connection? */
bool waited_for_network(const struct evidence *evidence);

/* "line 3: ...", for a shell's line that begins with the path of Slurm's copy of the script. */
const char *without_spool_path(const char *line);

/* "--stall-limit", or "the site's stall limit" for a job that did not give it. */
const char *stall_limit_name(const struct evidence *evidence);

void cite_exit(const struct evidence *evidence, struct verdict *verdict);
void cite_output(const struct evidence *evidence, struct verdict *verdict);
/* Of a program that died in a job that exited 0. */
void cite_death(const struct job_output *output, struct verdict *verdict);
/* The winning block, or the tail if none is clearly the cause; and an earlier error of setup. */
void cite_cause(const struct evidence *evidence, struct verdict *verdict);
void cite_peak(const struct evidence *evidence, struct verdict *verdict);

/* Adds a sentence to the advice. It may be NULL. */
void advise(struct verdict *verdict, const char *sentence);

/* These return true, so that a rule can end with them. */
bool conclude(struct verdict *verdict, enum reason reason, bool certain);
/* The reason is the hint's. So is the advice, unless some has been given. */
bool conclude_with_hint(struct verdict *verdict, enum hint hint, bool certain);

/* The one line that cite_cause() leads with, or the last of the output; "" if there is none. */
const char *cause_line(const struct job_output *output);
