/*
 * retryd-size REQUEST: answers sbatch's questions about the history and the cluster, in JSON. It is
 * a program of its own so that sbatch loads none of our libraries, and can give up on it at any
 * moment.
 */
#include "cli/ask.h"
#include "cli/attempts.h"
#include "common/options/retry_on.h"
#include "common/text.h"
#include "rules/retry/names.h"
#include "rules/sizing/auto_size.h"
#include "slurm/cluster.h"
#include "slurm/timeout.h"

static bool read_history(const struct size_request *request, struct suggestion *suggestion,
                         struct attempt *last, struct error *why_not)
{
    struct query query;
    fields_clear(query_fields, &query);
    query.uid = getuid();
    query.limit = 1;
    /* What the daemon has yet to ask of the controller would take too long. */
    query.as_is = 1;
    TEXT_COPY(query.key, request->key);
    TEXT_COPY(query.name, request->key[0] ? "" : request->name);
    if (!query.key[0] && !name_tells_jobs_apart(query.name))
        return FAIL(why_not, "the job has no --job-name or --retry-key to go by");
    json_auto_t *page = ask_for("suggestion", query, why_not);
    if (!page || !fields_from_json(suggestion_fields, page, suggestion, why_not))
        return false;
    json_auto_t *latest =
        suggestion->runs > 0 ? ask_for("attempts", query, why_not) : json_object();
    const json_t *row = json_array_get(json_object_get(latest, "attempts"), 0);
    if (!row)
        return latest && FAIL(why_not, "there is no history with the %s '%.100s%.100s' yet",
                              query.key[0] ? "key" : "name", query.key, query.name);
    attempt_from_row(row, last);
    return last->report.job.het_job_id == UNSET ||
           FAIL(why_not, "a heterogeneous job's components have no history of their own");
}

static void check_names(const char *line, struct size_answer *answer)
{
    static struct options options;
    struct cluster cluster;
    struct change change;
    struct error error;
    if (!options_from_line(&options, line, &error) || !cluster_read(getuid(), 0, &cluster, &error))
        return;
    for (enum option_id id = OPTION_RETRY_OOM; id <= OPTION_RETRY_ERROR; id++)
        if (!answer->message[0] &&
            !change_names_exist(options_change(&options, id), &cluster, &error))
            TEXT_APPEND(answer->message, "--%s: %s", option_specs[id].name, error.text);
    for (size_t i = 0; retry_on_change(options.text[OPTION_RETRY_ON], i, &change); i++)
        if (!answer->message[0] && !change_names_exist(&change, &cluster, &error))
            TEXT_APPEND(answer->message, "--retry-on: %s", error.text);
}

int main(int argc, char **argv)
{
    static struct attempt last;
    struct size_request request;
    struct suggestion suggestion;
    struct size_answer answer = {{0}};
    struct error error;
    json_auto_t *object = argc == 2 ? json_loads(argv[1], 0, NULL) : NULL;
    if (!object || !fields_from_json(size_request_fields, object, &request, &error))
        return (int)complain(EXIT_USAGE, "this program is run by sbatch");
    controller_timeout_ms = SIZE_DEADLINE_MS;
    if (request.retries[0])
        check_names(request.retries, &answer);
    else if (read_history(&request, &suggestion, &last, &error))
        answer = auto_size(&request, &suggestion, &last.report, cluster_read);
    else
        TEXT_APPEND(answer.message, "keeps the script's sizes: %s", error.text);
    print_json(fields_to_json(size_answer_fields, &answer));
    return 0;
}
