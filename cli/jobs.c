#include "cli/jobs.h"

#include "cli/ask.h"
#include "common/clock.h"
#include "common/text.h"
#include "slurm/controller.h"
#include "slurm/setup.h"

#include <string.h>

/* sbatch --wait can return while the job is still completing, and its report is on the way. */
#define REPORT_WAIT_MS (3 * SECOND_MS)
#define JUST_ENDED_MS (10 * SECOND_MS)

/* Up to this many tasks, it is quicker to ask for each than to read their whole array. */
#define TASKS_ASKED_SINGLY 50

struct job_names jobs_from_arguments(int count, char **arguments)
{
    struct job_names names = {0};
    struct error error;
    for (int i = 0; i < count; i++)
        if (!job_names_add(&names, arguments[i], &error))
            exit((int)complain(EXIT_USAGE, "%s", error.text));
    return names;
}

static int64_t row_member(const json_t *row)
{
    return max64(row_number(row, "array_task_id"), row_number(row, "het_offset"));
}

struct sorted_row {
    int64_t member;
    int64_t start_ms;
    size_t age;
};

static int compare_rows(const void *left, const void *right)
{
    const struct sorted_row *a = left;
    const struct sorted_row *b = right;
    if (a->member != b->member)
        return a->member < b->member ? -1 : 1;
    /* Not by their ends: a node that was cut off ends its attempt after the next has. */
    if (a->start_ms != b->start_ms)
        return a->start_ms > b->start_ms ? -1 : 1;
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
        order[i] = (struct sorted_row){row_member(json_array_get(rows, i)),
                                       row_number(json_array_get(rows, i), "start_ms"), i};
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
        } else if (row_number(row, "restart_count") >= row_number(later, "restart_count") ||
                   row_number(later, "is_cron") == 1) {
            reached_start = true;
        }
        if (!reached_start)
            json_array_insert(job, 0, row);
    }
    return jobs;
}

static enum exit_status fetch_singly(const struct task_list *tasks, struct query query,
                                     json_t *rows)
{
    enum exit_status status = EXIT_ANSWERED;
    const struct task_range *range;
    for (size_t i = 0; (range = task_list_range(tasks, i)); i++)
        for (query.member = range->first; query.member <= range->last && status == EXIT_ANSWERED;
             query.member++)
            status = attempts_fetch(query, rows);
    return status;
}

struct selection {
    const struct job_name *name;
    json_t *rows;
};

static bool add_named_rows(const json_t *page, void *context)
{
    const struct selection *selection = context;
    const json_t *rows = json_object_get(page, "attempts");
    for (size_t i = 0; i < json_array_size(rows); i++)
        if (job_name_has(selection->name, row_member(json_array_get(rows, i))))
            json_array_append(selection->rows, json_array_get(rows, i));
    return true;
}

enum exit_status jobs_fetch_rows(const struct job_name *name, struct query query, json_t *rows)
{
    size_t count_before = json_array_size(rows);
    query.family_id = name->id;
    query.member = name->member;
    if (name->tasks.task_count > TASKS_ASKED_SINGLY) {
        query.limit = UNSET;
        return ask_pages("attempts", query, add_named_rows, &(struct selection){name, rows});
    }
    if (name->tasks.task_count > 0)
        return fetch_singly(&name->tasks, query, rows);
    enum exit_status status = attempts_fetch(query, rows);
    if (status != EXIT_ANSWERED || json_array_size(rows) > count_before || name->member != UNSET)
        return status;
    /* A task of an array has a job id of its own as well. */
    query.family_id = UNSET;
    query.job_id = name->id;
    return attempts_fetch(query, rows);
}

enum exit_status jobs_fetch(const struct job_name *name, json_t **jobs)
{
    json_auto_t *rows = json_array();
    struct query query;
    fields_clear(query_fields, &query);
    enum exit_status status = jobs_fetch_rows(name, query, rows);
    json_decref(*jobs);
    *jobs = jobs_from_rows(rows);
    return status;
}

/* Nothing is stored, so the controller must say whether there is such a job. */
static enum exit_status find_unreported(const struct job_name *name, json_t **jobs,
                                        struct job_facts *facts)
{
    const char *text = name->text;
    struct error error;
    int64_t member =
        name->tasks.task_count > 0 ? task_list_range(&name->tasks, 0)->first : name->member;
    if (!controller_find_job(name->id, member, facts, &error))
        return complain(EXIT_NO_SUCH_JOB, "job %s is not in your history, and %s", text,
                        error.text);
    if (!facts->exists || (!ask_sees_all() && facts->job.uid != getuid()))
        return complain(EXIT_NO_SUCH_JOB, "there is no job %s of yours", text);
    const char *state = slurm_state_names[facts->outcome.slurm_state];
    if (!facts->has_started && facts->outcome.slurm_state == STATE_CANCELLED &&
        facts->job.restart_count == 0)
        return EXIT_ANSWERED;

    bool has_just_ended = facts->is_finished && wall_ms() - facts->outcome.end_ms < JUST_ENDED_MS;
    int64_t deadline_ms =
        steady_ms() + (facts->is_completing || has_just_ended ? REPORT_WAIT_MS : 0);
    enum exit_status status;
    while ((status = jobs_fetch(name, jobs)) == EXIT_ANSWERED && json_array_size(*jobs) == 0 &&
           steady_ms() < deadline_ms)
        sleep_ms(100);
    if (status != EXIT_ANSWERED || json_array_size(*jobs) > 0)
        return status;
    if (!facts->is_finished)
        return complain(EXIT_NOT_ENDED, "job %s is %s%s, and no attempt has ended yet", text, state,
                        facts->is_held ? " and held" : "");
    if (setup_is_switched_off(facts->request.place.partition))
        return complain(EXIT_NOT_ENDED, "job %s is %s, and is not recorded: the site has mode=off",
                        text, state);
    if (!facts->has_started)
        return complain(EXIT_NOT_ENDED, "job %s is %s, and no attempt of it is on record", text,
                        state);
    return complain(EXIT_NOT_ENDED, "job %s is %s on %s, and its report has not arrived", text,
                    state, facts->request.nodes);
}

enum exit_status jobs_find(const struct job_name *name, json_t **jobs, struct job_facts *facts)
{
    enum exit_status status = jobs_fetch(name, jobs);
    return status == EXIT_ANSWERED && json_array_size(*jobs) == 0
               ? find_unreported(name, jobs, facts)
               : status;
}

enum exit_status jobs_fetch_ended(const struct job_name *name, json_t **jobs)
{
    static struct job_facts facts;
    enum exit_status status = jobs_find(name, jobs, &facts);
    if (status == EXIT_ANSWERED && json_array_size(*jobs) == 0)
        return complain(EXIT_NO_RETRY, "job %s was cancelled before it started", name->text);
    return status;
}

void job_latest_attempt(const json_t *job, struct attempt *attempt)
{
    attempt_from_row(json_array_get(job, json_array_size(job) - 1), attempt);
}
