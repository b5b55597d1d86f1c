/* What somebody may see of another user's attempt. Pure. */
#pragma once

#include <jansson.h>

enum audience {
    AUDIENCE_ANYONE, /* where the history is open */
    AUDIENCE_ADMINS, /* who also see the quoted lines */
    AUDIENCE_OWNER   /* and root, who also see paths and command lines */
};

/* For a row with a report and perhaps a verdict. The verdict's sentences are made anew from the
 * rest. */
void privacy_filter_attempt(json_t *row, enum audience audience);

void privacy_filter_brief(json_t *row, enum audience audience);
