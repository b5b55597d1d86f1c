#include "rules/retry/change.h"

#include "common/text.h"
#include "rules/retry/gres.h"

#include <string.h>

bool has_moved(const struct job_request *request, const struct next_attempt *next)
{
    const struct place *before = &request->place;
    const struct place *after = &next->place;
    return gres_is_changed(&next->gres) || strcmp(before->partition, after->partition) != 0 ||
           strcmp(before->qos, after->qos) != 0 ||
           strcmp(before->constraint, after->constraint) != 0;
}

bool is_changed(const struct job_request *before, const struct next_attempt *next)
{
    for (enum resource resource = 0; resource < RESOURCE_COUNT; resource++)
        if (next->amounts[resource] > request_amount(before, resource))
            return true;
    /* A retry does not depend on keeping off suspect nodes. */
    struct next_attempt needed = *next;
    allow_suspects(&needed);
    return next->time_min_s > 0 || has_moved(before, next) ||
           strcmp(before->place.excluded, needed.place.excluded) != 0;
}

#define TAKE_IF_WANTED(member)                                                         \
    TEXT_COPY(granted.place.member, strcmp(before->place.member, wanted->place.member) \
                                        ? now->place.member                            \
                                        : before->place.member)

struct next_attempt change_as_granted(const struct job_request *before,
                                      const struct next_attempt *wanted,
                                      const struct job_request *now)
{
    struct next_attempt granted = *wanted;
    for (enum resource resource = 0; resource < RESOURCE_COUNT; resource++)
        if (wanted->amounts[resource] > request_amount(before, resource))
            granted.amounts[resource] = request_amount(now, resource);
    /* The controller gives a waiting job's memory only as it was asked for. */
    if (wanted->mem_per_cpu_mb > 0 && now->mem_per_cpu_mb > 0) {
        int64_t cpus = wanted->amounts[RESOURCE_MEM] / wanted->mem_per_cpu_mb *
                       granted.amounts[RESOURCE_CPUS] / max64(1, wanted->amounts[RESOURCE_CPUS]);
        granted.mem_per_cpu_mb = now->mem_per_cpu_mb;
        granted.amounts[RESOURCE_MEM] = now->mem_per_cpu_mb * cpus;
    }
    if (before->mem_per_gpu_mb > 0 && now->mem_per_gpu_mb > 0)
        granted.amounts[RESOURCE_MEM] =
            min64(MAX_SIZE_MB / max64(1, before->mem_mb / before->mem_per_gpu_mb),
                  now->mem_per_gpu_mb) *
            max64(1, before->mem_mb / before->mem_per_gpu_mb);
    for (size_t scope = 0; scope < GRES_SCOPE_COUNT; scope++)
        if (wanted->gres.lists[scope][0])
            TEXT_COPY(granted.gres.lists[scope],
                      strcmp(before->gres.lists[scope], now->gres.lists[scope])
                          ? now->gres.lists[scope]
                          : "");
    if (wanted->time_min_s > 0)
        granted.time_min_s = now->time_min_s > before->time_min_s ? now->time_min_s : 0;
    TAKE_IF_WANTED(partition);
    TAKE_IF_WANTED(qos);
    TAKE_IF_WANTED(constraint);
    TAKE_IF_WANTED(excluded);
    if (strcmp(granted.place.excluded, before->place.excluded) == 0)
        granted.avoids_node = granted.avoids_kind = granted.avoids_suspects = 0;
    return granted;
}

void describe_change(const struct evidence *before, const struct next_attempt *next, char *text,
                     size_t size)
{
    const struct place *place = &before->request->place;
    char parts[1024] = "";
    if (next->resumes == 1 || next->restores == 1)
        TEXT_APPEND(parts, ", %s", next->restores == 1 ? "from its snapshot" : "resumed");
    for (enum resource resource = 0; resource < RESOURCE_COUNT; resource++) {
        const struct resource_spec *spec = &resources[resource];
        int64_t had = request_amount(before->request, resource);
        if (next->amounts[resource] > had)
            TEXT_APPEND(parts, ", %s %s -> %s", spec->noun, spec->format(had).text,
                        spec->format(next->amounts[resource]).text);
    }
    if (next->time_min_s > 0)
        TEXT_APPEND(parts, ", --time-min %s -> %s", format_clock(before->request->time_min_s).text,
                    format_clock(next->time_min_s).text);
    const struct {
        const char *noun, *before, *after;
    } moves[] = {
        {"partition", place->partition, next->place.partition},
        {"QOS", place->qos, next->place.qos},
        {"constraint", place->constraint, next->place.constraint},
    };
    for (size_t i = 0; i < ARRAY_LENGTH(moves); i++)
        if (strcmp(moves[i].before, moves[i].after) != 0)
            TEXT_APPEND(parts, ", %s %s", moves[i].noun, moves[i].after);
    for (enum gres_scope scope = 0; scope < GRES_SCOPE_COUNT; scope++)
        if (next->gres.lists[scope][0])
            TEXT_APPEND(parts, ", %s", gres_option(scope, next->gres.lists[scope]).text);
    if (next->watches == 1)
        TEXT_APPEND(parts, ", guard watch");
    if (next->avoids_kind == 1)
        TEXT_APPEND(parts, ", on another kind of node than %s", blamed_node(before));
    else if (next->avoids_node == 1)
        TEXT_APPEND(parts, ", not on %s", blamed_node(before));
    else if (next->avoids_suspects == 1)
        TEXT_APPEND(parts, ", not on suspect nodes");
    else if (strcmp(place->excluded, next->place.excluded) != 0)
        TEXT_APPEND(parts, ", allowed again on %s", place->excluded);
    text_copy(text, size, parts[0] ? parts + 2 : "the same again");
    if (next->hurried_by[0])
        text_append(text, size, ", with a shorter delay to fit its %s", next->hurried_by);
}
