#include "plugin/step/reconcile.h"

#include "common/text.h"
#include "common/units.h"
#include "plugin/variables.h"

#include <inttypes.h>
#include <slurm/slurm.h>
#include <string.h>

#define VAR_MEM_PER_GPU "SLURM_MEM_PER_GPU"
#define VAR_TRES_PER_TASK "SLURM_TRES_PER_TASK"
#define LIST_SIZE 1024

static const char *const variables[GRES_SCOPE_COUNT] = {
    [GRES_PER_NODE] = "SLURM_GPUS_PER_NODE",
    [GRES_PER_JOB] = "SLURM_GPUS",
    [GRES_PER_TASK] = "SLURM_GPUS_PER_TASK",
};

int64_t gpus_of_step(spank_t spank)
{
    /* A step inherits its script's variable, which is of another node. */
    bool is_srun = launch_item(spank, S_JOB_STEPID) <= SLURM_MAX_NORMAL_STEP_ID;
    char list[4 * GPUS_MAX] = "";
    int64_t held = 0;
    launch_read_text(spank, is_srun ? "SLURM_STEP_GPUS" : "SLURM_JOB_GPUS", list, sizeof list);
    for (char *rest = list; rest;) {
        int64_t index;
        struct error is_none;
        if (parse_count(strsep(&rest, ","), GPUS_MAX - 1, &index, &is_none))
            held |= INT64_C(1) << index;
    }
    return held;
}

bool gpus_may_have_changed(spank_t spank, const char *retry_options)
{
    for (size_t scope = 0; scope < GRES_SCOPE_COUNT && strcasestr(retry_options, "gres"); scope++)
        if (job_env_has(spank, variables[scope]))
            return true;
    return false;
}

/* The controller writes "cpu=2,gres/gpu:h100=1", and the variable has "h100:1". */
static void set_variable(spank_t spank, const char *name, const char *list)
{
    char value[GRES_LIST_SIZE];
    const char *gpu = strstr(list, "gpu");
    if (!gpu || !job_env_has(spank, name))
        return;
    gpu += strlen("gpu");
    TEXT_COPY(value, *gpu == ':' || *gpu == '=' ? gpu + 1 : "1");
    value[strcspn(value, ",")] = '\0';
    for (char *equals; (equals = strchr(value, '='));)
        *equals = ':';
    spank_setenv(spank, name, value, 1);
}

void gpus_reconcile(spank_t spank, const struct launch *launch, const struct gres_request *now)
{
    for (size_t scope = 0; scope < GRES_SCOPE_COUNT; scope++)
        set_variable(spank, variables[scope], now->lists[scope]);
    int64_t count = job_env_number(spank, "SLURM_GPUS_ON_NODE");
    int64_t asked_mb = job_env_number(spank, VAR_MEM_PER_GPU);
    if (count > 0 && asked_mb > 0 && launch->job_mem_mb / count > asked_mb)
        job_env_set_number(spank, VAR_MEM_PER_GPU, launch->job_mem_mb / count);
}

void cpus_per_task_reconcile(spank_t spank)
{
    char list[LIST_SIZE];
    char mended[LIST_SIZE + 32] = "";
    int64_t cpus = job_env_number(spank, "SLURM_CPUS_PER_TASK");
    if (cpus <= 0 || spank_getenv(spank, VAR_TRES_PER_TASK, list, sizeof list) != ESPANK_SUCCESS)
        return;
    for (char *rest = list; rest;) {
        const char *item = strsep(&rest, ",");
        if (text_starts_with(item, "cpu=") || text_starts_with(item, "cpu:"))
            TEXT_APPEND(mended, "%.4s%" PRId64, item, cpus);
        else
            TEXT_APPEND(mended, "%s", item);
        TEXT_APPEND(mended, "%s", rest ? "," : "");
    }
    spank_setenv(spank, VAR_TRES_PER_TASK, mended, 1);
}
