#include "cli/check/site.h"

#include "cli/check/findings.h"
#include "cli/check/snapshots.h"
#include "common/name_table.h"
#include "common/spelling.h"
#include "common/text.h"
#include "slurm/cluster.h"

#include <inttypes.h>
#include <string.h>

/* A third of it is then under the 5 s that one request to the controller may take. */
#define SHORT_TIMEOUT_S 15
#define SHORT_JOB_AGE_S 20

struct survey {
    const struct plugstack_line *line;
    bool knows_partitions;
    struct rows partitions;
    GHashTable *seen; /* "KEY@PARTITION" -> the word that set it */
};

static void check_partition_exists(const struct survey *survey, const struct site_word *word)
{
    const struct partition *partitions = survey->partitions.data;
    struct spelling spelling = {word->partition};
    char names[300] = "";
    for (size_t i = 0; i < survey->partitions.count; i++) {
        if (strcmp(partitions[i].name, word->partition) == 0)
            return;
        spelling_offer(&spelling, partitions[i].name);
        TEXT_APPEND(names, " %s", partitions[i].name);
    }
    found(FAULT, "%s: '%s' has no effect: there is no partition %s. %s%s", survey->line->place,
          word->text, word->partition, spelling.closest[0] ? "You probably mean " : "There are:",
          spelling.closest[0] ? spelling.closest : names);
}

static void check_word(const struct site_word *word, void *context)
{
    struct survey *survey = context;
    char key[SITE_LINE_SIZE];
    text_copy(key, strcspn(word->text, "=") + 1, word->text);
    const char *earlier = g_hash_table_lookup(survey->seen, key);
    if (word->mistake)
        found(FAULT, "%s: '%s' %s", survey->line->place, word->text, word->mistake);
    else if (word->partition[0] && survey->knows_partitions)
        check_partition_exists(survey, word);
    if (earlier && !word->mistake && strcmp(earlier, word->text) != 0)
        found(NOTE, "%s: '%s' overrides '%s'. Keep one", survey->line->place, word->text, earlier);
    if (!word->mistake)
        g_hash_table_insert(survey->seen, g_strdup(key), g_strdup(word->text));
}

static void check_defaults(const struct site *site)
{
    static const char *const modes[MODE_COUNT] = {
        [MODE_OBSERVE] = "mode=observe: jobs are recorded, and none is guarded, delayed or retried",
        [MODE_OFF] = "mode=off: our options are accepted and ignored, and no job is recorded",
    };
    if (modes[site->mode])
        found(NOTE, "%s. A partition's own mode overrides this", modes[site->mode]);
    if (site->defaults.retries > site->max_retries)
        found(NOTE, "retry=%" PRId64 " is lowered to %" PRId64 ". Raise max-retry",
              site->defaults.retries, site->max_retries);
    if (site->defaults.jitter.max_ms > site->max_jitter_ms)
        found(NOTE, "start-jitter is clipped to %s. Raise max-start-jitter",
              format_duration(site->max_jitter_ms).text);
}

/* The names of the partitions that have MaxMemPerCPU, or else of those that have AllocNodes. */
static const char *partitions_with(const struct survey *survey, bool memory_limit, char *names,
                                   size_t size)
{
    const struct partition *partitions = survey->partitions.data;
    for (size_t i = 0; i < survey->partitions.count; i++)
        if (memory_limit ? partitions[i].max_mem_per_cpu_mb > 0 : partitions[i].limits_submit_hosts)
            text_append(names, size, "%s%s", *names ? "," : "", partitions[i].name);
    return names;
}

static bool is_short(int64_t timeout_s, int64_t shortest_s)
{
    return timeout_s > 0 && timeout_s < shortest_s;
}

