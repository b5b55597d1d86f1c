/* retryd suggest: the memory and time to ask for, from the user's own history. */
#include "cli/array/fetch.h"
#include "cli/job_search.h"
#include "cli/jobs.h"
#include "cli/sizes.h"
#include "cli/verbs.h"
#include "common/options/job_key.h"
#include "common/query.h"
#include "common/text.h"

#include <inttypes.h>
#include <string.h>

struct sized_task {
    int64_t id;
    struct suggestion suggestion;
};

static int compare_sizes(const void *left, const void *right)
{
    int64_t a = ((const struct sized_task *)left)->suggestion.mem_mb;
    int64_t b = ((const struct sized_task *)right)->suggestion.mem_mb;
    return (a > b) - (a < b);
}

static int compare_ids(const void *left, const void *right)
{
    int64_t a = ((const struct sized_task *)left)->id;
    int64_t b = ((const struct sized_task *)right)->id;
    return (a > b) - (a < b);
}

static void print_set(struct sized_task *set, size_t count, bool as_json)
{
    AUTO_TASK_LIST struct task_list tasks = {0};
    struct suggestion largest = set[count - 1].suggestion;
    qsort(set, count, sizeof *set, compare_ids);
    for (size_t i = 0; i < count; i++) {
        task_list_add(&tasks, set[i].id);
        largest.time_limit_s = max64(largest.time_limit_s, set[i].suggestion.time_limit_s);
    }
    AUTO_FREE char *list = task_list_format(&tasks, SIZE_MAX, NULL);
    json_auto_t *options = sizes_options(&largest);
    json_array_insert_new(options, 0, json_sprintf("--array=%s", list ? list : ""));
    if (as_json)
        print_json(json_pack("{s:s?, s:o, s:o, s:O}", "tasks", list, "mem_mb",
                             number_or_null(largest.mem_mb), "time_limit_s",
                             number_or_null(largest.time_limit_s), "options", options));
    else
        print_words(options);
}

/* Each set is a submission, so tasks within a half of each other share one. */
static void print_sets(struct sized_task *sized, size_t count, bool as_json)
{
    qsort(sized, count, sizeof *sized, compare_sizes);
    for (size_t first = 0, end = 0; first < count; first = end) {
        int64_t least_mb = sized[first].suggestion.mem_mb;
        while (end < count && sized[end].suggestion.mem_mb <= least_mb + least_mb / 2)
            end++;
        print_set(sized + first, end - first, as_json);
    }
}

/* The query's key has a %a. Prints a line for each set of tasks that need about the same. */
static enum exit_status suggest_per_task(struct query query, bool as_json)
{
    AUTO_TASKS struct tasks tasks = {0};
    struct job_name any = job_name_of(0, UNSET);
    struct suggestion of_all;
    enum exit_status status = sizes_fetch(query, &of_all);
    query.as_is = 1;
    if (status == EXIT_ANSWERED && of_all.runs > 0)
        status = array_fetch_matching(query, &any, &tasks);
    if (status == EXIT_ANSWERED && tasks.count == 0)
        return complain(EXIT_NO_SUCH_JOB, "no history: no array of yours had the key '%s'",
                        query.key);
    AUTO_FREE struct sized_task *sized = calloc(tasks.count + 1, sizeof *sized);
    if (!sized)
        return complain(EXIT_UNREACHABLE, "%m");
    for (size_t i = 0; i < tasks.count && status == EXIT_ANSWERED; i++) {
        struct query own = query;
        struct path_values values = {UNSET, UNSET, tasks.tasks[i].last->task};
        TEXT_COPY(own.key, job_key_expand(query.key, &values).text);
        sized[i].id = values.array_task_id;
        status = sizes_fetch(own, &sized[i].suggestion);
        /* It has only ever failed for another reason, so it may need as much as any. */
        if (sized[i].suggestion.runs <= 0)
            sized[i].suggestion = of_all;
    }
    if (status == EXIT_ANSWERED)
        print_sets(sized, tasks.count, as_json);
    return status;
}

static json_t *suggestion_json(const struct query *query, const struct suggestion *suggestion)
{
    return json_pack(
        "{s:o, s:o, s:o, s:o, s:o, s:o, s:o, s:o, s:o?}", "name", text_or_null(query->name), "key",
        text_or_null(query->key), "runs", number_or_null(suggestion->runs), "lower_bounds",
        number_or_null(suggestion->lower_bounds), "mem_mb", number_or_null(suggestion->mem_mb),
        "mem_per_cpu_mb", number_or_null(suggestion->mem_per_cpu_mb), "time_limit_s",
        number_or_null(suggestion->time_limit_s), "options", sizes_options(suggestion), "ladder",
        sizes_ladder_options(suggestion));
}

