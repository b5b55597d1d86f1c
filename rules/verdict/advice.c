#include "rules/verdict/advice.h"

#include "common/options/guard.h"
#include "common/text.h"

#define LARGEST_NODE_MB (32 * MIB)
#define ROUNDING_STEPS 8

static void add_sentence(struct verdict *verdict, const char *sentence)
{
    TEXT_APPEND(verdict->advice, "%s%s", verdict->advice[0] ? " " : "", sentence);
}

static int64_t scale(int64_t amount, int64_t numerator, int64_t denominator)
{
    double scaled = (double)amount * (double)numerator / (double)max64(1, denominator);
    return scaled < (double)MAX_SIZE_MB ? (int64_t)scaled : MAX_SIZE_MB;
}

static void ask_for_memory(const struct report *report, int64_t wanted_mb, struct verdict *verdict)
{
    if (wanted_mb <= report->mem_mb)
        return;
    verdict->wanted_mb = wanted_mb;
    if (report->mem_per_cpu_mb > 0)
        TEXT_APPEND(
            verdict->ask, "--mem-per-cpu=%s",
            format_size_option(scale(wanted_mb, report->mem_per_cpu_mb, report->mem_mb)).text);
    else
        TEXT_APPEND(verdict->ask, "--mem=%s", format_size_option(wanted_mb).text);
}

/* What was held and what was refused, with a tenth to spare. */
static int64_t needed_cap_mb(const struct report *report, int64_t refused_kb)
{
    int64_t held_kb = max64(0, report->process_peak_kb);
    return refused_kb > 0 ? scale(divide_up(held_kb + refused_kb, KIB), 11, 10) : 0;
}

static int64_t next_cap_mb(const struct report *report, int64_t cap_mb, int64_t refused_kb)
{
    return max64(needed_cap_mb(report, refused_kb), min64(2 * cap_mb, MAX_SIZE_MB));
}

int64_t memory_needed_mb(const struct report *report)
{
    /* A request that was merely the last straw says nothing of the size that would do. */
    int64_t cap_mb = report->guard_mb > 0 ? report->guard_mb : report->mem_mb;
    int64_t refused_kb =
        max64(report->refusal_failures > 0 ? report->refused_kb : 0, report->output_asked_kb);
    if (report->oom_kills > 0 || refused_kb / KIB * 4 < cap_mb)
        return 0;
    return round_up_mb(scale(needed_cap_mb(report, refused_kb), max64(0, report->mem_mb), cap_mb),
                       ROUNDING_STEPS);
}

static void advise_fixed_guard(const struct report *report, int64_t refused_kb,
                               struct verdict *verdict)
{
    int64_t cap_mb = next_cap_mb(report, report->guard_mb, refused_kb);
    ask_for_memory(report, round_up_mb(scale(cap_mb, 100, GUARD_DEFAULT_PERCENT), ROUNDING_STEPS),
                   verdict);
    TEXT_APPEND(verdict->ask, "%s--mem-guard=%s", verdict->ask[0] ? " " : "",
                report_guard_text(report, cap_mb).text);
}

void advise_memory(const struct report *report, enum memory_limit limit, int64_t refused_kb,
                   struct verdict *verdict)
{
    bool at_guard = limit == LIMIT_GUARD && report->guard_mb > 0;
    if (report->mem_mb <= 0) {
        add_sentence(verdict, "Next time ask for more memory with --mem.");
        return;
    }
    if (refused_kb / KIB > LARGEST_NODE_MB) {
        add_sentence(verdict,
                     "No node has that much memory: check how the program works out that size.");
    } else if (at_guard && report->guard_fixed == 1) {
        advise_fixed_guard(report, refused_kb, verdict);
    } else if (report->oom_step_mem_mb > 0 && report->oom_step_mem_mb < report->mem_mb) {
        int64_t step_mb = 2 * report->oom_step_mem_mb;
        ask_for_memory(report, step_mb, verdict);
        TEXT_APPEND(verdict->advice, "Step %s had only %s of the job's %s: give its srun --mem=%s.",
                    report->oom_step, format_size(report->oom_step_mem_mb).text,
                    format_size(report->mem_mb).text, format_size_option(step_mb).text);
    } else {
        int64_t cap_mb = at_guard ? report->guard_mb : report->mem_mb;
        int64_t wanted_mb = scale(next_cap_mb(report, cap_mb, refused_kb), report->mem_mb, cap_mb);
        ask_for_memory(report,
                       wanted_mb > 2 * report->mem_mb ? round_up_mb(wanted_mb, ROUNDING_STEPS)
                                                      : wanted_mb,
                       verdict);
    }
}

void advise_time(const struct report *report, struct verdict *verdict)
{
    if (report->time_limit_s > 0)
        TEXT_APPEND(verdict->ask, "--time=%s", format_clock(2 * report->time_limit_s).text);
    else
        add_sentence(verdict, "Next time ask for more time with --time.");
}

void advise_cpus(const struct report *report, double wanted_cpus, struct verdict *verdict)
{
    double per_task =
        wanted_cpus * (double)max64(1, report->cpus_per_task) / (double)max64(1, report->cpus);
    TEXT_APPEND(verdict->ask, "--cpus-per-task=%.0f", per_task > 2 ? per_task : 2);
    add_sentence(verdict, "It needs more CPUs, or fewer threads.");
}

void advise_other_node(const struct report *report, const char *first, struct verdict *verdict)
{
    add_sentence(verdict, first);
    add_sentence(verdict, "Another node may do better.");
    if (*report_blamed_node(report))
        TEXT_APPEND(verdict->ask, "--exclude=%s", report_blamed_node(report));
}
