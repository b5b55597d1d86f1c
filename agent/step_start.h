/* What a step needs to know as it starts: how its earlier attempts went, and when its turn is. */
#pragma once

#include "agent/job.h"

void step_start(struct job *job);
