#include "rules/sizing/auto_size.h"

#include "common/text.h"
#include "rules/retry/job_limits.h"

#include <inttypes.h>
#include <string.h>
#include <strings.h>

/* The job as it is about to be submitted, as far as can be told. */
static void imagine(const struct size_request *request, const struct cluster *cluster,
                    struct report *job)
{
    struct place *place = &job->request.place;
    if (request->place.qos[0])
        TEXT_COPY(place->qos, request->place.qos);
    TEXT_COPY(place->constraint, request->place.constraint);
    TEXT_COPY(place->excluded, request->place.excluded);
    TEXT_COPY(place->partition, request->place.partition);
    job->request.required_nodes[0] = '\0';
    for (size_t i = 0; i < cluster->partition_count && !place->partition[0]; i++)
        if (cluster->partitions[i].is_default)
            TEXT_COPY(place->partition, cluster->partitions[i].name);
    if (!request->account[0] || strcasecmp(request->account, job->request.account) == 0)
        return;
    /* The user's own association is made after its account's, and so has the higher id. */
    job->request.association_id = UNSET;
    for (size_t i = 0; i < cluster->holder_count; i++)
        if (!cluster->holders[i].is_qos &&
            strcasecmp(cluster->holders[i].name, request->account) == 0)
            job->request.association_id =
                max64(job->request.association_id, cluster->holders[i].id);
}

static void lower_for_partition(const struct cluster *cluster, const struct report *job,
                                const char *partition, struct ceiling *ceilings)
{
    struct limits limits;
    struct error is_slurms_to_say;
    struct next_attempt next = next_attempt_unchanged(&job->request);
    int64_t largest_mb = 0;
    TEXT_COPY(next.place.partition, partition);
    job_limits(cluster, EVIDENCE_OF(job), &next, &limits, &is_slurms_to_say);
    for (enum resource resource = 0; resource < RESOURCE_COUNT; resource++)
        ceiling_lower(&ceilings[resource], limits.ceilings[resource].amount, "%s",
                      limits.ceilings[resource].source);
    for (size_t i = 0; i < limits.kind_count; i++)
        largest_mb = max64(largest_mb, limits.kinds[i].mem_mb);
    ceiling_lower(&ceilings[RESOURCE_MEM], largest_mb, "the largest node that it can have");
    ceiling_lower(&ceilings[RESOURCE_MEM], limits.mem_per_cpu.amount * max64(1, job->request.cpus),
                  "%s", limits.mem_per_cpu.source);
}

/* Slurm may refuse a job that any one of its partitions could not run. */
static bool read_ceilings(const struct size_request *request, struct report *job,
                          cluster_reader read_cluster, struct ceiling *ceilings,
                          struct error *error)
{
    struct cluster cluster;
    char partitions[PLACE_NAME_SIZE];
    if (!read_cluster(job->job.uid, 0, &cluster, error))
        return false;
    imagine(request, &cluster, job);
    TEXT_COPY(partitions, job->request.place.partition);
    for (char *rest = partitions; rest;)
        lower_for_partition(&cluster, job, strsep(&rest, ","), ceilings);
    for (enum resource resource = 0; resource < RESOURCE_COUNT; resource++)
        ceiling_lower(&ceilings[resource], request->site_max[resource], "the site's max-retry-%s",
                      resources[resource].name);
    return true;
}

static void describe(const struct size_request *request, int64_t runs, const char *limited,
                     struct size_answer *answer)
{
    struct ask ask = {.mem_per_cpu_mb = answer->mem_per_cpu_mb};
    memcpy(ask.amounts, answer->amounts, sizeof ask.amounts);
    struct ask_text words = ask_format(&ask);
    TEXT_APPEND(answer->message, "%s%s from %" PRId64 " run%s with the %s '%.100s'%s",
                words.text[0] ? "chose " : "keeps the script's sizes, judging", words.text, runs,
                runs == 1 ? "" : "s", request->key[0] ? "key" : "name",
                request->key[0] ? request->key : request->name, limited);
}

struct size_answer auto_size(const struct size_request *request,
                             const struct suggestion *suggestion, const struct report *last,
                             cluster_reader read_cluster)
{
    struct size_answer answer = {{0}};
    struct ceiling ceilings[RESOURCE_COUNT] = {{0}};
    struct report job = *last;
    struct error error;
    char limited[256] = "";
    if (request->own[RESOURCE_CPUS] > 0)
        job.request.cpus = max64(1, last->request.cpus / max64(1, last->request.cpus_per_task)) *
                           request->own[RESOURCE_CPUS];
    int64_t cpus = max64(1, job.request.cpus);
    int64_t own[RESOURCE_COUNT] = {
        [RESOURCE_MEM] = max64(request->own[RESOURCE_MEM], request->own_mem_per_cpu_mb * cpus),
        [RESOURCE_TIME] = request->own[RESOURCE_TIME]};
    int64_t wanted[RESOURCE_COUNT] = {
        [RESOURCE_MEM] = request->sizes[RESOURCE_MEM] == 1 ? suggestion->mem_mb : 0,
        [RESOURCE_TIME] = request->sizes[RESOURCE_TIME] == 1 ? suggestion->time_limit_s : 0};

    /* Less than the script asks for is within any limit that the script is within. */
    bool may_rise = false;
    for (enum resource resource = 0; resource < RESOURCE_COUNT; resource++)
        may_rise |= wanted[resource] > max64(0, own[resource]);
    job.request.mem_mb = max64(wanted[RESOURCE_MEM], own[RESOURCE_MEM]);
    if (may_rise && !read_ceilings(request, &job, read_cluster, ceilings, &error)) {
        TEXT_APPEND(answer.message, "keeps the script's sizes, as the limits are not known: %s",
                    error.text);
        return answer;
    }
    for (enum resource resource = 0; resource < RESOURCE_COUNT; resource++) {
        int64_t most = max64(ceilings[resource].amount, own[resource]);
        if (ceilings[resource].amount > 0 && wanted[resource] > most) {
            TEXT_APPEND(limited, "; the history calls for %s, which is over %s",
                        resources[resource].format(wanted[resource]).text,
                        ceilings[resource].source);
            wanted[resource] = most / resources[resource].step * resources[resource].step;
        }
        if (suggestion_is_worth_it(resource, wanted[resource], own[resource]))
            answer.amounts[resource] = wanted[resource];
    }
    bool is_per_cpu = request->own_mem_per_cpu_mb > 0 ||
                      (request->own[RESOURCE_MEM] <= 0 && suggestion->mem_per_cpu_mb > 0);
    if (is_per_cpu && answer.amounts[RESOURCE_MEM] > 0) {
        int64_t most_mb = max64(ceilings[RESOURCE_MEM].amount, own[RESOURCE_MEM]);
        int64_t share_mb = divide_up(answer.amounts[RESOURCE_MEM], cpus);
        answer.mem_per_cpu_mb = most_mb > 0 ? min64(share_mb, max64(1, most_mb / cpus)) : share_mb;
    }
    describe(request, suggestion->runs, limited, &answer);
    return answer;
}
