/* retryd next: the options for the next attempt, for tools that resubmit by themselves. */
#include "cli/refusals.h"
#include "cli/retry_args.h"
#include "common/text.h"

#include <inttypes.h>
#include <string.h>

static enum exit_status fetch_key(const char *key, json_t *attempts)
{
    json_auto_t *rows = json_array();
    struct query query;
    fields_clear(query_fields, &query);
    TEXT_COPY(query.key, key);
    query.uid = getuid();
    query.limit = RETRIES_MAX + 1;
    enum exit_status status = attempts_fetch(query, rows);
    for (size_t i = json_array_size(rows); i > 0; i--)
        json_array_append(attempts, json_array_get(rows, i - 1));
    if (status == EXIT_ANSWERED && json_array_size(rows) == 0)
        return complain(EXIT_NO_SUCH_JOB, "no attempt of yours with the key '%s' has ended", key);
    return status;
}

/* The next attempt of one job, or one that suits several tasks of an array. */
struct answer {
    struct attempt last;
    struct next_attempt next;
    struct step_result result;
    struct task_list tasks;
};

static struct refusals refusals;

static json_t *answer_json(const struct answer *found)
{
    const struct attempt *last = &found->last;
    const struct next_attempt *next = &found->next;
    const struct step_result *result = &found->result;
    bool retries = result->outcome == STEP_DONE;
    json_t *answer = json_pack("{s:s, s:s, s:b, s:s?}", "job", job_label(&last->report.job).text,
                               "reason", reason_names[last->verdict.reason], "retry", retries,
                               "why_not", retries ? NULL : result->words.text);
    const struct {
        const char *key;
        int64_t value;
    } numbers[] = {
        {"mem_mb", next->amounts[RESOURCE_MEM]},
        {"mem_per_cpu_mb", next->mem_per_cpu_mb},
        {"time_limit_s", next->amounts[RESOURCE_TIME]},
        {"cpus_per_task", next->amounts[RESOURCE_CPUS]},
        {"delay_s", divide_up(next->delay_ms, SECOND_MS)},
    };
    for (size_t i = 0; i < ARRAY_LENGTH(numbers); i++)
        json_object_set_new(answer, numbers[i].key,
                            retries && numbers[i].value > 0 ? json_integer(numbers[i].value)
                                                            : json_null());
    json_t *options = retries ? retry_args_sbatch_options(&last->report, next) : json_array();
    AUTO_FREE char *tasks = task_list_format(&found->tasks, SIZE_MAX, NULL);
    if (tasks && *tasks) {
        json_array_append_new(options, json_sprintf("--array=%s", tasks));
        json_object_set_new(answer, "job",
                            json_sprintf("%" PRId64 "_[%s]", last->report.job.array_job_id, tasks));
    }
    json_object_set_new(answer, "options", options);
    return answer;
}

static void plan_next(const json_t *attempts, const struct options *typed, struct answer *answer)
{
    static struct action plan;
    answer->result = retry_args_plan(attempts, typed, &answer->last, &plan);
    answer->next = plan.next;
    if (answer->result.outcome == STEP_DONE && action_has_requeued(&answer->last.report.action)) {
        answer->result.outcome = STEP_REFUSED;
        error_set(&answer->result.words, "--retry has put it back in the queue already");
    }
}

static void join_task(const struct answer *task, struct answer *all)
{
    if (all->tasks.task_count == 0)
        *all = (struct answer){task->last, task->next, task->result};
    if (next_attempt_cover(&all->next, &task->next))
        all->last = task->last;
    task_list_add(&all->tasks, task->last.report.job.array_task_id);
}

static void plan_tasks(const json_t *jobs, const struct options *typed, struct answer *all)
{
    static struct answer task;
    job_latest_attempt(json_array_get(jobs, 0), &all->last);
    all->result = (struct step_result){STEP_REFUSED, {"none of the tasks has failed"}};
    for (size_t i = 0; i < json_array_size(jobs) && all->result.outcome != STEP_NO_ANSWER; i++) {
        job_latest_attempt(json_array_get(jobs, i), &task.last);
        if (task.last.verdict.reason == REASON_OK)
            continue;
        plan_next(json_array_get(jobs, i), typed, &task);
        if (task.result.outcome == STEP_REFUSED)
            refusals_add(&refusals, &task.last.report.job, task.result.words.text);
        if (task.result.outcome == STEP_DONE)
            join_task(&task, all);
        else if (all->tasks.task_count == 0 || task.result.outcome == STEP_NO_ANSWER)
            *all = (struct answer){task.last, task.next, task.result, all->tasks};
    }
}

