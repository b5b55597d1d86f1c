/* retryd why: finds each job that is named, and prints it in the form that is asked for. */
#include "common/clock.h"
#include "daemon/controller.h"
#include "daemon/verbs/explain.h"

#include <string.h>

/* sbatch --wait can return while the job is still completing, and its report is on the way. */
#define REPORT_WAIT_MS (3 * SECOND_MS)

enum form {
    FORM_TEXT,
    FORM_JSON,
    FORM_REASON
};

static void print_job_json(const json_t *job)
{
    struct attempt attempt;
    json_t *attempts = json_array();
    for (size_t i = 0; i < json_array_size(job); i++) {
        attempt_from_row(json_array_get(job, i), &attempt);
        json_array_append_new(attempts, attempt_json(&attempt));
    }
    job_latest_attempt(job, &attempt);
    json_t *object = attempt_job_json(&attempt);
    json_object_set_new(object, "attempts", attempts);
    print_json(object);
}

static void print_jobs(const json_t *jobs, enum form form)
{
    struct attempt first;
    job_latest_attempt(json_array_get(jobs, 0), &first);
    if (form == FORM_REASON) {
        puts(reason_names[explain_overall_reason(jobs)]);
    } else if (form == FORM_TEXT && json_array_size(jobs) > 1 &&
               first.report.array_job_id != UNSET) {
        explain_array(jobs);
    } else {
        for (size_t i = 0; i < json_array_size(jobs); i++) {
            if (form == FORM_TEXT && i > 0)
                putchar('\n');
            (form == FORM_JSON ? print_job_json : explain_job)(json_array_get(jobs, i));
        }
    }
}

/* No node ever saw it, so only the controller can say. */
static void print_never_started(const struct report *report, enum form form)
{
    struct attempt attempt = {*report, {.reason = REASON_CANCELLED, .certain = true}};
    if (form == FORM_JSON) {
        json_t *object = attempt_job_json(&attempt);
        json_object_set_new(object, "attempts", json_array());
        print_json(object);
    } else if (form == FORM_REASON) {
        puts(reason_names[REASON_CANCELLED]);
    } else {
        printf("Job %s was cancelled before it started: CANCELLED.\n",
               report_job_label(report).text);
    }
}

/* EXIT_NO_SUCH_JOB here means only that nothing is stored, and has not been complained of. */
static enum exit_status print_if_stored(struct job_name name, enum form form)
{
    json_auto_t *jobs = NULL;
    enum exit_status status = jobs_fetch(name, &jobs);
    if (status != EXIT_ANSWERED)
        return status;
    if (json_array_size(jobs) == 0)
        return EXIT_NO_SUCH_JOB;
    print_jobs(jobs, form);
    return EXIT_ANSWERED;
}

static enum exit_status explain(const char *text, struct job_name name, enum form form)
{
    enum exit_status status = print_if_stored(name, form);
    if (status != EXIT_NO_SUCH_JOB)
        return status;

    struct job_facts facts;
    struct error error;
    if (!controller_find_job(name.id, name.member, &facts, &error))
        return complain(status, "job %s is not in your history, and %s", text, error.text);
    if (!facts.exists || (getuid() != 0 && facts.report.uid != getuid()))
        return complain(status, "there is no job %s of yours", text);
    const char *state = facts.report.slurm_state;
    if (!facts.has_started && strcmp(state, "CANCELLED") == 0 && facts.report.restart_count == 0) {
        print_never_started(&facts.report, form);
        return EXIT_ANSWERED;
    }

    int64_t deadline_ms = steady_ms() + (facts.is_completing ? REPORT_WAIT_MS : 0);
    while ((status = print_if_stored(name, form)) == EXIT_NO_SUCH_JOB && steady_ms() < deadline_ms)
        sleep_ms(100);
    if (status != EXIT_NO_SUCH_JOB)
        return status;
    if (!facts.has_started || strcmp(state, "RUNNING") == 0 || strcmp(state, "SUSPENDED") == 0)
        return complain(EXIT_NOT_ENDED, "job %s is %s, and no attempt has ended yet", text, state);
    return complain(EXIT_NOT_ENDED,
                    "job %s is %s on %s, and its report has not reached this daemon", text, state,
                    facts.report.nodes);
}

static enum exit_status run(int argc, char **argv)
{
    static const struct option options[] = {
        {"json", no_argument, NULL, FORM_JSON},
        {"reason", no_argument, NULL, FORM_REASON},
        HELP_OPTION,
        {NULL},
    };
    enum form form = FORM_TEXT;
    for (int option; (option = next_option(&why_verb, argc, argv, options)) != -1;) {
        if (form != FORM_TEXT && form != (enum form)option)
            return complain(EXIT_USAGE, "choose one of --json and --reason");
        form = (enum form)option;
    }
    if (optind == argc)
        return complain(EXIT_USAGE, "name a job, as in: retryd why 4242");
    struct job_name name;
    struct error error;
    for (int i = optind; i < argc; i++)
        if (!job_name_parse(argv[i], &name, &error))
            return complain(EXIT_USAGE, "%s", error.text);

    enum exit_status first_failure = EXIT_ANSWERED;
    for (int i = optind; i < argc; i++) {
        if (form == FORM_TEXT && i > optind)
            putchar('\n');
        job_name_parse(argv[i], &name, &error);
        enum exit_status status = explain(argv[i], name, form);
        if (status == EXIT_UNREACHABLE)
            return status;
        if (first_failure == EXIT_ANSWERED)
            first_failure = status;
    }
    return first_failure;
}

const struct verb why_verb = {
    "why",
    "explain how jobs ended",
    "Usage: retryd why JOB... [--json | --reason]\n"
    "Explains how each job ended, and what to ask for next time.\n"
    "JOB is 4242, 4242_7, 4242+1, or a whole array, which is summed up by reason.\n\n"
    "  --json    one JSON object a line, for each job or task\n"
    "  --reason  one word, for the latest attempt that ended; for a whole array,\n"
    "            the commonest failure, or OK\n",
    run,
};
