#include "cli/explain.h"

#include "cli/present.h"
#include "cli/sizes.h"
#include "cli/story.h"
#include "cli/style.h"
#include "cli/table.h"
#include "common/text.h"
#include "rules/efficiency.h"
#include "rules/slices.h"
#include "rules/would_have.h"

#include <inttypes.h>
#include <string.h>

#define FEWEST_SLOTS_DRAWN 4

static void print_line(const char *prefix, const char *text)
{
    char line[JOB_NAME_SIZE + SENTENCE_SIZE];
    TEXT_COPY(line, text);
    printf("%s%s", prefix, text_defang(line));
}

static void print_title(const char *noun, const char *label, const char *name)
{
    printf("%s %s", noun, label);
    if (name[0]) {
        print_line(" (", name);
        putchar(')');
    }
}

static struct action_text what_followed(const struct attempt *attempt)
{
    const struct report *report = &attempt->report;
    const struct action *action = &report->action;
    if (report->outcome.never_started == 1 ||
        (action->requeuer == REQUEUED_BY_SLURM && !action_has_requeued(action)))
        return (struct action_text){"requeued by Slurm"};
    if (attempt->verdict.hint == HINT_SELF_REQUEUED)
        return (struct action_text){"requeued itself"};
    return action->state == ACTION_STOPPED ? (struct action_text){"stopped"}
                                           : action_summary(action);
}

static void print_guard(const struct job_request *request, const char *indent)
{
    static const char *const effects[GUARD_MODE_COUNT] = {
        [GUARD_ULIMIT] = "on each process's private memory",
        [GUARD_VMEM] = "on each process's address space",
        [GUARD_CGROUP] = "on the whole job, by a cgroup",
        [GUARD_AUTO] = "on what the job really uses",
        [GUARD_WATCH] = "that refuses nothing",
    };
    if (request->guard_mb == UNSET || request->guard_mode == GUARD_OFF)
        return;
    printf("%sIts guard was %s: a cap of %s %s.\n", indent, guard_mode_names[request->guard_mode],
           format_size(request->guard_mb).text, effects[request->guard_mode]);
    if (request->guard_is_auto == 1 && request->guard_mode != GUARD_AUTO)
        printf("%sThat is what auto falls back to, as this node's kernel cannot help.\n", indent);
}

static void print_would_have(const struct report *report, const char *indent)
{
    json_auto_t *sentences = would_have_sentences(report);
    for (size_t i = 0; i < json_array_size(sentences); i++) {
        printf("%smode=observe:", indent);
        print_line(" ", json_string_value(json_array_get(sentences, i)));
        putchar('\n');
    }
}

static void print_attempt_table(const json_t *job)
{
    struct table table = {0};
    struct attempt attempt;
    const struct report *report = &attempt.report;
    bool has_action = false;
    for (size_t i = 0; i < json_array_size(job); i++) {
        attempt_from_row(json_array_get(job, i), &attempt);
        has_action |= report->policy.retry_options[0] || what_followed(&attempt).text[0];
    }
    table_row(&table, "#", "reason", "node", "memory", "peak", "limit", "ran",
              has_action ? "then" : NULL, NULL);
    for (size_t i = 0; i < json_array_size(job); i++) {
        attempt_from_row(json_array_get(job, i), &attempt);
        table_row(&table, NULL);
        table_cell(&table, "%" PRId64, attempt_number(&report->job));
        table_cell(&table, "%s", reason_names[attempt.verdict.reason]);
        table_cell(&table, "%s",
                   report->request.nodes[0] ? report->request.nodes : report->job.node);
        table_cell(&table, "%s", format_size(report->request.mem_mb).text);
        table_cell(&table, "%s", format_size(attempt_peak_mb(report)).text);
        table_cell(&table, "%s", format_clock(attempt_time_limit_s(report)).text);
        table_cell(&table, "%s", format_clock(report->outcome.elapsed_s).text);
        if (what_followed(&attempt).text[0])
            table_cell(&table, "%s", what_followed(&attempt).text);
    }
    table_print(&table, "  ");
}

static void print_evidence(const struct verdict *verdict, const char *indent)
{
    for (size_t i = 0; i < EVIDENCE_MAX && verdict->evidence[i][0]; i++) {
        print_line(indent, verdict->evidence[i]);
        putchar('\n');
    }
}

void explain_changes(const struct report *report)
{
    const struct changes *changes = &report->changes;
    if (changes->success_ms == UNSET)
        return;
    int64_t age_ms = report->job.start_ms - changes->success_ms;
    printf("\nIt last succeeded as job");
    print_line(" ", changes->success);
    if (age_ms >= MINUTE_MS) {
        int64_t unit_ms = age_ms >= DAY_MS ? DAY_MS : age_ms >= HOUR_MS ? HOUR_MS : MINUTE_MS;
        printf(", %s before", format_duration(age_ms / unit_ms * unit_ms).text);
    }
    puts(". Against that run:");
    for (size_t i = 0; i < CHANGES_MAX && changes->sentences[i][0]; i++) {
        print_line("  ", changes->sentences[i]);
        putchar('\n');
    }
}

/* What can be pasted gets a line of its own, the last. */
static void print_advice(const struct verdict *verdict, const char *indent)
{
    if (verdict->advice[0]) {
        print_line(indent, verdict->advice);
        putchar('\n');
    }
    struct ask_text ask = ask_format(&verdict->ask);
    if (ask.text[0]) {
        printf("%s" ADVICE_ASK "%s", indent, style_bold());
        print_line("", ask.text);
        printf("%s\n", style_plain());
    }
}

