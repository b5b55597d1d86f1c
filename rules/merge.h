/* Joins what a job's other nodes saw, and what the hub found, to its one report. Pure. */
#pragma once

#include "common/records/report.h"

/* Are the two about the same attempt? */
bool merge_belongs(const struct report *whole, const struct report *fragment);

/* The first cause wins. The result is the same in any order, and when a fragment comes twice. */
void merge(struct report *whole, const struct report *fragment);
