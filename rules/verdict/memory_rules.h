/* diagnose()'s rules about memory. Each returns true if it has given the verdict. */
#pragma once

#include "rules/verdict/evidence.h"

bool killed_by_kernel(const struct evidence *evidence, struct verdict *verdict);
bool killed_by_polling(const struct evidence *evidence, struct verdict *verdict);
bool killed_on_other_node(const struct evidence *evidence, struct verdict *verdict);
bool cancelled_after_refusal(const struct evidence *evidence, struct verdict *verdict);
bool failed_on_refusal(const struct evidence *evidence, struct verdict *verdict);
bool may_have_met_reserve(const struct evidence *evidence, struct verdict *verdict);
bool filled_own_heap(const struct evidence *evidence, struct verdict *verdict);
bool succeeded_despite_refusal(const struct evidence *evidence, struct verdict *verdict);

/* Not a rule. If so, Slurm's notice about memory in the job's output says why it was cancelled. */
bool may_be_cancelled_for_memory(const struct evidence *evidence);

/* Has a script that is not to outlive a death by the guard's refusal gone on to its end or its
 * limit? */
bool may_hide_refusal(const struct evidence *evidence);

/* And was there such a death? */
bool refusal_was_hidden(const struct evidence *evidence);
