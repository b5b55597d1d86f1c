/* slurmstepd's own copy of Slurm's settings. Weak, so that we load wherever it is not exported. */
#pragma once

#include <slurm/slurm.h>

extern slurm_conf_t slurm_conf __attribute__((weak));
