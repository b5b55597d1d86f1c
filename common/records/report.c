#include "common/records/report.h"

#include "common/text.h"

#include <inttypes.h>
#include <string.h>

#define NUMBER(member) NUMBER_FIELD(struct report, member)
#define TEXT(member) TEXT_FIELD(struct report, member)
/* NOLINTNEXTLINE(bugprone-macro-parentheses): the argument is a path of members */
#define PLACE(at) TEXT(at.partition), TEXT(at.qos), TEXT(at.constraint), TEXT(at.excluded)
#define SERIES(name, series)                                                                 \
    {                                                                                        \
        "timeline." name, FIELD_IS_NUMBERS, offsetof(struct report, timeline.slots[series]), \
            TIMELINE_SLOTS * sizeof(int64_t)                                                 \
    }

static const struct field report_fields[] = {
    NUMBER(format),
    TEXT(cluster),
    NUMBER(job_id),
    TEXT(node),
    NUMBER(start_ms),
    NUMBER(revision),
    TEXT(role),
    NUMBER(batch),
    NUMBER(restart_count),
    NUMBER(array_job_id),
    NUMBER(array_task_id),
    NUMBER(het_job_id),
    NUMBER(het_offset),
    NUMBER(uid),
    TEXT(name),
    TEXT(nodes),
    PLACE(place),
    TEXT(required_nodes),
    TEXT(account),
    TEXT(reservation),
    TEXT(gres_per_node),
    TEXT(gres_per_job),
    NUMBER(association_id),
    NUMBER(tasks),
    NUMBER(mem_per_gpu),
    NUMBER(mem_mb),
    NUMBER(mem_per_cpu_mb),
    NUMBER(cpus),
    NUMBER(cpus_per_task),
    NUMBER(node_count),
    NUMBER(time_limit_s),
    TEXT(guard_mode),
    TEXT(guard_flags),
    NUMBER(guard_mb),
    NUMBER(guard_fixed),
    NUMBER(first_mem_mb),
    NUMBER(jitter_ms),
    TEXT(retry_key),
    TEXT(retry_options),
    NUMBER(retry_is_default),
    NUMBER(preemptions),
    NUMBER(knows_own_excluded),
    TEXT(own_excluded),
    NUMBER(site_max_retries),
    NUMBER(site_max),
    NUMBER(site_retry_rate),
    TEXT(action.state),
    TEXT(action.text),
    NUMBER(action.at_time_limit),
    NUMBER(action.raises_siblings),
    NUMBER(action.next.amounts),
    NUMBER(action.next.mem_per_cpu_mb),
    PLACE(action.next.place),
    NUMBER(action.next.avoids_node),
    NUMBER(action.next.delay_ms),
    NUMBER(submission),
    TEXT(submit_command),
    TEXT(submit_dir),
    NUMBER(script_is_file),
    NUMBER(script_words),
    TEXT(output_paths[0]),
    TEXT(output_paths[1]),
    NUMBER(end_ms),
    NUMBER(elapsed_s),
    NUMBER(exit_code),
    NUMBER(signal),
    TEXT(slurm_state),
    TEXT(stopped_by),
    NUMBER(preempted),
    TEXT(failed_node),
    TEXT(cause_node),
    NUMBER(cause_ms),
    NUMBER(slurm_polls_memory),
    NUMBER(timeline.origin_ms),
    NUMBER(timeline.length_ms),
    NUMBER(timeline.slot_ms),
    SERIES("memory_kb", SERIES_MEMORY_KB),
    SERIES("cpu_ms", SERIES_CPU_MS),
    SERIES("runnable_ms", SERIES_RUNNABLE_MS),
    SERIES("blocked_ms", SERIES_BLOCKED_MS),
    SERIES("io_kb", SERIES_IO_KB),
    SERIES("memory_stall_ms", SERIES_MEMORY_STALL_MS),
    SERIES("major_faults", SERIES_MAJOR_FAULTS),
    NUMBER(quiet.since_ms),
    NUMBER(quiet.cpu_ms),
    NUMBER(quiet.read_bytes),
    NUMBER(quiet.written_bytes),
    NUMBER(progress_ms),
    NUMBER(checked_ms),
    NUMBER(stalled_s),
    TEXT(waiting_on),
    NUMBER(memory_kb),
    NUMBER(peak_kb),
    NUMBER(process_peak_kb),
    NUMBER(process_capped_kb),
    NUMBER(oom_kills),
    NUMBER(oom_at_limit),
    NUMBER(peak_shared_kb),
    NUMBER(heap_limit_mb),
    TEXT(oom_step),
    NUMBER(oom_step_mem_mb),
    NUMBER(refusals),
    NUMBER(refusal_failures),
    NUMBER(refusal_deaths),
    NUMBER(refused_kb),
    TEXT(refused_program),
    TEXT(output_advice),
    TEXT(output_kind),
    TEXT(output_source),
    TEXT(output_line),
    NUMBER(output_lines_after),
    NUMBER(output_asked_kb),
    {NULL},
};

