#include "common/step_plan.h"

static const char *const scope_names[] = {"", "step", "job"};

#define NUMBER(member) NUMBER_FIELD(struct step_plan, member)
#define TEXT(member) TEXT_FIELD(struct step_plan, member)

const struct field step_plan_fields[] = {
    TEXT(name),
    TEXT(program),
    TEXT(cgroup),
    TEXT(still_signs),
    TEXT(plugstack),
    NUMBER(is_batch),
    NUMBER(ends_job),
    NUMBER(has_script),
    NUMBER(is_heterogeneous),
    NUMBER(node_count),
    NUMBER(job_node_count),
    NUMBER(step_id),
    NUMBER(job_mem_mb),
    NUMBER(step_mem_mb),
    NUMBER(gpus),
    NUMBER(guard.is_auto),
    NUMBER(guard.is_own),
    NUMBER(guard.limit_mb),
    NUMBER(guard.cgroup.job_mb),
    NUMBER(guard.cgroup.step_mb),
    NUMBER(guard.cgroup.task_mb),
    NUMBER(guard.kernel.job_mb),
    NUMBER(guard.kernel.step_mb),
    NUMBER(guard.kernel.task_mb),
    NUMBER(job_is_guarded),
    NUMBER(has_witness),
    NUMBER(slurm_limits_vmem),
    NUMBER(job_idle_ms),
    NUMBER(step_idle_ms),
    NUMBER(still_ms),
    NUMBER(warning.signal),
    NUMBER(warning.lead_s),
    NUMBER(warning.is_for_script),
    NUMBER(warning.is_ours),
    NUMBER(takes_snapshots),
    NUMBER(expects_snapshot),
    NUMBER(is_off),
    WORD_FIELD(struct step_plan, guard.mode, guard_mode_names),
    WORD_FIELD(struct step_plan, guard.stops, scope_names),
    {NULL},
};

bool guard_has_rlimit(const struct guard *guard)
{
    return guard->mode == GUARD_ULIMIT || guard->mode == GUARD_VMEM;
}

bool guard_refuses_memory(const struct guard *guard)
{
    return guard_has_rlimit(guard) || guard->is_auto == 1;
}

bool step_needs_cgroup(const struct step_plan *plan)
{
    return plan->guard.cgroup.job_mb != UNSET || plan->guard.cgroup.step_mb != UNSET;
}

bool step_outlasts_tasks(const struct step_plan *plan)
{
    return plan->is_batch || step_needs_cgroup(plan);
}

#define OF_OWNER(member) FIELD_NAMED(#member, struct job_files, owner.member, FIELD_IS_NUMBERS)
#define OUTPUT(index)                                         \
    TEXT_FIELD(struct job_files, outputs[index].path),        \
        NUMBER_FIELD(struct job_files, outputs[index].inode), \
        NUMBER_FIELD(struct job_files, outputs[index].start)

const struct field job_files_fields[] = {
    OF_OWNER(uid),
    OF_OWNER(gid),
    OF_OWNER(groups),
    TEXT_FIELD(struct job_files, named_files),
    OUTPUT(0),
    OUTPUT(1),
    TEXT_FIELD(struct job_files, secrets.values),
    NUMBER_FIELD(struct job_files, secrets.is_incomplete),
    TEXT_FIELD(struct job_files, folder),
    TEXT_FIELD(struct job_files, yields),
    NUMBER_FIELD(struct job_files, shares_yields),
    TEXT_FIELD(struct job_files, checkpoint),
    TEXT_FIELD(struct job_files, snapshot),
    TEXT_FIELD(struct job_files, watched_file),
    NUMBER_FIELD(struct job_files, watches_output),
    NUMBER_FIELD(struct job_files, tells_failure),
    {NULL},
};
