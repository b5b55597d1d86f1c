#include "common/records/request.h"

#include "common/text.h"

#define NUMBER(member) NUMBER_FIELD(struct job_request, member)
#define TEXT(member) TEXT_FIELD(struct job_request, member)

const struct field request_fields[] = {
    TEXT(nodes),
    PLACE_FIELDS(struct job_request, place),
    TEXT(required_nodes),
    TEXT(account),
    TEXT(reservation),
    GRES_FIELDS("", struct job_request, gres),
    NUMBER(association_id),
    NUMBER(tasks),
    NUMBER(mem_per_gpu),
    NUMBER(mem_per_gpu_mb),
    NUMBER(mem_mb),
    NUMBER(mem_per_cpu_mb),
    NUMBER(cpus),
    NUMBER(cpus_per_task),
    NUMBER(node_count),
    NUMBER(time_limit_s),
    NUMBER(time_min_s),
    NUMBER(asked_time_s),
    NUMBER(deadline_ms),
    NUMBER(warning_signal),
    NUMBER(warning_s),
    NUMBER(warns_script),
    NUMBER(slurm_polls_memory),
    NUMBER(slurm_cancels),
    WORD_FIELD(struct job_request, guard_mode, guard_mode_names),
    TEXT(guard_flags),
    NUMBER(guard_mb),
    NUMBER(guard_is_auto),
    NUMBER(guard_fixed),
    NUMBER(guard_spares_job),
    NUMBER(first_mem_mb),
    NUMBER(jitter_ms),
    NUMBER(guard_is_default),
    NUMBER(stall_limit_is_default),
    NUMBER(has_options),
    {NULL},
};

int64_t request_amount(const struct job_request *request, enum resource resource)
{
    const int64_t amounts[RESOURCE_COUNT] = {
        [RESOURCE_MEM] = max64(0, request->mem_mb),
        [RESOURCE_TIME] = max64(0, request->time_limit_s),
        [RESOURCE_CPUS] = max64(1, request->cpus_per_task),
    };
    return amounts[resource];
}

int64_t request_mem_per_gpu_mb(const struct job_request *request, int64_t node_mb)
{
    if (request->mem_per_gpu_mb <= 0)
        return 0;
    return divide_up(node_mb, max64(1, request->mem_mb / request->mem_per_gpu_mb));
}

struct guard_option request_guard(const struct job_request *request)
{
    struct guard_option guard = {GUARD_AUTO};
    struct error left_as_default;
    guard_option_parse(request->guard_flags, &guard, &left_as_default);
    guard.mode = request->guard_is_auto == 1 ? GUARD_AUTO : request->guard_mode;
    return guard;
}

struct guard_text request_guard_text(const struct job_request *request, int64_t size_mb)
{
    struct guard_option guard = request_guard(request);
    return guard_with_size(&guard, size_mb);
}
