/* Checks a retry's files against the expectations of rules/files/leftovers.h, as its owner. */
#pragma once

#include "agent/job.h"

/* Sets the report's sign, if there is one. seen has the files that this attempt wrote. */
void expectations_check(struct job *job, GTree *seen, int64_t timeout_ms);
