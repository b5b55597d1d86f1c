/*
 * Slurm's entry points, dispatched by context. On a node every one of them returns success: a
 * failure there would fail the job or drain the node.
 */
#include "common/stamp.h"
#include "plugin/agent.h"
#include "plugin/hook.h"
#include "plugin/request.h"
#include "plugin/step/step.h"
#include "plugin/stepd_conf.h"
#include "plugin/submit/client.h"

#include <slurm/slurm_version.h>

SPANK_PLUGIN(retryd, 1)

__attribute__((used)) static const struct stamp stamp = {STAMP_TEXT, SLURM_VERSION_NUMBER};

int slurm_spank_init(spank_t spank, int argc, char **argv)
{
    switch (spank_context()) {
    case S_CTX_ALLOCATOR:
    case S_CTX_LOCAL:
        client_init(spank, argc, argv);
        break;
    case S_CTX_REMOTE:
        request_register(spank, NULL);
        break;
    case S_CTX_SLURMD:
        agent_start_slurmd(argc, argv);
        break;
    default:
        break;
    }
    return ESPANK_SUCCESS;
}

int slurm_spank_init_post_opt(spank_t spank, int argc, char **argv)
{
    if (spank_remote(spank)) {
        hook_begin_in_step();
        step_prepare(spank, argc, argv);
    } else {
        client_send_options(spank, argc, argv);
    }
    return ESPANK_SUCCESS;
}

#define CALLBACK(name, handler)                    \
    int name(spank_t spank, int argc, char **argv) \
    {                                              \
        (void)argc;                                \
        (void)argv;                                \
        hook_begin_in_step();                      \
        handler(spank);                            \
        return ESPANK_SUCCESS;                     \
    }

CALLBACK(slurm_spank_task_init_privileged, step_task_forked)
CALLBACK(slurm_spank_task_post_fork, step_adopt_task)
CALLBACK(slurm_spank_task_init, step_start_task)
CALLBACK(slurm_spank_task_exit, step_task_ended)
CALLBACK(slurm_spank_exit, step_finish)

int slurm_spank_job_epilog(spank_t spank, int argc, char **argv)
{
    agent_tell_epilog(spank, argc, argv);
    return ESPANK_SUCCESS;
}
