/* What is to become of each file of a failed attempt, before the next. Pure. */
#pragma once

#include "rules/files/touched.h"

/*
 * Sets each file's fate. Finished files stay, unless they could have the rerun skip an append that
 * is undone; or, if it must be sure to give a clean run's results, mislead it in any way. saw_all
 * says that no open or close has been missed.
 */
void fates_decide(GTree *files, bool must_be_sure, bool saw_all);

/* Will a rerun give a clean run's results? With keeps_files, no step is taken first. */
bool fates_are_sure(GTree *files, bool keeps_files);

/* For a job that is not to run again: what is unsure, or still to be undone, is left. */
void fates_give_up(GTree *files, bool is_undone);
