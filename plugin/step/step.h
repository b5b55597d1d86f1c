/* A step's life in slurmstepd, in the order of Slurm's callbacks. None of these can fail. */
#pragma once

#include <slurm/spank.h>

void step_prepare(spank_t spank, int argc, char **argv);

void step_task_forked(spank_t spank); /* in the task, as root */
void step_adopt_task(spank_t spank);  /* in slurmstepd, while the task is held */
void step_start_task(spank_t spank);  /* in the task, as the user */
void step_task_ended(spank_t spank);

void step_finish(spank_t spank);
