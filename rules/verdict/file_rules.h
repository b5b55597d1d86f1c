/* diagnose()'s rules about a job's files: --yields, and what one attempt leaves to the next. */
#pragma once

#include "common/records/evidence.h"
#include "rules/verdict/verdict.h"

bool lacks_its_result(const struct evidence *evidence, struct verdict *verdict);
bool failed_on_leftover(const struct evidence *evidence, struct verdict *verdict);
bool succeeded_on_leftover(const struct evidence *evidence, struct verdict *verdict);

/* Says what was set aside, and what could not be. */
void add_files_to_verdict(const struct evidence *evidence, struct verdict *verdict);
