/* Whether an array's waiting tasks should get what a failed one is getting. Pure. */
#pragma once

#include "common/records/report.h"
#include "rules/verdict/verdict.h"

/* rows are the array's latest attempts, in any order, and may hold one twice. */
bool siblings_need_more(const struct report *failed, enum reason reason, const json_t *rows);
