/* A plugin whose epilog does nothing: what Slurm itself charges for having one. */
#include <slurm/spank.h>

SPANK_PLUGIN(empty, 1)

int slurm_spank_job_epilog(spank_t spank, int argc, char **argv)
{
    (void)spank;
    (void)argc;
    (void)argv;
    return ESPANK_SUCCESS;
}
