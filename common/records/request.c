#include "common/records/request.h"

#include "common/text.h"

#define NUMBER(member, ...) NUMBER_FIELD(struct job_request, member, __VA_ARGS__)
#define TEXT(member, ...) TEXT_FIELD(struct job_request, member, __VA_ARGS__)

const struct field request_fields[] = {
    TEXT(nodes, ANYONE),
    PLACE_FIELDS(struct job_request, place),
    TEXT(required_nodes, ANYONE),
    TEXT(account, ANYONE),
    TEXT(reservation, ANYONE),
    GRES_FIELDS("", struct job_request, gres),
    NUMBER(association_id, ANYONE),
    NUMBER(has_licenses, ANYONE),
    NUMBER(tasks, ANYONE),
    NUMBER(mem_per_gpu, ANYONE),
    NUMBER(mem_per_gpu_mb, ANYONE),
    NUMBER(mem_mb, ANYONE),
    NUMBER(mem_per_cpu_mb, ANYONE),
    NUMBER(cpus, ANYONE),
    NUMBER(cpus_per_task, ANYONE),
    NUMBER(node_count, ANYONE),
    NUMBER(time_limit_s, ANYONE),
    NUMBER(time_min_s, ANYONE),
    NUMBER(asked_time_s, ANYONE),
    NUMBER(deadline_ms, ANYONE),
    NUMBER(warning_signal, ANYONE),
    NUMBER(warning_s, ANYONE),
    NUMBER(warns_script, ANYONE),
    NUMBER(slurm_polls_memory, ANYONE),
    NUMBER(slurm_polls_mapped, ANYONE),
    NUMBER(slurm_cancels, ANYONE),
    WORD_FIELD(struct job_request, guard_mode, guard_mode_names, ANYONE),
    TEXT(guard_flags, ANYONE),
    NUMBER(guard_mb, ANYONE),
    NUMBER(guard_is_auto, ANYONE),
    NUMBER(guard_fixed, ANYONE),
    NUMBER(guard_spares_job, ANYONE),
    NUMBER(first_mem_mb, ANYONE),
    NUMBER(jitter_ms, ANYONE),
    NUMBER(guard_is_default, ANYONE),
    NUMBER(stall_limit_is_default, ANYONE),
    NUMBER(has_options, ANYONE),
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
