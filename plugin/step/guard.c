#include "plugin/step/guard.h"

#include "common/kernel_parts.h"
#include "common/text.h"
#include "common/units.h"
#include "plugin/notice.h"
#include "plugin/step/job_memory.h"
#include "plugin/task/rlimit.h"
#include "plugin/variables.h"

#include <inttypes.h>
#include <slurm/spank.h>
#include <stdint.h>
#include <string.h>

#define VARIABLE "JAVA_TOOL_OPTIONS"
#define OURS_BEGIN "-XX:MaxRAM="
#define OURS_END " -XX:MaxRAMPercentage=75.0 -Dretryd.guard"
/* Its collector would commit 32 MiB for this and hardly touch them. It grows if it must. */
#define SMALL_MARK_STACK " -XX:MarkStackSize=256k"

/* Removes what an enclosing job or step was told. limit_mb is UNSET if nothing would refuse that.
 */
static void java_fit(spank_t spank, int64_t limit_mb, int64_t node_mb)
{
    char before[8192] = "";
    if (spank_getenv(spank, VARIABLE, before, sizeof before) == ESPANK_NOSPACE)
        return;
    const char *theirs = text_starts_with(before, OURS_BEGIN) ? strstr(before, OURS_END) : NULL;
    theirs = theirs ? theirs + strlen(OURS_END) : before;
    theirs += theirs != before && *theirs == ' ';

    /* Theirs come last, so that they win. */
    char after[sizeof before + 128];
    if (limit_mb != UNSET && node_mb / 64 > limit_mb / 4)
        snprintf(after, sizeof after, OURS_BEGIN "%" PRId64 "m" SMALL_MARK_STACK OURS_END "%s%s",
                 limit_mb, *theirs ? " " : "", theirs);
    else
        snprintf(after, sizeof after, "%s", theirs);
    if (strcmp(after, before) == 0)
        return;
    if (after[0])
        spank_setenv(spank, VARIABLE, after, 1);
    else
        spank_unsetenv(spank, VARIABLE);
}

static enum stop_scope stop_scope(const struct request *request)
{
    if (request->step.guard.mode == GUARD_OFF || request->step.guard.keep_going)
        return STOP_NOTHING;
    const struct guard_option *job = &request->job.guard;
    return job->mode == GUARD_OFF || job->keep_going ? STOP_STEP : STOP_JOB;
}

static struct memory_caps plan_cgroup(const struct launch *launch, const struct request *request,
                                      int64_t limit_mb)
{
    struct memory_caps caps = {UNSET, UNSET, UNSET};
    const struct guard_option *step = &request->step.guard;
    if (step->mode == GUARD_CGROUP) {
        caps.step_mb = step->per_task ? limit_mb * launch->tasks : limit_mb;
        caps.task_mb = step->per_task && !launch->is_batch ? limit_mb : UNSET;
    }
    /* Slurm resets the job's limit for each new step, so each step lowers it again. */
    const struct guard_option *job = &request->job.guard;
    if (job->mode == GUARD_CGROUP && !job->per_task)
        caps.job_mb =
            guard_cap(job, request->site.max_guard, job_memory_usable_mb(launch->job_mem_mb), 1)
                .limit_mb;
    return caps;
}

static struct memory_caps plan_kernel(const struct launch *launch, const struct request *request,
                                      int64_t limit_mb)
{
    const struct guard_option *job = &request->job.guard;
    struct memory_caps caps = {UNSET, UNSET, UNSET};
    *(request->step.guard.per_task ? &caps.task_mb : &caps.step_mb) = limit_mb;
    /* A step's own guard takes the place of its job's. */
    if (!job->per_task &&
        strcmp(request->job.text[OPTION_MEM_GUARD], request->step.text[OPTION_MEM_GUARD]) == 0)
        caps.job_mb = max64(limit_mb, guard_cap(job, request->site.max_guard,
                                                job_memory_usable_mb(launch->job_mem_mb), 1)
                                          .limit_mb);
    return caps;
}

