#include "slurm/call.h"

#include <errno.h>

#define CONTROLLER_DEADLINE_MS (5 * SECOND_MS)

static isolated_work pending_work;

static bool set_up_and_work(void *data, struct error *error)
{
    slurm_init(NULL);
    return pending_work(data, error);
}

bool call_slurm(const struct agent_request *owner, isolated_work work, void *data, size_t size,
                struct error *error)
{
    pending_work = work;
    return isolate((struct isolation){"Slurm", CONTROLLER_DEADLINE_MS, owner}, set_up_and_work,
                   data, size, error);
}

bool fail_with_slurm_error(struct error *error)
{
    return FAIL(error, "Slurm says: %s", slurm_strerror(errno));
}