/* Only options go to stdout, so that it can stand in an sbatch command. */
static void print_text(const struct suggestion *suggestion, bool wants_ladder)
{
    char bounds[96] = "";
    if (suggestion->lower_bounds > 0)
        TEXT_APPEND(bounds, "; %" PRId64 " ran out of memory or time, and gave only a lower bound",
                    suggestion->lower_bounds);
    json_auto_t *ladder = sizes_ladder_options(suggestion);
    json_auto_t *options = sizes_options(suggestion);
    print_words(wants_ladder && ladder ? ladder : options);
    complain(EXIT_ANSWERED, "this rests on %" PRId64 " run%s%s", suggestion->runs,
             suggestion->runs == 1 ? "" : "s", bounds);
    if (ladder && !wants_ladder)
        complain(EXIT_ANSWERED, "they differ widely; --ladder starts smaller, and wastes less");
    else if (!ladder && wants_ladder)
        complain(EXIT_ANSWERED, "they do not show that a ladder would waste less than one size");
}

/* For the history that --auto-size and `why` would go by. */
static enum exit_status query_like(char *argument, struct query *query)
{
    static struct attempt last;
    AUTO_JOB_NAMES struct job_names names = job_search_arguments(1, &argument);
    json_auto_t *jobs = NULL;
    enum exit_status status = names.count == 1 ? jobs_fetch_ended(&names.names[0], &jobs)
                                               : complain(EXIT_USAGE, "give one job");
    if (status != EXIT_ANSWERED)
        return status;
    job_latest_attempt(json_array_get(jobs, 0), &last);
    *query = query_for_its_kind(&last.report, names.names[0].member == UNSET);
    return status;
}

static enum exit_status run(int argc, char **argv)
{
    static const struct option options[] = {
        {"name", required_argument, NULL, 'n'},
        {"key", required_argument, NULL, 'k'},
        {"ladder", no_argument, NULL, 'l'},
        {"per-task", no_argument, NULL, 't'},
        {"json", no_argument, NULL, 'j'},
        HELP_OPTION,
        {NULL},
    };
    struct query query;
    bool as_json = false;
    bool wants_ladder = false;
    bool is_per_task = false;
    fields_clear(query_fields, &query);
    for (int option; (option = next_option(&suggest_verb, argc, argv, options)) != -1;) {
        if (option == 'n')
            TEXT_COPY(query.name, optarg);
        else if (option == 'k')
            TEXT_COPY(query.key, optarg);
        as_json |= option == 'j';
        wants_ladder |= option == 'l';
        is_per_task |= option == 't';
    }
    if (argc - optind + !!query.name[0] + !!query.key[0] != 1)
        return complain(EXIT_USAGE,
                        "give one job, name or key, as in: retryd suggest --name align");
    enum exit_status status = optind < argc ? query_like(argv[optind], &query) : EXIT_ANSWERED;
    if (status != EXIT_ANSWERED)
        return status;
    query.uid = getuid();
    struct key_text of_a_task = job_key_expand(query.key, &(struct path_values){UNSET, UNSET, 0});
    if (is_per_task && (wants_ladder || strcmp(of_a_task.text, query.key) == 0))
        return complain(EXIT_USAGE, "--per-task takes a --key with %%a in it, and no --ladder");
    if (is_per_task)
        return suggest_per_task(query, as_json);
    struct suggestion suggestion;
    status = sizes_fetch(query, &suggestion);
    if (status != EXIT_ANSWERED)
        return status;
    if (as_json)
        print_json(suggestion_json(&query, &suggestion));
    else if (suggestion.runs > 0)
        print_text(&suggestion, wants_ladder);
    if (suggestion.runs > 0)
        return EXIT_ANSWERED;
    if (optind < argc && !as_json)
        return complain(EXIT_NO_SUCH_JOB,
                        "no history: no job like %s has succeeded, or run out of memory or time",
                        argv[optind]);
    return as_json ? EXIT_NO_SUCH_JOB
                   : complain(EXIT_NO_SUCH_JOB,
                              "no history: no job of yours with the %s '%s%s' has succeeded, or "
                              "run out of memory or time",
                              query.name[0] ? "name" : "key", query.name, query.key);
}

const struct verb suggest_verb = {
    "suggest",
    "print the memory and time to ask for, from history",
    "Usage: retryd suggest JOB | --name NAME | --key KEY [--ladder | --per-task] [--json]\n"
    "Prints the sbatch options for memory and time that your latest such jobs call for, and on\n"
    "stderr how many runs that rests on. With no history it prints no option, and exits 1.\n\n"
    "  --name NAME  go by your jobs with this name\n"
    "  --key KEY    go by your jobs that had --retry-key=KEY; a %a stands for any task\n"
    "  --ladder     a small start and --retry-oom, if the history shows that to waste less\n"
    "  --per-task   for a key with %a: a line for each set of tasks that need about the same\n"
    "  --json       one JSON object\n",
    run,
};
