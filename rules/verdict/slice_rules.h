/* diagnose()'s rules for jobs that are warned of their time limit, or that save checkpoints. Pure.
 */
#pragma once

#include "rules/verdict/evidence.h"

bool requeued_itself(const struct evidence *evidence, struct verdict *verdict);
bool ended_on_warning(const struct evidence *evidence, struct verdict *verdict);

/* After any rule: says what became of the checkpoint, and marks a slice that was resumed. */
void add_slice_to_verdict(const struct evidence *evidence, struct verdict *verdict);
