#include "slurm/hostlist.h"

#include <slurm/slurm.h>
#include <stdlib.h>
#include <string.h>

/* hostlist_t is a pointer in some releases, and a struct in others. */
static void *parse(const char *list)
{
    /* A list that was cut short has an open bracket, on which libslurm leaks. */
    const char *open = list ? strrchr(list, '[') : NULL;
    return list && *list && (!open || strchr(open, ']')) ? slurm_hostlist_create(list) : NULL;
}

int position_in_hostlist(const char *host, const char *list)
{
    void *hosts = parse(list);
    if (!hosts)
        return -1;
    int position = slurm_hostlist_find(hosts, host);
    slurm_hostlist_destroy(hosts);
    return position;
}

bool hostlist_shorten(const char *list, char *text, size_t size)
{
    void *hosts = parse(list);
    if (!hosts)
        return false;
    slurm_hostlist_uniq(hosts);
    bool fits = slurm_hostlist_ranged_string(hosts, size, text) >= 0;
    slurm_hostlist_destroy(hosts);
    return fits;
}

int hostlist_count(const char *list)
{
    void *hosts = parse(list);
    if (!hosts)
        return 0;
    int count = slurm_hostlist_count(hosts);
    slurm_hostlist_destroy(hosts);
    return count;
}

void hostlist_visit(const char *list, void (*visit)(const char *host, void *context), void *context)
{
    void *hosts = parse(list);
    if (!hosts)
        return;
    for (char *host; (host = slurm_hostlist_shift(hosts)); free(host))
        visit(host, context);
    slurm_hostlist_destroy(hosts);
}

struct overlap {
    const char *other;
    bool is_found;
};

static void look_for_host(const char *host, void *context)
{
    struct overlap *overlap = context;
    overlap->is_found = overlap->is_found || position_in_hostlist(host, overlap->other) >= 0;
}

bool hostlists_overlap(const char *list, const char *other)
{
    struct overlap overlap = {other, strcmp(other, "ALL") == 0};
    hostlist_visit(list, look_for_host, &overlap);
    return overlap.is_found;
}
