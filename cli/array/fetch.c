#include "cli/array/fetch.h"

#include "cli/ask.h"

struct fetch {
    const struct job_name *name;
    struct tasks *tasks;
};

static bool add_briefs(const json_t *page, void *context)
{
    const struct fetch *fetch = context;
    const json_t *rows = json_object_get(page, "briefs");
    for (size_t i = 0; i < json_array_size(rows); i++) {
        struct brief brief = brief_from_row(json_array_get(rows, i));
        if (brief.task != UNSET && job_name_has(fetch->name, brief.task))
            tasks_add(fetch->tasks, brief);
    }
    return true;
}

enum exit_status array_fetch_matching(struct query query, const struct job_name *name,
                                      struct tasks *tasks)
{
    struct fetch fetch = {name, tasks};
    enum exit_status status = ask_pages("briefs", query, add_briefs, &fetch);
    tasks_sort(tasks);
    return status;
}

enum exit_status array_fetch(const struct job_name *name, struct tasks *tasks,
                             struct attempt *latest)
{
    json_auto_t *rows = json_array();
    struct query query;
    if (name->member != UNSET)
        return EXIT_ANSWERED;
    fields_clear(query_fields, &query);
    query.family_id = name->id;
    query.limit = 1;
    enum exit_status status = attempts_fetch(query, rows);
    if (status != EXIT_ANSWERED || row_number(json_array_get(rows, 0), "array_job_id") != name->id)
        return status;
    attempt_from_row(json_array_get(rows, 0), latest);
    query.limit = UNSET;
    query.as_is = 1;
    return array_fetch_matching(query, name, tasks);
}

bool array_fetch_attempt(const struct brief *brief, struct attempt *attempt)
{
    struct query query;
    fields_clear(query_fields, &query);
    query.job_id = brief->job_id;
    query.as_is = 1;
    json_auto_t *page = ask_quietly("attempts", query);
    const json_t *rows = json_object_get(page, "attempts");
    for (size_t i = 0; i < json_array_size(rows); i++) {
        if (row_number(json_array_get(rows, i), "start_ms") == brief->start_ms) {
            attempt_from_row(json_array_get(rows, i), attempt);
            return true;
        }
    }
    return false;
}
