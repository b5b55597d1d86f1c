#include "rules/retry/avoid.h"

#include "common/text.h"
#include "rules/retry/decide.h"
#include "rules/retry/job_limits.h"

#include <string.h>

static int64_t count_able_nodes(const struct cluster *cluster, const struct evidence *attempt,
                                const struct next_attempt *next)
{
    struct limits limits;
    struct error checked_before;
    int64_t mem_mb = next->amounts[RESOURCE_MEM];
    int64_t cpus = next_node_cpus(attempt->request, next);
    job_limits(cluster, attempt, next, &limits, &checked_before);
    return limits_count_nodes(&limits, mem_mb, cpus, true) + (limits.own_node_cpus > 0 &&
                                                              limits.own_node_cpus >= cpus &&
                                                              limits.own_node_mb >= mem_mb);
}

void avoid_suspects(const struct cluster *cluster, const struct evidence *attempt,
                    const char *suspects, struct next_attempt *next)
{
    /* The nodes of a reservation are not known here. */
    if (attempt->request->required_nodes[0] || attempt->request->reservation[0])
        return;
    size_t length = strlen(next->place.excluded);
    int64_t able = count_able_nodes(cluster, attempt, next);
    for (const struct node *node = cluster->nodes; node < cluster->nodes + cluster->node_count;
         node++) {
        struct next_attempt without = *next;
        char *excluded = without.place.excluded;
        if (cluster->position_in_hostlist(node->name, suspects) < 0 ||
            strlen(excluded) + strlen(node->name) + 2 > sizeof without.place.excluded)
            continue;
        TEXT_APPEND(without.place.excluded, "%s%s", *excluded ? "," : "", node->name);
        int64_t left = count_able_nodes(cluster, attempt, &without);
        if (left == able || left < max64(1, attempt->request->node_count))
            continue;
        able = left;
        *next = without;
        next->avoids_suspects = 1;
        next->suspects_offset = (int64_t)length;
    }
}

void suspects_from_answer(const json_t *answer, char *list, size_t size)
{
    const json_t *rows = json_object_get(answer, "nodes");
    list[0] = '\0';
    for (size_t i = 0; i < json_array_size(rows); i++) {
        const char *name = json_string_value(json_object_get(json_array_get(rows, i), "node"));
        if (json_is_true(json_object_get(json_array_get(rows, i), "suspect")) && name &&
            strlen(list) + strlen(name) + 2 <= size)
            text_append(list, size, "%s%s", *list ? "," : "", name);
    }
}

/* Slurm does not know a node's model of CPU, so go by what the site has said of it. */
static bool is_same_kind(const struct node *a, const struct node *b)
{
    return strcmp(a->features, b->features) == 0 && a->cpus == b->cpus;
}

bool exclude_own_kind(const struct cluster *cluster, const char *own_name,
                      struct next_attempt *next, struct error *why_not)
{
    const struct node *own = NULL;
    for (size_t i = 0; i < cluster->node_count; i++)
        if (strcmp(cluster->nodes[i].name, own_name) == 0)
            own = &cluster->nodes[i];
    AUTO_FREE char *list = NULL;
    size_t size = 0;
    FILE *stream = own ? open_memstream(&list, &size) : NULL;
    if (!stream)
        return FAIL(why_not, "the kind of its node is not known");
    fputs(next->place.excluded, stream);
    for (size_t i = 0; i < cluster->node_count; i++)
        if (is_same_kind(own, &cluster->nodes[i]))
            fprintf(stream, "%s%s", ftell(stream) > 0 ? "," : "", cluster->nodes[i].name);
    fclose(stream);
    next->avoids_kind = 1;
    return cluster->shorten_hostlist(list, next->place.excluded, sizeof next->place.excluded) ||
           FAIL(why_not, "there are too many nodes like %s to list. Give it a --constraint",
                own_name);
}
