/* The lines that `retryd report` opens with: what would save the most, and how. */
#pragma once

#include <jansson.h>

void savings_print(const json_t *summary);
