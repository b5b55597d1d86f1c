#include "common/records/report.h"

#include "common/text.h"

#include <string.h>

const char *const role_names[ROLE_COUNT] = {"", "running", "part", "presumed"};

static const struct field envelope_fields[] = {
    NUMBER_FIELD(struct report, format, ANYONE),
    NUMBER_FIELD(struct report, revision, ANYONE),
    NUMBER_FIELD(struct report, awaits_controller, ANYONE),
    WORD_FIELD(struct report, role, role_names, ANYONE),
    {NULL},
};

static const struct {
    const struct field *fields;
    size_t offset;
} records[] = {
    {envelope_fields, 0},
    {identity_fields, offsetof(struct report, job)},
    {request_fields, offsetof(struct report, request)},
    {policy_fields, offsetof(struct report, policy)},
    {submission_fields, offsetof(struct report, submission)},
    {setup_fields, offsetof(struct report, setup)},
    {usage_fields, offsetof(struct report, usage)},
    {outcome_fields, offsetof(struct report, outcome)},
    {output_fields, offsetof(struct report, output)},
    {checkpoint_fields, offsetof(struct report, checkpoint)},
    {file_changes_fields, offsetof(struct report, files)},
    {changes_fields, offsetof(struct report, changes)},
    {action_fields, offsetof(struct report, action)},
    {observation_fields, offsetof(struct report, observed)},
};

void report_init(struct report *report)
{
    for (size_t i = 0; i < ARRAY_LENGTH(records); i++)
        fields_clear(records[i].fields, (char *)report + records[i].offset);
    report->format = REPORT_FORMAT;
}

json_t *report_to_json(const struct report *report)
{
    json_t *object = json_object();
    for (size_t i = 0; i < ARRAY_LENGTH(records); i++)
        fields_add_to_json(records[i].fields, (const char *)report + records[i].offset, object);
    return object;
}

/* Stored reports of release bf3bfc4 say RUNNING where its requeue stood in for the time limit. */
static void read_early_timeout(const json_t *object, struct report *report)
{
    if (json_integer_value(json_object_get(object, "action.at_time_limit")) == 1 &&
        report->outcome.slurm_state == STATE_RUNNING && report->action.state != ACTION_STOPPED)
        report->outcome.slurm_state = STATE_TIMEOUT;
}

bool report_from_json(const json_t *object, struct report *report, struct error *error)
{
    for (size_t i = 0; i < ARRAY_LENGTH(records); i++) {
        if (!fields_from_json(records[i].fields, object, (char *)report + records[i].offset,
                              error)) {
            report_init(report);
            return FAIL(error, "bad report: %s", error->text);
        }
    }
    if (report->format != REPORT_FORMAT)
        return FAIL(error, "bad report: its 'format' is not %d", REPORT_FORMAT);
    if (report->job.job_id == UNSET || report->job.uid == UNSET || report->job.start_ms == UNSET)
        return FAIL(error, "bad report: it needs 'job_id', 'uid' and 'start_ms'");
    const char *role = json_string_value(json_object_get(object, "role"));
    if (role && strcmp(role, role_names[report->role]) != 0)
        return FAIL(error, "bad report: its 'role' is not known");
    read_early_timeout(object, report);
    return true;
}

void report_withhold(struct report *report, enum audience viewer)
{
    for (size_t i = 0; i < ARRAY_LENGTH(records); i++) {
        for (const struct field *field = records[i].fields; field->name; field++) {
            char *member = (char *)report + records[i].offset + field->offset;
            if (field->audience >= viewer)
                continue;
            if (field->type == FIELD_IS_TEXT && *member)
                text_copy(member, field->size, WITHHELD);
            else
                fields_clear((const struct field[]){*field, {NULL}},
                             (char *)report + records[i].offset);
        }
    }
}

void report_forget_private(struct report *report)
{
    report->submission.submit_command[0] = report->submission.interpreter[0] = '\0';
    report->usage.progress_line[0] = '\0';
    report->submission.mail_user[0] = '\0';
    memset(report->usage.logs, 0, sizeof report->usage.logs);
}
