/* Runs retryd-agent on an errand, under a deadline. What it says goes to slurmd's log. */
#pragma once

#include "common/errand.h"

void agent_run(const struct errand *errand);
