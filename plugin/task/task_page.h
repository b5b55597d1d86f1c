/* The plugin's side of struct task_page. */
#pragma once

#include "common/step_plan.h"

#include <slurm/spank.h>

/* Before the tasks are forked. Sets a descriptor for the agent. NULL if there is no memory for it.
 */
struct task_page *task_page_create(spank_t spank, bool is_batch, int *fd);

/* In the batch script's task. */
void task_page_fill(spank_t spank, struct task_page *page);
void task_page_find_outputs(struct task_page *page);
