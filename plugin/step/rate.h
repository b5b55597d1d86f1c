/* --start-rate on the node: what to ask of the hub, and what to do with its answer. */
#pragma once

#include "common/agent_request.h"
#include "plugin/precedence.h"

/* Adds the booking of a start to the question, if the step has a rate. */
void rate_ask(const struct request *request, const char *partition, struct question *question);

/*
 * Returns the steady time of the step's turn, or UNSET if it has none. Either way the step's jitter
 * becomes the window to fall back on.
 */
int64_t rate_take_answer(const struct question *question, const struct agent_answer *answer,
                         struct request *request);