void report_init(struct report *report)
{
    fields_clear(report_fields, report);
    report->format = REPORT_FORMAT;
}

json_t *report_to_json(const struct report *report)
{
    return fields_to_json(report_fields, report);
}

void report_update_json(const struct report *report, json_t *object)
{
    for (const struct field *field = report_fields; field->name; field++)
        json_object_del(object, field->name);
    json_object_update_new(object, report_to_json(report));
}

bool report_from_json(const json_t *object, struct report *report, struct error *error)
{
    if (!fields_from_json(report_fields, object, report, error))
        return FAIL(error, "bad report: %s", error->text);
    if (report->format != REPORT_FORMAT)
        return FAIL(error, "bad report: its 'format' is not %d", REPORT_FORMAT);
    if (report->job_id == UNSET || report->uid == UNSET || report->start_ms == UNSET)
        return FAIL(error, "bad report: it needs 'job_id', 'uid' and 'start_ms'");
    static const char *const roles[] = {"", ROLE_RUNNING, ROLE_NODE_RECORD, ROLE_PRESUMED};
    for (size_t i = 0; i < ARRAY_LENGTH(roles); i++)
        if (report_has_role(report, roles[i]))
            return true;
    return FAIL(error, "bad report: its 'role' is not known");
}

bool report_has_role(const struct report *report, const char *role)
{
    return strcmp(report->role, role) == 0;
}

const char *report_blamed_node(const struct report *report)
{
    if (report->failed_node[0])
        return report->failed_node;
    return report->cause_node[0] ? report->cause_node : report->node;
}

struct guard_text report_guard_text(const struct report *report, int64_t size_mb)
{
    struct guard_option guard = {GUARD_ULIMIT};
    struct error left_as_default;
    char words[sizeof report->guard_mode + sizeof report->guard_flags] = "";
    TEXT_APPEND(words, "%s%s", report->guard_mode, report->guard_flags);
    guard_option_parse(words, &guard, &left_as_default);
    return guard_with_size(&guard, size_mb);
}

struct label report_job_label(const struct report *report)
{
    struct label label = {""};
    if (report->array_job_id != UNSET)
        TEXT_APPEND(label.text, "%" PRId64 "_%" PRId64, report->array_job_id,
                    report->array_task_id);
    else if (report->het_job_id != UNSET)
        TEXT_APPEND(label.text, "%" PRId64 "+%" PRId64, report->het_job_id, report->het_offset);
    else
        TEXT_APPEND(label.text, "%" PRId64, report->job_id);
    return label;
}

bool action_has_requeued(const struct action *action)
{
    return strcmp(action->state, ACTION_REQUEUED) == 0 ||
           strcmp(action->state, ACTION_RETRIED) == 0;
}

void action_sentence(const struct report *report, char *text, size_t size)
{
    const struct action *action = &report->action;
    text[0] = '\0';
    if (action_has_requeued(action))
        text_append(text, size, "It was put back in the queue for attempt %" PRId64 ": %s.",
                    report->restart_count + 2, action->text);
    else if (strcmp(action->state, ACTION_PLANNED) == 0)
        text_append(text, size,
                    "A retry was planned (%s), but the controller has not confirmed it.",
                    action->text);
    else if (action->state[0])
        text_append(text, size, "It was %s.", action->text);
}

struct next_attempt next_attempt_unchanged(const struct report *report)
{
    return (struct next_attempt){
        .amounts = {max64(0, report->mem_mb), max64(0, report->time_limit_s),
                    max64(1, report->cpus_per_task)},
        .mem_per_cpu_mb = report->mem_per_cpu_mb,
        .place = report->place,
    };
}