static enum exit_status print_answer(const struct answer *found, bool as_json)
{
    if (found->result.outcome == STEP_NO_ANSWER)
        return complain(EXIT_UNREACHABLE, "the cluster's limits are not known: %s",
                        found->result.words.text);
    json_auto_t *answer = answer_json(found);
    if (as_json)
        print_json(json_incref(answer));
    else if (found->result.outcome == STEP_DONE)
        print_words(json_object_get(answer, "options"));
    if (found->result.outcome != STEP_DONE && !refusals.reasons)
        refusals_add(&refusals, &found->last.report.job, found->result.words.text);
    if (!as_json)
        refusals_say(&refusals, "do not retry job", "");
    return found->result.outcome == STEP_DONE ? EXIT_ANSWERED : EXIT_NO_RETRY;
}

static enum exit_status advise_key(const char *key, const struct options *typed, bool as_json)
{
    static struct answer answer;
    json_auto_t *attempts = json_array();
    enum exit_status status = fetch_key(key, attempts);
    if (status != EXIT_ANSWERED)
        return status;
    plan_next(attempts, typed, &answer);
    return print_answer(&answer, as_json);
}

static enum exit_status advise_job(const struct job_name *name, const struct options *typed,
                                   bool as_json)
{
    static struct answer answer;
    json_auto_t *jobs = NULL;
    enum exit_status status = jobs_fetch_ended(name, &jobs);
    if (status != EXIT_ANSWERED)
        return status;
    const json_t *first = json_array_get(jobs, 0);
    bool is_array = row_number(json_array_get(first, 0), "array_job_id") != UNSET;
    if (is_array && (json_array_size(jobs) > 1 || name->tasks.task_count > 0))
        plan_tasks(jobs, typed, &answer);
    else
        plan_next(first, typed, &answer);
    status = print_answer(&answer, as_json);
    task_list_free(&answer.tasks);
    return status;
}

static enum exit_status run(int argc, char **argv)
{
    static const struct option own[] = {
        {"key", required_argument, NULL, 'k'}, {"json", no_argument, NULL, 'j'}, HELP_OPTION};
    static struct options typed;
    const struct option *options = retry_args_options(own, ARRAY_LENGTH(own));
    const char *key = NULL;
    bool as_json = false;
    for (int option; (option = next_option(&next_verb, argc, argv, options)) != -1;) {
        if (option == 'k')
            key = optarg;
        else if (option == 'j')
            as_json = true;
        else
            retry_args_set_option(option, optarg, &typed);
    }
    if (!key == (optind == argc) || (key && !*key))
        return complain(EXIT_USAGE, "name a job or a key, as in: retryd next 4242");
    if (key)
        return advise_key(key, &typed, as_json);
    AUTO_JOB_NAMES struct job_names names = jobs_from_arguments(argc - optind, argv + optind);
    enum exit_status first_failure = EXIT_ANSWERED;
    for (size_t i = 0; i < names.count && first_failure != EXIT_UNREACHABLE; i++) {
        enum exit_status status = advise_job(&names.names[i], &typed, as_json);
        /* So that each job has its line. */
        if (status != EXIT_ANSWERED && !as_json && names.count > 1)
            putchar('\n');
        if (first_failure == EXIT_ANSWERED || status == EXIT_UNREACHABLE)
            first_failure = status;
    }
    return first_failure;
}

const struct verb next_verb = {
    "next",
    "print the sbatch options for the next attempt",
    "Usage: retryd next JOB... | --key KEY [--retry=N] [--retry-REASON=CHANGES]... [--json]\n"
    "Prints the sbatch options for the next attempt, or exits 5 and says why there should be "
    "none.\n"
    "For several tasks of an array, they end with an --array of the ones to run again.\n"
    "The --retry options are those of sbatch, and override the job's own.\n\n"
    "  --key KEY  go by all of your jobs that had --retry-key=KEY\n"
    "  --json     one JSON object, whether or not to retry\n",
    run,
};
