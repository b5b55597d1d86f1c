/* From evidence to verdict. Pure, and defined for every report. */
#pragma once

#include "common/records/evidence.h"
#include "rules/verdict/verdict.h"

void diagnose(const struct evidence *evidence, struct verdict *verdict);