static void set_variables(spank_t spank, int64_t limit_mb, int64_t cpus)
{
    if (limit_mb == UNSET) {
        spank_unsetenv(spank, VAR_MEM_LIMIT);
        spank_unsetenv(spank, VAR_MEM_BUDGET);
        spank_unsetenv(spank, VAR_MEM_BUDGET_PER_CPU);
        return;
    }
    job_env_set_number(spank, VAR_MEM_LIMIT, limit_mb);
    job_env_set_number(spank, VAR_MEM_BUDGET, guard_budget_mb(limit_mb));
    job_env_set_number(spank, VAR_MEM_BUDGET_PER_CPU, max64(1, guard_budget_mb(limit_mb) / cpus));
}

void guard_plan(spank_t spank, const struct launch *launch, const struct request *request,
                struct guard *guard)
{
    const struct guard_option *option = &request->step.guard;
    struct guard_cap cap = {UNSET, NULL};
    if (option->mode != GUARD_OFF)
        cap = guard_cap(option, request->site.max_guard, job_memory_usable_mb(launch->step_mem_mb),
                        launch->tasks);
    bool is_own = !request_is_default(request, OPTION_MEM_GUARD);
    if (is_own && cap.clipped_by)
        notice("--mem-guard is lowered to %s, %s", format_size(cap.limit_mb).text, cap.clipped_by);
    else if (is_own && launch_ends_job(launch) && launch->step_mem_mb == UNSET &&
             option->amount.percent > 0)
        notice("--mem-guard is %s, a share of the whole node, as the job asked for no memory. Give "
               "it --mem",
               format_size(cap.limit_mb).text);
    *guard = (struct guard){
        .mode = cap.limit_mb == UNSET ? GUARD_OFF : option->mode,
        .is_own = is_own,
        .limit_mb = cap.limit_mb,
        .cgroup = plan_cgroup(launch, request, cap.limit_mb),
        .stops = stop_scope(request),
    };
    guard->is_auto = guard->mode == GUARD_AUTO;
    if (guard->is_auto && request->site.witness && kernel_part_is_loaded(PART_GUARD))
        guard->kernel = plan_kernel(launch, request, cap.limit_mb);
    else if (guard->is_auto)
        guard->mode = GUARD_ULIMIT;

    rlimit_drop_parent_cap(spank);
    java_fit(spank, guard->mode == GUARD_ULIMIT || guard->is_auto ? cap.limit_mb : UNSET,
             job_memory_usable_mb(UNSET));
    /* Even under mode=off, or a script's -Xmx${RETRYD_MEM_BUDGET_MB}m would fail. */
    if (request->dropped_guard.mode != GUARD_OFF) {
        option = &request->dropped_guard;
        cap = guard_cap(option, request->site.max_guard, job_memory_usable_mb(launch->step_mem_mb),
                        launch->tasks);
    }
    set_variables(spank, cap.limit_mb,
                  option->per_task ? max64(1, launch->cpus / launch->tasks) : launch->cpus);
}

void guard_describe(const struct guard *guard, const struct request *request,
                    struct job_request *described)
{
    if (guard->mode != GUARD_OFF && guard->stops != STOP_JOB)
        described->guard_spares_job = 1;
    if (guard->mode == GUARD_OFF)
        return;
    described->guard_mode = guard->mode;
    TEXT_COPY(described->guard_flags, guard_flags(&request->step.guard).text);
    described->guard_mb = guard->limit_mb;
    described->guard_is_auto = guard->is_auto ? 1 : UNSET;
    described->guard_is_default = guard->is_own ? UNSET : 1;
    described->guard_fixed = request->step.guard.amount.size_mb == guard->limit_mb;
}

void guard_limit_task(spank_t spank, const struct guard *guard)
{
    struct error error;
    if (guard->mode != GUARD_ULIMIT && guard->mode != GUARD_VMEM)
        return;
    if (!rlimit_apply(spank, guard->mode, guard->limit_mb, guard->is_auto, &error) &&
        guard->is_own) {
        notice("--mem-guard could not be set, so the job runs without a cap: %s", error.text);
        notice_flush();
    }
}
