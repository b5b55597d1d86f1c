/*
 * What somebody may see of another user's attempt. Each field's table row has its audience. Pure.
 */
#pragma once

#include "common/fields.h"

/*
 * For a row with a report and perhaps a verdict, whose sentences are made anew from what is left.
 */
void privacy_filter_attempt(json_t *row, enum audience viewer);

void privacy_filter_brief(json_t *row, enum audience viewer);
