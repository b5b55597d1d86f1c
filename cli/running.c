#include "cli/running.h"

#include "cli/ask.h"
#include "cli/attempts.h"
#include "cli/table.h"
#include "common/clock.h"
#include "common/text.h"
#include "rules/forecast.h"

#include <inttypes.h>

static bool fetch(const struct job_facts *facts, struct report *report)
{
    struct query query;
    struct error error;
    fields_clear(query_fields, &query);
    query.job_id = facts->job.job_id;
    query.uid = facts->job.uid;
    query.as_is = 1;
    json_auto_t *answer = ask_quietly("progress", query);
    return row_report(json_array_get(json_object_get(answer, "attempts"), 0), report, &error) &&
           max64(0, report->job.restart_count) == facts->job.restart_count;
}

static struct label age_of(int64_t time_ms)
{
    return format_duration(max64(1, (wall_ms() - time_ms) / SECOND_MS) * SECOND_MS);
}

static double busy_cpus(const struct job_usage *usage)
{
    int last = timeline_slot_count(&usage->timeline) - 1;
    return last < 0 ? 0 : timeline_rate(&usage->timeline, SERIES_CPU_MS, 0, last);
}

static void print_use(const struct report *report, const struct job_facts *facts, int64_t limit_mb)
{
    struct table table = {0};
    table_row(&table, "", "so far", "limit", NULL);
    table_row(
        &table, "time", format_clock(facts->outcome.elapsed_s).text,
        format_clock(facts->request.time_limit_s > 0 ? facts->request.time_limit_s : UNSET).text,
        NULL);
    table_row(&table, "memory", NULL);
    table_cell(&table, "%s now, %s at its peak",
               format_size(divide_up(max64(0, report->usage.memory_kb), KIB)).text,
               format_size(max64(0, attempt_peak_mb(report))).text);
    table_cell(&table, "%s%s", format_size(limit_mb).text,
               limit_mb == report->request.mem_mb ? "" : ", its guard's cap");
    table_row(&table, "CPUs", NULL);
    table_cell(&table, "%.1f busy", busy_cpus(&report->usage));
    table_cell(&table, "%" PRId64, max64(1, report->request.cpus));
    const struct gpu_usage *gpu = &report->usage.gpu;
    if (gpu_percent(gpu) != UNSET) {
        table_row(&table, "GPUs", NULL);
        table_cell(&table, "%" PRId64 "%% busy", gpu_percent(gpu));
        table_cell(&table, "%" PRId64, gpu_count(gpu));
        table_row(&table, "GPU memory", NULL);
        table_cell(&table, "%s at its peak", format_size(gpu->peak_mb).text);
        table_cell(&table, "%s", format_size(gpu->total_mb).text);
    }
    table_print(&table, "  ");
}

static void print_signs_of_life(struct report *report, const struct job_facts *facts)
{
    int64_t limit_s = facts->request.time_limit_s;
    if (report->usage.progress_line[0])
        printf("It has got %s: %s\n", report->usage.is_stuck == 1 ? "no further than" : "to",
               text_defang(report->usage.progress_line));
    if (report->usage.needed_s > facts->outcome.elapsed_s)
        printf("At that rate it needs about %s in all%s.\n",
               format_clock(report->usage.needed_s).text,
               limit_s > 0 && report->usage.needed_s > limit_s ? ", which is over its limit" : "");
    if (report->outcome.extended_s > 0)
        printf("It has been given %s more time in place.\n",
               format_duration(report->outcome.extended_s * SECOND_MS).text);
    if (report->usage.checkpoint_ms != UNSET)
        printf("Its last checkpoint is %s old.\n", age_of(report->usage.checkpoint_ms).text);
    else if (report->checkpoint.path[0])
        printf("It has no checkpoint yet at %s.\n", text_defang(report->checkpoint.path));
}

struct running {
    struct report report;
    int64_t limit_mb;
    int64_t measured_ms;
    int64_t full_in_s; /* until its memory passes that limit; UNSET if it is not on course to */
};

/* NULL if its node has not told of it yet. */
static struct running *read_running(const struct job_facts *facts)
{
    static struct running running;
    const struct report *report = &running.report;
    if (facts->outcome.slurm_state != STATE_RUNNING || !fetch(facts, &running.report))
        return NULL;
    bool has_cap = report->request.guard_mb > 0 && report->request.guard_mode != GUARD_WATCH &&
                   !request_guard(&report->request).per_task;
    running.limit_mb = has_cap ? report->request.guard_mb : report->request.mem_mb;
    running.measured_ms = report->job.start_ms + max64(0, report->request.jitter_ms) +
                          max64(0, report->usage.timeline.length_ms);
    int64_t full_in_ms = forecast_full_in_ms(&report->usage.timeline, running.limit_mb * KIB);
    running.full_in_s = full_in_ms != UNSET && running.measured_ms + full_in_ms < facts->limit_ms
                            ? max64(1, (running.measured_ms + full_in_ms - wall_ms()) / SECOND_MS)
                            : UNSET;
    return &running;
}

void running_print(const struct job_facts *facts)
{
    struct running *running = read_running(facts);
    if (!running)
        return;
    struct report *report = &running->report;
    printf("Attempt %" PRId64 " of job %s is running. As measured on %s, %s ago:\n\n",
           attempt_number(&report->job), job_label(&facts->job).text, text_defang(report->job.node),
           age_of(running->measured_ms).text);
    print_use(report, facts, running->limit_mb);
    putchar('\n');
    print_signs_of_life(report, facts);
    if (running->full_in_s != UNSET)
        printf("Warning: its memory is rising, and is on course to pass %s in about %s.\n",
               format_size(running->limit_mb).text,
               format_duration(running->full_in_s * SECOND_MS).text);
}

json_t *running_json(const struct job_facts *facts)
{
    const struct running *running = read_running(facts);
    if (!running)
        return json_null();
    const struct report *report = &running->report;
    const struct job_usage *usage = &report->usage;
    const struct {
        const char *key;
        int64_t value;
    } numbers[] = {
        {"attempt", attempt_number(&report->job)},
        {"elapsed_s", facts->outcome.elapsed_s},
        {"time_limit_s", facts->request.time_limit_s > 0 ? facts->request.time_limit_s : UNSET},
        {"extended_s", max64(0, report->outcome.extended_s)},
        {"needed_s", usage->needed_s},
        {"used_mem_mb", divide_up(max64(0, usage->memory_kb), KIB)},
        {"peak_mem_mb", attempt_peak_mb(report)},
        {"mem_limit_mb", running->limit_mb},
        {"mem_full_in_s", running->full_in_s},
        {"cpus", report->request.cpus},
        {"gpus", gpu_count(&usage->gpu)},
        {"gpu_percent", gpu_percent(&usage->gpu)},
        {"peak_gpu_mem_mb", usage->gpu.peak_mb},
    };
    json_t *object = json_pack("{s:s, s:o, s:f, s:o, s:o}", "node", report->job.node, "measured",
                               date_or_null(running->measured_ms), "busy_cpus", busy_cpus(usage),
                               "progress", text_or_null(usage->progress_line), "checkpoint",
                               date_or_null(usage->checkpoint_ms));
    for (size_t i = 0; i < ARRAY_LENGTH(numbers); i++)
        json_object_set_new(object, numbers[i].key, number_or_null(numbers[i].value));
    return object;
}
