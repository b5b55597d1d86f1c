/* Completes a node's report with what the controller knows. Pure. */
#pragma once

#include "daemon/slurm/controller.h"

void merge_controller_facts(struct report *report, const struct job_facts *facts);