/* A ramp is a leak, and a lone tall bar a spike. */
static void print_sparklines(const struct report *report, const char *indent)
{
    const struct timeline *timeline = &report->usage.timeline;
    int count = timeline_slot_count(timeline);
    if (count < FEWEST_SLOTS_DRAWN)
        return;
    double memory_kb[TIMELINE_SLOTS];
    double busy_cpus[TIMELINE_SLOTS];
    double drawn_kb = 0;
    for (int i = 0; i < count; i++) {
        memory_kb[i] = (double)max64(0, timeline->slots[SERIES_MEMORY_KB][i]);
        drawn_kb = memory_kb[i] > drawn_kb ? memory_kb[i] : drawn_kb;
        busy_cpus[i] = timeline_rate(timeline, SERIES_CPU_MS, i, i);
    }
    printf("%smemory  %s  peak %s%s\n", indent,
           style_sparkline(memory_kb, count, (double)report->usage.peak_kb).text,
           format_size(attempt_peak_mb(report)).text,
           drawn_kb * 2 + 16 * KIB < (double)report->usage.peak_kb ? ", in a spike between samples"
                                                                   : "");
    printf("%sCPU     %s  mean %.1f of %" PRId64 "\n", indent,
           style_sparkline(busy_cpus, count, (double)max64(1, report->request.cpus)).text,
           timeline_rate(timeline, SERIES_CPU_MS, 0, count - 1), max64(1, report->request.cpus));
}

static void print_gpus(const struct gpu_usage *gpu, const char *indent)
{
    if (gpu_percent(gpu) == UNSET)
        return;
    printf("%sGPU     mean %" PRId64 "%% of %" PRId64, indent, gpu_percent(gpu), gpu_count(gpu));
    print_line(" ", gpu->model);
    printf(", memory peak %s of %s\n", format_size(gpu->peak_mb).text,
           format_size(gpu->total_mb).text);
}

static void print_efficiency(const struct report *report, const char *indent)
{
    static const enum resource order[] = {RESOURCE_MEM, RESOURCE_CPUS, RESOURCE_TIME};
    struct efficiency efficiency = efficiency_of(report);
    char parts[128] = "";
    for (size_t i = 0; i < ARRAY_LENGTH(order); i++)
        if (efficiency_percent(&efficiency, order[i]) != UNSET)
            TEXT_APPEND(parts, ", %s %s", resources[order[i]].noun,
                        format_percent(efficiency_percent(&efficiency, order[i])).text);
    if (parts[0])
        printf("%sEfficiency:%s.\n", indent, parts + 1);
}

static void print_verdict(const struct attempt *attempt)
{
    const struct verdict *verdict = &attempt->verdict;
    struct present present = present_of(attempt);
    print_title("Job", job_label(&attempt->report.job).text, attempt->report.job.name);
    if (present.news[0]) {
        print_line(" ", present.news);
        if (attempt->report.job.is_cron == 1)
            printf(".\nIts last run");
        else
            printf(".\nAttempt %" PRId64, attempt_number(&attempt->report.job));
    }
    printf(" %s", verdict_phrase(verdict));
    if (!present.news[0] && attempt_number(&attempt->report.job) > 1)
        printf(" on attempt %" PRId64, attempt_number(&attempt->report.job));
    printf(": %s%s%s", style_of_reason(verdict->reason), reason_names[verdict->reason],
           style_plain());
    if (verdict->hint != HINT_NONE)
        print_line(", ", hints[verdict->hint].name);
    printf("%s.\n\n", verdict->certain || verdict->reason == REASON_UNKNOWN ? "" : " (likely)");
}

void explain_job(const json_t *job)
{
    struct attempt attempt;
    job_latest_attempt(job, &attempt);
    print_verdict(&attempt);
    struct story story = story_of(job);
    story_print(&story);
    print_attempt_table(job);

    bool has_several = json_array_size(job) > 1;
    for (size_t i = 0; i < json_array_size(job); i++) {
        attempt_from_row(json_array_get(job, i), &attempt);
        /* The table says enough of a slice that went as planned. */
        if (story_has_slice(&attempt) && i + 1 < json_array_size(job) &&
            (!attempt.report.checkpoint.path[0] ||
             progress_of(EVIDENCE_OF(&attempt.report)) == PROGRESS_MADE))
            continue;
        putchar('\n');
        if (has_several)
            printf("Attempt %" PRId64 ":\n", attempt_number(&attempt.report.job));
        print_evidence(&attempt.verdict, has_several ? "  " : "");
        print_guard(&attempt.report.request, has_several ? "  " : "");
        print_would_have(&attempt.report, has_several ? "  " : "");
        if (i + 1 == json_array_size(job))
            print_efficiency(&attempt.report, has_several ? "  " : "");
        print_sparklines(&attempt.report, "  ");
        print_gpus(&attempt.report.usage.gpu, "  ");
    }
    explain_changes(&attempt.report);
    sizes_advise(job, &attempt);
    struct action_text outlook =
        action_sentence(&attempt.report.action, attempt_number(&attempt.report.job));
    if (outlook.text[0] || attempt.verdict.advice[0] || ask_format(&attempt.verdict.ask).text[0])
        putchar('\n');
    if (outlook.text[0])
        puts(text_defang(outlook.text));
    if (!action_has_requeued(&attempt.report.action))
        print_advice(&attempt.verdict, "");
}
