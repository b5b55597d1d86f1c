#include "daemon/verbs/jobs.h"

#include "common/text.h"

#include <string.h>

bool job_name_parse(const char *text, struct job_name *name, struct error *error)
{
    char copy[64];
    TEXT_COPY(copy, text);
    /* sbatch --parsable prints ID;CLUSTER. */
    copy[strcspn(copy, ";")] = '\0';
    char *member = copy;
    const char *id = strsep(&member, "_+");
    name->member = UNSET;
    if (parse_count(id, UINT32_MAX, &name->id, error) &&
        (!member || parse_count(member, UINT32_MAX, &name->member, error)))
        return true;
    return FAIL(error, "'%.60s' is not a job; write 4242, 4242_7 or 4242+1", text);
}

static int64_t row_number(const json_t *row, const char *key)
{
    const json_t *value = json_object_get(json_object_get(row, "report"), key);
    return value ? json_integer_value(value) : UNSET;
}

static int64_t row_member(const json_t *row)
{
    return max64(row_number(row, "array_task_id"), row_number(row, "het_offset"));
}

struct sorted_row {
    int64_t member;
    size_t age;
};

static int compare_rows(const void *left, const void *right)
{
    const struct sorted_row *a = left;
    const struct sorted_row *b = right;
    if (a->member != b->member)
        return a->member < b->member ? -1 : 1;
    return a->age < b->age ? -1 : 1;
}

static bool could_be_one_submission(const json_t *a, const json_t *b)
{
    return row_number(a, "uid") == row_number(b, "uid") &&
           row_number(a, "array_job_id") == row_number(b, "array_job_id") &&
           row_number(a, "het_job_id") == row_number(b, "het_job_id");
}

json_t *jobs_from_rows(const json_t *rows)
{
    size_t count = json_array_size(rows);
    json_t *jobs = json_array();
    AUTO_FREE struct sorted_row *order = calloc(count + 1, sizeof *order);
    if (!order)
        return jobs;
    for (size_t i = 0; i < count; i++)
        order[i] = (struct sorted_row){row_member(json_array_get(rows, i)), i};
    qsort(order, count, sizeof *order, compare_rows);

    json_t *job = NULL;
    bool reached_start = false;
    for (size_t i = 0; i < count; i++) {
        json_t *row = json_array_get(rows, order[i].age);
        const json_t *later = json_array_get(job, 0);
        if (!could_be_one_submission(row, json_array_get(rows, 0)))
            continue;
        if (!later || row_member(later) != order[i].member) {
            job = json_array();
            json_array_append_new(jobs, job);
            reached_start = false;
        } else if (row_number(row, "restart_count") >= row_number(later, "restart_count")) {
            reached_start = true;
        }
        if (!reached_start)
            json_array_insert(job, 0, row);
    }
    return jobs;
}

enum exit_status jobs_fetch(struct job_name name, json_t **jobs)
{
    json_auto_t *rows = json_array();
    struct query query;
    fields_clear(query_fields, &query);
    query.family_id = name.id;
    query.member = name.member;
    enum exit_status status = attempts_fetch(query, rows);
    /* A task of an array has a job id of its own as well. */
    if (status == EXIT_ANSWERED && json_array_size(rows) == 0 && name.member == UNSET) {
        query.family_id = UNSET;
        query.job_id = name.id;
        status = attempts_fetch(query, rows);
    }
    *jobs = jobs_from_rows(rows);
    return status;
}

void job_latest_attempt(const json_t *job, struct attempt *attempt)
{
    attempt_from_row(json_array_get(job, json_array_size(job) - 1), attempt);
}
