/* Has retryd-restore run in place of a script that has a snapshot. See common/restore.h. */
#pragma once

#include "common/step_plan.h"

#include <slurm/spank.h>

/* In the task, while it is still root's. */
void restore_start_init(const struct owner *owner, const struct task_page *page);

/* In the task, as its owner. It exits if it fails: the script must not run on what is left. */
void restore_replace_script(spank_t spank, int page_fd, const char *folder);

/* Has this release of Slurm the call for it? */
bool restore_is_possible(void);
