#include "cli/explain.h"

#include "cli/present.h"
#include "cli/resubmit.h"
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
/* Without --all: of the ten lines that a plain failure may take. */
#define EVIDENCE_SHOWN 5
#define CHANGES_SHOWN 2

static void print_line(const char *prefix, const char *text)
{
    char line[PATH_MAX];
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

/* The short form leaves out the exit code if the job succeeded, or if there is too much to say. */
static void print_evidence(const struct verdict *verdict, size_t most, const char *indent)
{
    bool is_terse =
        most < EVIDENCE_MAX && (verdict->evidence[most][0] || verdict->reason == REASON_OK);
    for (size_t i = 0; i < EVIDENCE_MAX && verdict->evidence[i][0] && most > 0; i++) {
        if (is_terse && text_starts_with(verdict->evidence[i], "It exited with code"))
            continue;
        most--;
        print_line(indent, verdict->evidence[i]);
        putchar('\n');
    }
}

void explain_changes(const struct report *report, bool is_whole)
{
    const struct changes *changes = &report->changes;
    if (changes->success_ms == UNSET)
        return;
    int64_t age_ms = report->job.start_ms - changes->success_ms;
    printf("%sIt last succeeded as job", is_whole ? "\n" : "");
    print_line(" ", changes->success);
    if (age_ms >= MINUTE_MS) {
        int64_t unit_ms = age_ms >= DAY_MS ? DAY_MS : age_ms >= HOUR_MS ? HOUR_MS : MINUTE_MS;
        printf(", %s before", format_duration(age_ms / unit_ms * unit_ms).text);
    }
    printf(". Against that run:");
    size_t i = 0;
    for (; i < (is_whole ? CHANGES_MAX : CHANGES_SHOWN) && changes->sentences[i][0]; i++)
        print_line(is_whole ? "\n  " : " ", changes->sentences[i]);
    puts(i < CHANGES_MAX && changes->sentences[i][0] ? " --all has more." : "");
}

/* What can be pasted gets a line of its own, the last. */
static void print_ask(const struct verdict *verdict)
{
    struct ask_text ask = ask_format(&verdict->ask);
    if (ask.text[0]) {
        printf(ADVICE_ASK "%s", style_bold());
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
    if (parts[0] && efficiency_is_telling(&efficiency, RESOURCE_CPUS))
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
    if (hints[verdict->hint].phrase[0])
        printf(", %s%s", verdict->reason == REASON_OK ? "but " : "", hints[verdict->hint].phrase);
    printf("%s.\n", verdict->certain || verdict->reason == REASON_UNKNOWN ? "" : " (likely)");
}

/* A ulimit also counts untouched memory, which explains a refusal far above the peak. */
static bool guard_matters(const struct attempt *attempt)
{
    enum hint hint = attempt->verdict.hint;
    return attempt->report.request.guard_mode != GUARD_AUTO && hint == HINT_RESERVED_MEMORY;
}

static void print_in_full(const json_t *job)
{
    static struct attempt attempt;
    const struct report *report = &attempt.report;
    const char *indent = json_array_size(job) > 1 ? "  " : "";
    for (size_t i = 0; i < json_array_size(job); i++) {
        bool is_last = i + 1 == json_array_size(job);
        attempt_from_row(json_array_get(job, i), &attempt);
        putchar('\n');
        if (*indent)
            printf("Attempt %" PRId64 ":\n", attempt_number(&report->job));
        print_evidence(&attempt.verdict, EVIDENCE_MAX, indent);
        if (attempt.verdict.hint != HINT_NONE)
            printf("%sIts hint is %s.\n", indent, hints[attempt.verdict.hint].name);
        if (is_last)
            print_guard(&report->request, indent);
        print_would_have(report, indent);
        if (is_last)
            print_efficiency(report, indent);
        print_sparklines(report, "  ");
        print_gpus(&report->usage.gpu, "  ");
    }
}

/* Of a job that a retry has cured, the table of its attempts says enough. */
static void print_in_short(const json_t *job, const struct attempt *last)
{
    const struct report *report = &last->report;
    bool is_plain = json_array_size(job) == 1 && report->action.state == ACTION_NONE;
    bool is_cured = json_array_size(job) > 1 && last->verdict.reason == REASON_OK &&
                    last->verdict.hint == HINT_NONE && report->outcome.extended_s <= 0;
    if (json_array_size(job) > 1 && !is_cured)
        putchar('\n');
    if (!is_cured)
        print_evidence(&last->verdict, is_plain ? EVIDENCE_SHOWN : EVIDENCE_MAX, "");
    if (guard_matters(last))
        print_guard(&report->request, "");
    print_would_have(report, "");
    if (last->verdict.reason == REASON_OK && !is_cured)
        print_efficiency(report, "");
}

const char *log_of(const struct report *report)
{
    const char *path = report->output.paths[!report->output.paths[0][0]];
    return path[0] == '/' ? path : "";
}

static void print_paths(const struct report *report)
{
    char script[PATH_MAX];
    bool has_script = resubmit_script_path(report, script);
    if (*log_of(report))
        print_line("Log: ", log_of(report));
    if (has_script)
        print_line(*log_of(report) ? "  Script: " : "Script: ", script);
    if (has_script || *log_of(report))
        putchar('\n');
}

/* Only where `retryd retry` will take the job. */
static void print_next_command(const struct attempt *last)
{
    const struct report *report = &last->report;
    const struct verdict *verdict = &last->verdict;
    if (!reason_is_failure(verdict->reason) || report->job.batch != 1 ||
        report->job.uid != getuid() || report->job.het_job_id != UNSET ||
        report->job.is_cron == 1 || present_of(last).news[0] ||
        action_has_requeued(&report->action) || strstr(verdict->advice, "retryd retry"))
        return;
    bool is_curable = report->action.state == ACTION_NONE && verdict_is_curable(verdict);
    if (is_curable || (resubmit_has_script(report) && !ask_format(&verdict->ask).text[0]))
        printf(
            "%s %sretryd retry %s%s%s\n",
            is_curable ? "To try again with what it lacked:" : "Once that is mended:", style_bold(),
            job_label(&report->job).text, is_curable ? "" : " --all", style_plain());
}

void explain_job(const json_t *job, bool is_whole)
{
    static struct attempt last;
    job_latest_attempt(job, &last);
    print_verdict(&last);
    if (is_whole || json_array_size(job) > 1) {
        struct story story = story_of(job);
        putchar('\n');
        story_print(&story);
        print_attempt_table(job);
    }
    if (is_whole)
        print_in_full(job);
    else
        print_in_short(job, &last);
    explain_changes(&last.report, is_whole);
    sizes_advise(job, &last);
    struct action_text outlook =
        action_sentence(&last.report.action, attempt_number(&last.report.job));
    if (is_whole && (outlook.text[0] || last.verdict.advice[0] ||
                     ask_format(&last.verdict.ask).text[0] || *log_of(&last.report)))
        putchar('\n');
    print_paths(&last.report);
    if (outlook.text[0])
        puts(text_defang(outlook.text));
    if (action_has_requeued(&last.report.action))
        return;
    if (last.verdict.advice[0]) {
        print_line("", last.verdict.advice);
        putchar('\n');
    }
    print_next_command(&last);
    print_ask(&last.verdict);
}
