/* Reads who is waiting for nodes: the pending jobs that could start, and the reservations. */
#pragma once

#include "slurm/rows.h"

/* Rows of struct claim, a few seconds old at most. All of a node's agents share them. */
bool claims_read(struct rows *claims, struct error *error);
