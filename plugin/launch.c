#include "plugin/launch.h"

#include "common/clock.h"
#include "common/script.h"
#include "common/text.h"
#include "plugin/stepd_conf.h"
#include "plugin/variables.h"

#include <inttypes.h>
#include <slurm/slurm.h>
#include <string.h>
#include <sys/utsname.h>

#define TYPED_SCRIPT_BYTES (64 * KIB)

int64_t launch_item(spank_t spank, spank_item_t item)
{
    uint32_t value = 0;
    return spank_get_item(spank, item, &value) == ESPANK_SUCCESS && value != NO_VAL ? (int64_t)value
                                                                                    : UNSET;
}

static int64_t memory_item_mb(spank_t spank, spank_item_t item)
{
    uint64_t mb = 0;
    spank_get_item(spank, item, &mb);
    return mb > 0 && mb <= MAX_SIZE_MB ? (int64_t)mb : UNSET;
}

/* The script is slurmstepd's own copy, in its spool. Slurm gives no other sign of scrontab. */
static void read_script(spank_t spank, struct launch *launch)
{
    int argc = 0;
    char **argv = NULL;
    spank_get_item(spank, S_JOB_ARGV, &argc, &argv);
    launch->submission.script_words = argc;
    AUTO_FREE char *text =
        argc > 0 && argv && argv[0] && strcmp(basename(argv[0]), "slurm_script") == 0
            ? script_read(argv[0], &launch->submission)
            : NULL;
    if (!text)
        return;
    launch->is_cron =
        text_starts_with(text, "#!/bin/sh\n# This job was submitted through scrontab\n");
    /* Past the lines that anybody typed, a long script holds only data. */
    text[strnlen(text, TYPED_SCRIPT_BYTES)] = '\0';
    secrets_learn(&launch->secrets, text);
    script_find_files(text, launch->named_files, sizeof launch->named_files);
    for (int i = 1; i < argc && argv[i]; i++)
        script_find_files(argv[i], launch->named_files, sizeof launch->named_files);
    secrets_mask(&launch->secrets, launch->submission.interpreter);
}

static void learn_secret_variables(spank_t spank, struct secrets *secrets)
{
    char **entry = NULL;
    for (spank_get_item(spank, S_JOB_ENV, &entry); entry && *entry; entry++)
        secrets_learn_variable(secrets, *entry);
}

void launch_read(spank_t spank, struct launch *launch)
{
    uint16_t cpus = 0;
    spank_get_item(spank, S_JOB_NCPUS, &cpus);
    *launch = (struct launch){
        .job_id = launch_item(spank, S_JOB_ID),
        .step_id = launch_item(spank, S_JOB_STEPID),
        .node_count = launch_item(spank, S_JOB_NNODES),
        .node_index = launch_item(spank, S_JOB_NODEID),
        .task_count = launch_item(spank, S_JOB_LOCAL_TASK_COUNT),
        .job_mem_mb = memory_item_mb(spank, S_JOB_ALLOC_MEM),
        .step_mem_mb = memory_item_mb(spank, S_STEP_ALLOC_MEM),
        .cpus = max64(1, cpus),
    };
    launch->is_batch = launch->step_id == SLURM_BATCH_SCRIPT;
    fields_clear(submission_fields, &launch->submission);
    if (launch->is_batch)
        read_script(spank, launch);
    launch_read_text(spank, "SLURM_JOB_PARTITION", launch->partition, sizeof launch->partition);
    launch->job_node_count =
        max64(job_env_number(spank, "SLURM_JOB_NUM_NODES"), launch->node_count);
    launch->is_heterogeneous = job_env_number(spank, "SLURM_HET_SIZE") > 1;
    launch->is_extern = launch->step_id == SLURM_EXTERN_CONT;
    launch->is_sole_step = launch->step_id == 0 && job_env_has(spank, NOTE_SOLE_STEP);
    spank_unsetenv(spank, NOTE_SOLE_STEP);
    if (launch_ends_job(launch))
        learn_secret_variables(spank, &launch->secrets);

    if (launch->step_mem_mb == UNSET)
        launch->step_mem_mb = launch->job_mem_mb;
    launch->tasks = max64(1, launch->is_batch ? job_env_number(spank, "SLURM_TASKS_PER_NODE")
                                              : launch->task_count);
    if (launch->step_id > SLURM_MAX_NORMAL_STEP_ID)
        TEXT_COPY(launch->step_name, launch->is_batch ? "batch" : "interactive");
    else
        TEXT_APPEND(launch->step_name, "%" PRId64, launch->step_id);
}

