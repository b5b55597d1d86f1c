/* A job's output files, touched only as its owner and under a deadline: the file system may hang.
 */
#pragma once

#include "common/agent_request.h"
#include "common/records/report.h"
#include "rules/verdict/signatures.h"
#include "rules/verdict/verdict.h"

/* Looks for a known failure in the end of what this attempt wrote. */
bool output_scan(const struct agent_request *agent_request, const struct signature *site_signatures,
                 struct report *report, struct error *error);

/* Ends the job's stderr with what happened and what to ask for, if the verdict calls for it. */
bool output_explain(const struct agent_request *agent_request, const struct report *report,
                    const struct verdict *verdict, struct error *error);
