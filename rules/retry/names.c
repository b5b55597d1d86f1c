#include "rules/retry/names.h"

#include "common/spelling.h"
#include "common/text.h"
#include "rules/retry/features.h"
#include "rules/retry/gres.h"

#include <string.h>
#include <strings.h>

struct search {
    struct spelling spelling;
    bool has_any;
    bool is_found;
};

static void offer(struct search *search, const char *name, bool is_it)
{
    spelling_offer(&search->spelling, name);
    search->has_any = true;
    search->is_found |= is_it;
}

static bool conclude(const struct search *search, const char *noun, const char *wanted,
                     struct error *error)
{
    const char *closest = search->spelling.closest;
    return !*wanted || !search->has_any || search->is_found ||
           FAIL(error, "this cluster has no %s %s%s%s", noun, wanted,
                *closest ? ". You probably mean " : "", closest);
}

bool change_names_exist(const struct change *change, const struct cluster *cluster,
                        struct error *error)
{
    struct search partition = {{change->partition}};
    struct search qos = {{change->qos}};
    struct search constraint = {{change->constraint}, cluster->node_count > 0};
    struct search gres = constraint;
    char wanted_gres[PLACE_NAME_SIZE + 8] = "";
    char listed[PLACE_NAME_SIZE + 2] = "";
    TEXT_APPEND(wanted_gres, "gres/%s", change->gres);
    TEXT_APPEND(listed, ",%s,", change->partition);
    for (size_t i = 0; i < cluster->partition_count; i++) {
        char name[sizeof listed] = "";
        TEXT_APPEND(name, ",%s,", cluster->partitions[i].name);
        offer(&partition, cluster->partitions[i].name, strstr(listed, name));
    }
    for (size_t i = 0; i < cluster->holder_count; i++)
        if (cluster->holders[i].is_qos)
            offer(&qos, cluster->holders[i].name,
                  strcasecmp(cluster->holders[i].name, change->qos) == 0);
    for (const struct node *node = cluster->nodes; node < cluster->nodes + cluster->node_count;
         node++) {
        constraint.is_found |=
            node->has_long_lists || features_satisfy(node->features, change->constraint);
        /* The count may be for the whole job, so one on a node is enough. */
        gres.is_found |= node->has_long_lists || gres_satisfy(node->gres, wanted_gres, INT32_MAX);
    }
    return conclude(&partition, "partition", change->partition, error) &&
           conclude(&qos, "QOS", change->qos, error) &&
           conclude(&constraint, "node with the constraint", change->constraint, error) &&
           conclude(&gres, "node with the GRES", change->gres, error);
}