static void check_slurm_settings(const struct config *config, const struct slurm_setup *setup,
                                 const struct survey *survey, size_t node_count)
{
    char per_cpu[200] = "";
    char alloc_nodes[200] = "";
    partitions_with(survey, true, per_cpu, sizeof per_cpu);
    partitions_with(survey, false, alloc_nodes, sizeof alloc_nodes);
    const struct {
        bool applies;
        const char *setting, *value, *effect;
    } limits[] = {
        {!setup->has_task_cgroup, "TaskPlugin has no task/cgroup", "",
         "the kernel's kills for memory may go unseen. Add it, with ConstrainRAMSpace=yes in "
         "cgroup.conf"},
        {setup->has_task_cgroup && !setup->constrains_memory,
         "cgroup.conf lacks ConstrainRAMSpace=yes", "",
         "nothing holds a job to its memory, and kills for memory may go unseen. Add it"},
        {!setup->allocates_memory, "SelectTypeParameters allocates no memory", "",
         "a guard goes by a job's --mem, or else by the whole node, and more memory in a retry "
         "reserves none. Use CR_Core_Memory or CR_CPU_Memory"},
        {!setup->tracks_by_cgroup, "ProctrackType is not proctrack/cgroup", "",
         "a process that leaves its parent is neither measured nor stopped. Use proctrack/cgroup"},
        {setup->polls_memory, "JobAcctGatherParams has OverMemoryKill", "",
         "Slurm records its kills as cancels, and such a job is not retried. Use "
         "ConstrainRAMSpace=yes in its place, or mem-guard=90%"},
        {!setup->requeues, "JobRequeue=0", "",
         "the site's default retries skip every job that lacks --requeue. A user's own --retry "
         "works. Set JobRequeue=1 to retry all"},
        {setup->requeue_exit[0], "RequeueExit=", setup->requeue_exit,
         "Slurm reruns such a job without limit, and max-retry does not count those runs. Keep "
         "the list to codes that programs choose on purpose"},
        {setup->requeue_exit_hold[0], "RequeueExitHold=", setup->requeue_exit_hold,
         "such a job is held, and never retried. Leave out 1, 134, 137 and other codes of a "
         "failure for memory"},
        {setup->has_filter, "JobSubmitPlugins is set", "",
         "its slurm_job_submit never sees a retry. Repeat any limit in slurm_job_modify"},
        {per_cpu[0], "MaxMemPerCPU holds in ", per_cpu,
         "a retry for memory also takes more CPUs. max-retry-cpus= bounds that"},
        {alloc_nodes[0] && setup->enforces_limits && setup->has_filter, "AllocNodes holds in ",
         alloc_nodes,
         "with a job_submit filter, a retry cannot change partition or QOS there. Add the compute "
         "nodes to AllocNodes"},
        {alloc_nodes[0] && setup->enforces_limits && !setup->has_filter, "AllocNodes holds in ",
         alloc_nodes,
         "a retry's change of partition or QOS is sent as root, after the owner's access is "
         "checked. To avoid that, add the compute nodes to AllocNodes"},
        {is_short(setup->unkillable_timeout_s, SHORT_TIMEOUT_S),
         "UnkillableStepTimeout is under 15 s", "",
         "we wait a third of it, so with a slow controller sbatch --wait may return before a "
         "retry. "
         "Raise it to 60"},
        {is_short(setup->epilog_timeout_s, SHORT_TIMEOUT_S),
         "PrologEpilogTimeout or EpilogTimeout is under 15 s", "",
         "we wait a third of it, so a late retry may lose its afterok dependents. Raise it to 60"},
        {is_short(setup->min_job_age_s, SHORT_JOB_AGE_S), "MinJobAge is under 20 s", "",
         "every job costs the controller a request, and retryd retry must submit anew. Raise it to "
         "300"},
        {node_count > 1 && !config->hub.host[0], "The cluster has several nodes and no hub", "",
         "retryd why sees one node's jobs, and Slurm's own requeues may use up retries. Set hub in "
         "retryd.conf"},
        {!setup->uses_munge && (config->hub.host[0] || node_count > 1),
         "AuthType is not auth/munge", "",
         "all works without MUNGE but the hub. For a hub, run munged with one key on every host"},
    };
    for (size_t i = 0; i < ARRAY_LENGTH(limits); i++)
        if (limits[i].applies)
            found(NOTE, "%s%s: %s", limits[i].setting, limits[i].value, limits[i].effect);
}

void check_site(const struct config *config, const struct slurm_setup *setup,
                const struct plugstack_line *line)
{
    static struct site site;
    g_autoptr(GHashTable) seen = name_table_new(g_free);
    struct survey survey = {line, .seen = seen};
    struct rows nodes = {0};
    struct error error;
    if (!cluster_read_partitions(&survey.partitions, &error) || !cluster_read_nodes(&nodes, &error))
        found(NOTE, "the partitions are not checked: %s", error.text);
    else if (survey.partitions.count == 0)
        found(NOTE, "the partitions are not checked, as PrivateData hides them. Run this as root");
    survey.knows_partitions = survey.partitions.count > 0;
    site_read(line->arguments, NULL, &site, check_word, &survey);
    check_defaults(&site);
    if (site.snapshots || strstr(line->arguments, "snapshots@"))
        check_snapshots();
    check_slurm_settings(config, setup, &survey, nodes.count);
    rows_free(&survey.partitions);
    rows_free(&nodes);
}
