#include "daemon/slurm/call.h"

#include <errno.h>

#define CONTROLLER_DEADLINE_MS (5 * SECOND_MS)

static isolated_work pending_work;

static bool set_up_and_work(void *data, struct error *error)
{
    slurm_init(NULL);
    return pending_work(data, error);
}

bool call_slurm(const struct errand *owner, isolated_work work, void *data, size_t size,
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

int position_in_hostlist(const char *host, const char *list)
{
    /* hostlist_t is a pointer in some releases, and a struct in others. */
    void *hosts = *list ? slurm_hostlist_create(list) : NULL;
    if (!hosts)
        return -1;
    int position = slurm_hostlist_find(hosts, host);
    slurm_hostlist_destroy(hosts);
    return position;
}
