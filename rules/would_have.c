#include "rules/would_have.h"

#include "common/units.h"

/* On the wall clock; INT64_MAX for never. */
static int64_t memory_stop_ms(const struct report *report)
{
    return report->observed.guard_stops == 1 && report->usage.oom_kills > 0 ? report->usage.cause_ms
                                                                            : INT64_MAX;
}

static int64_t stall_stop_ms(const struct report *report)
{
    return report->observed.stalled_ms > 0 ? report->observed.stalled_ms : INT64_MAX;
}

static int64_t counted_kb(const struct report *report)
{
    return report->observed.guard_mode == GUARD_CGROUP || report->observed.guard_mode == GUARD_AUTO
               ? report->usage.peak_kb
               : max64(report->observed.capped_kb, report->usage.process_peak_kb);
}

struct would_have would_have(const struct report *report)
{
    const struct observation *observed = &report->observed;
    int64_t stop_ms = min64(memory_stop_ms(report), stall_stop_ms(report));
    bool stops = stop_ms != INT64_MAX;
    return (struct would_have){
        .refused_memory = observed->guard_mb > 0 && observed->guard_mode != GUARD_WATCH &&
                          counted_kb(report) / KIB > observed->guard_mb,
        .stopped = stops,
        .retried = observed->retry[0],
        .extended = observed->extension_s > 0 && report->outcome.slurm_state == STATE_TIMEOUT &&
                    report->usage.needed_s <= report->request.time_limit_s + observed->extension_s,
        .saved_s =
            stops && stop_ms > 0 ? max64(0, report->outcome.end_ms - stop_ms) / SECOND_MS : 0,
    };
}

json_t *would_have_sentences(const struct report *report)
{
    struct would_have done = would_have(report);
    json_t *sentences = json_array();
    if (done.refused_memory)
        json_array_append_new(sentences,
                              json_sprintf("A guard of %s would have held it back: it reached %s.",
                                           format_size(report->observed.guard_mb).text,
                                           format_size(divide_up(counted_kb(report), KIB)).text));
    if (done.stopped)
        json_array_append_new(
            sentences,
            json_sprintf(
                "It would have been stopped %s before its end, %s.",
                format_duration(min64(done.saved_s, MAX_DURATION_MS / SECOND_MS) * SECOND_MS).text,
                memory_stop_ms(report) <= stall_stop_ms(report) ? "at a kill for memory"
                                                                : "for a stall"));
    if (done.extended)
        json_array_append_new(sentences,
                              json_sprintf("It would have been given up to %s more time in place.",
                                           format_clock(report->observed.extension_s).text));
    if (done.retried)
        json_array_append_new(
            sentences, json_sprintf("It would have been retried: %s.", report->observed.retry));
    return sentences;
}
