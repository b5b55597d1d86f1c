/* What a step needs to know as it starts: how its earlier attempts went, and when its turn is. */
#pragma once

#include "daemon/agent/job.h"

void brief(struct job *job);
