/* The records that say what happened in an attempt: all that a diagnosis may look at. */
#pragma once

#include "common/records/action.h"
#include "common/records/checkpoint.h"
#include "common/records/files.h"
#include "common/records/outcome.h"
#include "common/records/output.h"
#include "common/records/request.h"
#include "common/records/submission.h"
#include "common/records/usage.h"

struct evidence {
    const struct job_identity *job;
    const struct job_request *request;
    const struct job_usage *usage;
    const struct outcome *outcome;
    const struct job_output *output;
    const struct submission *submission;
    const struct checkpoint *checkpoint;
    const struct action *action; /* only for whether the attempt was resumed */
    const struct file_changes *files;
};

/* The node where it went wrong, as far as is known. */
static inline const char *blamed_node(const struct evidence *evidence)
{
    if (evidence->outcome->failed_node[0])
        return evidence->outcome->failed_node;
    if (evidence->usage->cause_node[0])
        return evidence->usage->cause_node;
    return evidence->usage->gpu.fault_node[0] ? evidence->usage->gpu.fault_node
                                              : evidence->job->node;
}
