#include "rules/array/brief.h"

#include "common/options/options.h"
#include "common/text.h"
#include "rules/event.h"
#include "rules/slices.h"
#include "rules/verdict/evidence.h"

#include <string.h>

/* A row has the reason, the hint and the cause, and then these. Only add at the end. */
#define WORDS 3
#define AT(member) offsetof(struct brief, member)
static const size_t numbers[] = {
    AT(task),
    AT(job_id),
    AT(uid),
    AT(start_ms),
    AT(restart_count),
    AT(exit_code),
    AT(signal),
    AT(node_count),
    AT(is_slice),
    AT(is_curable),
    AT(budget),
    AT(efficiency.asked[RESOURCE_MEM]),
    AT(efficiency.used[RESOURCE_MEM]),
    AT(efficiency.asked[RESOURCE_TIME]),
    AT(efficiency.used[RESOURCE_TIME]),
    AT(efficiency.asked[RESOURCE_CPUS]),
    AT(efficiency.used[RESOURCE_CPUS]),
    AT(is_final),
    AT(is_given_up),
    AT(scout),
    AT(has_cancelled),
    AT(jitter_ms),
    AT(start_wait_ms),
    AT(submission),
};

static int64_t *number_at(struct brief *brief, size_t index)
{
    return (int64_t *)(void *)((char *)brief + numbers[index]);
}

/* What a job said last is no cause where memory, time, or somebody's scancel ended it. */
static const char *cause_of(const struct report *report, const struct verdict *verdict)
{
    if (verdict->hint == HINT_HIDDEN_FAILURE)
        return report->output.crash_line[0] ? without_spool_path(report->output.crash_line)
                                            : verdict->evidence[0];
    if (verdict->reason == REASON_NODE_FAIL)
        return verdict->evidence[0];
    bool has_spoken = verdict->reason == REASON_ERROR || verdict->reason == REASON_NETWORK;
    return has_spoken ? cause_line(&report->output) : "";
}

static int64_t budget_of(const struct report *report)
{
    struct options options = {0};
    struct error checked_at_start;
    options_from_line(&options, report->policy.retry_options, &checked_at_start);
    return options.given[OPTION_RETRY] ? options.retries : RETRIES_DEFAULT;
}

json_t *brief_row(const struct report *report, const struct verdict *verdict)
{
    struct brief brief = {
        .task = report->job.array_task_id,
        .job_id = report->job.job_id,
        .uid = report->job.uid,
        .start_ms = report->job.start_ms,
        .restart_count = report->job.restart_count,
        .exit_code = report->outcome.exit_code,
        .signal = report->outcome.signal,
        .node_count = report->request.node_count,
        .is_slice = is_resumed(EVIDENCE_OF(report)) || verdict->hint == HINT_SELF_REQUEUED,
        .is_curable = verdict_is_curable(verdict),
        .budget = reason_is_failure(verdict->reason) ? budget_of(report) : UNSET,
        .efficiency = efficiency_of(report),
        .is_final = is_final_failure(report, verdict),
        .is_given_up = report->policy.is_given_up,
        .scout = report->policy.scout,
        .has_cancelled = report->policy.cancelled_tasks[0] != '\0',
        .jitter_ms = report->request.jitter_ms,
        .start_wait_ms = report->usage.start_wait_ms,
        .submission = report->submission.id,
    };
    json_t *row = json_pack("[s, s, s]", reason_names[verdict->reason], hints[verdict->hint].name,
                            cause_of(report, verdict));
    for (size_t i = 0; i < ARRAY_LENGTH(numbers); i++)
        json_array_append_new(row, json_integer(*number_at(&brief, i)));
    return row;
}

static const char *word_at(const json_t *row, size_t index)
{
    const char *word = json_string_value(json_array_get(row, index));
    return word ? word : "";
}

struct brief brief_from_row(const json_t *row)
{
    int reason = TEXT_FIND(word_at(row, 0), reason_names);
    struct brief brief = {.reason = reason < 0 ? REASON_UNKNOWN : (enum reason)reason,
                          .hint = hint_find(word_at(row, 1)),
                          .cause = word_at(row, 2)};
    for (size_t i = 0; i < ARRAY_LENGTH(numbers); i++) {
        const json_t *number = json_array_get(row, WORDS + i);
        *number_at(&brief, i) = number ? json_integer_value(number) : UNSET;
    }
    return brief;
}

void brief_row_drop_cause(json_t *row)
{
    json_string_set(json_array_get(row, 2), "");
}
