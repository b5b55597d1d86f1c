/* From evidence to verdict. Pure, and defined for every report. */
#pragma once

#include "common/records/report.h"
#include "rules/verdict/verdict.h"

void diagnose(const struct report *report, struct verdict *verdict);