bool launch_ends_job(const struct launch *launch)
{
    return launch->is_batch || (launch->is_sole_step && launch->node_count == 1);
}

void launch_read_text(spank_t spank, const char *name, char *text, size_t size)
{
    spank_getenv(spank, name, text, (int)size);
    text_copy(text, size, text);
}

static void describe_setup(spank_t spank, struct job_setup *setup)
{
    int argc = 0;
    char **words = NULL;
    uint64_t digest = HASH_START;
    struct utsname system;
    spank_get_item(spank, S_JOB_ARGV, &argc, &words);
    for (int i = 1; words && i < argc && words[i]; i++)
        digest = hash_bytes(digest, words[i], strlen(words[i]) + 1);
    setup->arguments_digest = (int64_t)(digest % SETUP_HASH_VALUES);
    words = NULL;
    for (spank_get_item(spank, S_JOB_ENV, &words); words && *words; words++)
        setup_add_variable(setup, *words);
    TEXT_COPY(setup->kernel, uname(&system) == 0 ? system.release : "");
    setup->node_cpus = sysconf(_SC_NPROCESSORS_ONLN);
}

void launch_describe(spank_t spank, const struct launch *launch, struct report *report)
{
    report->job.job_id = launch->job_id;
    report->job.uid = launch_item(spank, S_JOB_UID);
    report->job.start_ms = wall_ms();
    TEXT_COPY(report->job.node, getenv("SLURMD_NODENAME"));
    TEXT_COPY(report->job.cluster, &slurm_conf ? slurm_conf.cluster_name : "");
    report->request.mem_mb = launch->job_mem_mb;
    report->request.cpus = launch->cpus;
    TEXT_COPY(report->request.place.partition, launch->partition);
    if (launch_ends_job(launch))
        launch_read_text(spank, "SLURM_JOB_NAME", report->job.name, sizeof report->job.name);
    if (!launch->is_batch) {
        if (launch_ends_job(launch))
            report->job.sole_step = 1;
        if (launch->job_node_count > 1 && !job_env_has(spank, NOTE_FIRST_ATTEMPT))
            report->job.restart_count = job_env_number(spank, VAR_RESTART_COUNT);
        return;
    }
    report->request.node_count = launch->job_node_count;
    report->job.batch = 1;
    report->submission = launch->submission;
    describe_setup(spank, &report->setup);
    report->job.is_cron = launch->is_cron ? 1 : UNSET;
    launch_read_text(spank, "SLURM_JOB_NODELIST", report->request.nodes,
                     sizeof report->request.nodes);
    if (launch_item(spank, S_JOB_ARRAY_TASK_ID) != UNSET) {
        report->job.array_job_id = launch_item(spank, S_JOB_ARRAY_ID);
        report->job.array_task_id = launch_item(spank, S_JOB_ARRAY_TASK_ID);
    }
}

void launch_read_owner(spank_t spank, struct owner *owner)
{
    owner->uid = launch_item(spank, S_JOB_UID);
    owner->gid = launch_item(spank, S_JOB_GID);
    gid_t *groups = NULL;
    int count = 0;
    spank_get_item(spank, S_JOB_SUPPLEMENTARY_GIDS, &groups, &count);
    for (int i = 0; groups && i < count && i < (int)ARRAY_LENGTH(owner->groups); i++)
        owner->groups[i] = groups[i];
}
