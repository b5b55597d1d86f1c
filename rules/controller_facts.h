/* Completes a node's report with what the controller knows. Pure. */
#pragma once

#include "slurm/controller.h"

void merge_controller_facts(struct report *report, const struct job_facts *facts);

/* For an attempt that Slurm has ended or requeued because that node died. */
void merge_node_failure(struct report *report, const struct job_facts *facts, const char *node);
