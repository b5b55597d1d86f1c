#include "rules/verdict/advice.h"

#include "common/options/guard.h"
#include "common/text.h"
#include "rules/verdict/evidence.h"

#define LARGEST_NODE_MB (32 * MIB)
#define ROUNDING_STEPS 8

static int64_t scale(int64_t amount, int64_t numerator, int64_t denominator)
{
    double scaled = (double)amount * (double)numerator / (double)max64(1, denominator);
    return scaled < (double)MAX_SIZE_MB ? (int64_t)scaled : MAX_SIZE_MB;
}

static void ask_for_memory(const struct evidence *evidence, int64_t wanted_mb,
                           struct verdict *verdict)
{
    if (wanted_mb <= evidence->request->mem_mb)
        return;
    verdict->ask.amounts[RESOURCE_MEM] = wanted_mb;
    verdict->ask.mem_per_gpu_mb = request_mem_per_gpu_mb(evidence->request, wanted_mb);
    if (evidence->request->mem_per_cpu_mb > 0)
        verdict->ask.mem_per_cpu_mb =
            scale(wanted_mb, evidence->request->mem_per_cpu_mb, evidence->request->mem_mb);
}

/* What was held and what was refused, with a tenth to spare. */
static int64_t needed_cap_mb(const struct evidence *evidence, int64_t refused_kb)
{
    int64_t held_kb = max64(0, evidence->usage->process_peak_kb);
    return refused_kb > 0 ? scale(divide_up(held_kb + refused_kb, KIB), 11, 10) : 0;
}

static int64_t next_cap_mb(const struct evidence *evidence, int64_t cap_mb, int64_t refused_kb)
{
    return max64(needed_cap_mb(evidence, refused_kb), min64(2 * cap_mb, MAX_SIZE_MB));
}

/* A job can grow far past its limit between two polls, so twice that limit may be too little. */
static int64_t polled_need_mb(const struct evidence *evidence)
{
    return round_up_mb(scale(divide_up(polled_peak_kb(evidence), KIB), 11, 10), ROUNDING_STEPS);
}

static int64_t refused_need_mb(const struct evidence *evidence)
{
    /* A request that was merely the last straw says nothing of the size that would do. */
    int64_t cap_mb =
        evidence->request->guard_mb > 0 ? evidence->request->guard_mb : evidence->request->mem_mb;
    int64_t refused_kb =
        max64(evidence->usage->refusal_failures > 0 ? evidence->usage->refused_kb : 0,
              evidence->output->asked_kb);
    if (evidence->usage->oom_kills > 0 || refused_kb / KIB * 4 < cap_mb)
        return 0;
    return round_up_mb(
        scale(needed_cap_mb(evidence, refused_kb), max64(0, evidence->request->mem_mb), cap_mb),
        ROUNDING_STEPS);
}

int64_t memory_needed_mb(const struct evidence *evidence)
{
    return max64(refused_need_mb(evidence), polled_need_mb(evidence));
}

static void advise_fixed_guard(const struct evidence *evidence, int64_t refused_kb,
                               struct verdict *verdict)
{
    int64_t cap_mb = next_cap_mb(evidence, evidence->request->guard_mb, refused_kb);
    ask_for_memory(evidence, round_up_mb(scale(cap_mb, 100, GUARD_DEFAULT_PERCENT), ROUNDING_STEPS),
                   verdict);
    verdict->ask.guard = request_guard_text(evidence->request, cap_mb);
}

void advise_memory(const struct evidence *evidence, enum memory_limit limit, int64_t refused_kb,
                   struct verdict *verdict)
{
    bool at_guard = limit == LIMIT_GUARD && evidence->request->guard_mb > 0;
    if (evidence->request->mem_mb <= 0) {
        advise(verdict, "Next time ask for more memory with --mem.");
        return;
    }
    if (refused_kb / KIB > LARGEST_NODE_MB) {
        advise(verdict, "No node has that much memory: check how the program works out that size.");
    } else if (at_guard && evidence->request->guard_fixed == 1) {
        advise_fixed_guard(evidence, refused_kb, verdict);
    } else if (evidence->usage->oom_step_mem_mb > 0 &&
               evidence->usage->oom_step_mem_mb < evidence->request->mem_mb) {
        int64_t step_mb = 2 * evidence->usage->oom_step_mem_mb;
        ask_for_memory(evidence, step_mb, verdict);
        TEXT_APPEND(verdict->advice, "Step %s had only %s of the job's %s: give its srun --mem=%s.",
                    evidence->usage->oom_step, format_size(evidence->usage->oom_step_mem_mb).text,
                    format_size(evidence->request->mem_mb).text, format_size_option(step_mb).text);
    } else {
        int64_t cap_mb = at_guard ? evidence->request->guard_mb : evidence->request->mem_mb;
        int64_t wanted_mb =
            scale(next_cap_mb(evidence, cap_mb, refused_kb), evidence->request->mem_mb, cap_mb);
        if (wanted_mb > 2 * evidence->request->mem_mb)
            wanted_mb = round_up_mb(wanted_mb, ROUNDING_STEPS);
        ask_for_memory(evidence, max64(wanted_mb, polled_need_mb(evidence)), verdict);
    }
}

/* With a quarter to spare. */
int64_t time_needed_s(const struct evidence *evidence)
{
    int64_t needed_s = min64(max64(0, evidence->usage->needed_s), MAX_DURATION_MS / SECOND_MS);
    return divide_up(needed_s + needed_s / 4, 60) * 60;
}

void advise_time(const struct evidence *evidence, struct verdict *verdict)
{
    const struct job_request *request = evidence->request;
    if (request->time_min_s > 0 && request->time_limit_s > 0)
        TEXT_APPEND(verdict->advice, "%sRaise --time-min above %s.", verdict->advice[0] ? " " : "",
                    format_clock(request->time_limit_s).text);
    if (request->time_min_s > 0 && request->asked_time_s > request->time_limit_s)
        return;
    if (request->time_limit_s > 0)
        verdict->ask.amounts[RESOURCE_TIME] =
            max64(2 * request->time_limit_s, time_needed_s(evidence));
    else
        advise(verdict, "Next time ask for more time with --time.");
}

void advise_cpus(const struct evidence *evidence, double wanted_cpus, struct verdict *verdict)
{
    double per_task = wanted_cpus * (double)max64(1, evidence->request->cpus_per_task) /
                      (double)max64(1, evidence->request->cpus);
    per_task = per_task < CPUS_MAX ? per_task : CPUS_MAX;
    verdict->ask.amounts[RESOURCE_CPUS] = max64(2, (int64_t)(per_task * 2 + 1) / 2);
}

void advise_other_node(const struct evidence *evidence, struct verdict *verdict)
{
    advise(verdict, "Another node may do better.");
    TEXT_COPY(verdict->ask.exclude, blamed_node(evidence));
}
