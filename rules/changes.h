/* "It worked last week": what differs between a failure and the job's last success. Pure. */
#pragma once

#include "common/records/report.h"
#include "rules/verdict/verdict.h"

struct past {
    struct report success;
    char edited_files[CHANGE_SIZE / 2]; /* of those that its script names, since that success */
    int64_t failures_here; /* before this one; 0 if it has failed on another node too */
};

/* Sets the report's changes. */
void changes_find(const struct past *past, const struct verdict *verdict, struct report *report);
