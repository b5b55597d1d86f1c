/* retryd next: the options for the next attempt, for tools that resubmit by themselves. */
#include "cli/retry_args.h"
#include "common/text.h"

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

static enum exit_status fetch_job(const char *text, json_t *attempts)
{
    json_auto_t *jobs = NULL;
    enum exit_status status = jobs_fetch_ended(text, &jobs);
    if (status == EXIT_ANSWERED && json_array_size(jobs) > 1)
        return complain(EXIT_USAGE, "%s has %zu parts: name one, as in %s_0", text,
                        json_array_size(jobs), text);
    json_array_extend(attempts, json_array_get(jobs, 0));
    return status;
}

static json_t *answer_json(const struct attempt *last, const struct next_attempt *next,
                           const struct step_result *result)
{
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
    json_object_set_new(answer, "options",
                        retries ? retry_args_sbatch_options(&last->report, next) : json_array());
    return answer;
}

static enum exit_status advise(const json_t *attempts, const struct options *typed, bool as_json)
{
    static struct attempt last;
    static struct plan plan;
    struct step_result result = retry_args_plan(attempts, typed, &last, &plan);
    if (result.outcome == STEP_NO_ANSWER)
        return complain(EXIT_UNREACHABLE, "the cluster's limits are not known: %s",
                        result.words.text);
    if (result.outcome == STEP_DONE && action_has_requeued(&last.report.action)) {
        result.outcome = STEP_REFUSED;
        error_set(&result.words, "--retry has put it back in the queue already");
    }
    json_t *answer = answer_json(&last, &plan.action.next, &result);
    if (!as_json && result.outcome == STEP_DONE)
        print_words(json_object_get(answer, "options"));
    if (as_json)
        print_json(json_incref(answer));
    json_decref(answer);
    if (result.outcome == STEP_DONE)
        return EXIT_ANSWERED;
    return as_json ? EXIT_NO_RETRY
                   : complain(EXIT_NO_RETRY, "do not retry job %s: %s",
                              job_label(&last.report.job).text, result.words.text);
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
    if (argc - optind != (key ? 0 : 1) || (key && !*key))
        return complain(EXIT_USAGE, "name one job or one key, as in: retryd next 4242");
    json_auto_t *attempts = json_array();
    enum exit_status status = key ? fetch_key(key, attempts) : fetch_job(argv[optind], attempts);
    return status == EXIT_ANSWERED ? advise(attempts, &typed, as_json) : status;
}

const struct verb next_verb = {
    "next",
    "print the sbatch options for the next attempt",
    "Usage: retryd next JOB | --key KEY [--retry=N] [--retry-REASON=CHANGES]... [--json]\n"
    "Prints the sbatch options for the next attempt, or exits 5 and says why there should be "
    "none.\n"
    "The --retry options are those of sbatch, and override the job's own.\n\n"
    "  --key KEY  go by all of your jobs that had --retry-key=KEY\n"
    "  --json     one JSON object, whether or not to retry\n",
    run,
};
