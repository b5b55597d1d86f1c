/* retryd why: finds each job that is named, and prints it in the form that is asked for. */
#include "cli/array/screen.h"
#include "cli/attempts.h"
#include "cli/explain.h"
#include "cli/job_search.h"
#include "cli/present.h"
#include "cli/resubmit.h"
#include "cli/running.h"
#include "cli/sizes.h"
#include "cli/story.h"
#include "cli/verbs.h"
#include "common/text.h"
#include "slurm/controller.h"

#include <string.h>

enum form {
    FORM_TEXT,
    FORM_JSON,
    FORM_REASON
};

/* NULL unless another attempt is running. */
static const struct job_facts *facts_if_running(const struct attempt *last)
{
    static struct job_facts facts;
    struct error unheard;
    const char *state = present_of(last).state;
    return state && strcmp(state, "running") == 0 &&
                   controller_find_job(last->report.job.job_id, UNSET, &facts, &unheard)
               ? &facts
               : NULL;
}

static void print_job_json(const json_t *job, bool is_alone)
{
    struct attempt attempt;
    json_t *attempts = json_array();
    for (size_t i = 0; i < json_array_size(job); i++) {
        attempt_from_row(json_array_get(job, i), &attempt);
        json_t *object = attempt_json(&attempt);
        json_object_set_new(object, "lost_s", number_or_null(story_lost_s(&attempt)));
        json_array_append_new(attempts, object);
    }
    job_latest_attempt(job, &attempt);
    sizes_advise(job, &attempt);
    const char *state = present_of(&attempt).state;
    json_t *object = attempt_job_json(&attempt);
    json_object_set_new(object, "state", state ? json_string(state) : json_null());
    struct story story = story_of(job);
    json_object_set_new(object, "slices", number_or_null(story.slices > 0 ? story.slices : UNSET));
    json_object_set_new(object, "work_s", json_integer(story.work_s));
    json_object_set_new(object, "lost_s", number_or_null(story.lost_s));
    char script[PATH_MAX];
    const struct job_facts *facts = is_alone ? facts_if_running(&attempt) : NULL;
    json_object_set_new(object, "running", facts ? running_json(facts) : json_null());
    json_object_set_new(object, "log", text_or_null(log_of(&attempt.report)));
    json_object_set_new(object, "script",
                        text_or_null(resubmit_script_path(&attempt.report, script) ? script : ""));
    json_object_set_new(object, "attempts", attempts);
    print_json(object);
}

static void print_job_text(const json_t *job, bool is_whole)
{
    struct attempt last;
    explain_job(job, is_whole);
    job_latest_attempt(job, &last);
    const struct job_facts *facts = facts_if_running(&last);
    if (facts) {
        putchar('\n');
        running_print(facts);
    }
}

static enum reason overall_reason(const json_t *jobs)
{
    size_t counts[REASON_COUNT] = {0};
    for (size_t i = 0; i < json_array_size(jobs); i++) {
        struct attempt attempt;
        job_latest_attempt(json_array_get(jobs, i), &attempt);
        counts[attempt.verdict.reason]++;
    }
    return reason_commonest(counts);
}

static void print_jobs(const json_t *jobs, enum form form, bool is_whole)
{
    struct attempt first;
    if (form == FORM_REASON) {
        puts(reason_names[overall_reason(jobs)]);
        return;
    }
    job_latest_attempt(json_array_get(jobs, 0), &first);
    present_read(&first.report);
    for (size_t i = 0; i < json_array_size(jobs); i++) {
        if (form == FORM_TEXT && i > 0)
            putchar('\n');
        if (form == FORM_JSON)
            print_job_json(json_array_get(jobs, i), json_array_size(jobs) == 1);
        else
            print_job_text(json_array_get(jobs, i), is_whole);
    }
}

/* No node ever saw it, so only the controller can say. */
static void print_never_started(const struct job_identity *job, enum form form)
{
    struct attempt attempt = {.verdict = {.reason = REASON_CANCELLED, .certain = true}};
    report_init(&attempt.report);
    attempt.report.job = *job;
    if (form == FORM_JSON) {
        json_t *object = attempt_job_json(&attempt);
        json_object_set_new(object, "state", json_string("cancelled"));
        json_object_set_new(object, "attempts", json_array());
        print_json(object);
    } else if (form == FORM_REASON) {
        puts(reason_names[REASON_CANCELLED]);
    } else {
        printf("Job %s was cancelled before it started: CANCELLED.\n", job_label(job).text);
    }
}

static void print_running_json(const struct job_facts *facts)
{
    struct attempt attempt = {0};
    report_init(&attempt.report);
    attempt.report.job = facts->job;
    json_t *object = attempt_job_json(&attempt);
    json_object_update_new(object, json_pack("{s:n, s:s, s:o, s:[]}", "reason", "state", "running",
                                             "running", running_json(facts), "attempts"));
    print_json(object);
}

/* False if it has only one task, which is then better told as a job. */
static bool print_array(const struct job_name *name, struct tasks *tasks,
                        const struct attempt *latest, bool is_whole)
{
    AUTO_WAITING_TASKS struct waiting_tasks waiting = {0};
    present_read(&latest->report);
    present_of_array(name, tasks, &waiting);
    if (tasks->count == 1 && waiting.count == tasks->tasks[0].has_moved_on)
        return false;
    array_print(&(struct array_view){name, latest, tasks, &waiting, is_whole});
    /* One of its own tasks is no earlier run of the array. */
    if (strtoll(latest->report.changes.success, NULL, 10) != latest->report.job.array_job_id)
        explain_changes(&latest->report, true);
    return true;
}

static enum exit_status explain(const struct job_name *name, enum form form, bool is_whole)
{
    static struct job_facts facts;
    static struct attempt latest;
    AUTO_TASKS struct tasks tasks = {0};
    enum exit_status status =
        form == FORM_JSON ? EXIT_ANSWERED : array_fetch(name, &tasks, &latest);
    if (status != EXIT_ANSWERED)
        return status;
    if (tasks.count > 0 && form == FORM_REASON)
        puts(reason_names[tasks_overall_reason(&tasks)]);
    if (tasks.count > 0 && (form == FORM_REASON || print_array(name, &tasks, &latest, is_whole)))
        return status;

    json_auto_t *jobs = NULL;
    status = jobs_find(name, &jobs, &facts);
    if (status == EXIT_NOT_ENDED && form == FORM_TEXT)
        running_print(&facts);
    else if (status == EXIT_NOT_ENDED && form == FORM_JSON &&
             facts.outcome.slurm_state == STATE_RUNNING)
        print_running_json(&facts);
    else if (status == EXIT_ANSWERED && json_array_size(jobs) == 0)
        print_never_started(&facts.job, form);
    else if (status == EXIT_ANSWERED)
        print_jobs(jobs, form, is_whole);
    return status;
}

static enum exit_status run(int argc, char **argv)
{
    static const struct option options[] = {
        {"json", no_argument, NULL, FORM_JSON},
        {"reason", no_argument, NULL, FORM_REASON},
        {"all", no_argument, NULL, 'a'},
        HELP_OPTION,
        {NULL},
    };
    enum form form = FORM_TEXT;
    bool is_whole = false;
    for (int option; (option = next_option(&why_verb, argc, argv, options)) != -1;) {
        if (option == 'a')
            is_whole = true;
        else if (form == FORM_TEXT || form == (enum form)option)
            form = (enum form)option;
        else
            return complain(EXIT_USAGE, "choose one of --json and --reason");
    }
    /* A script whose variable is empty must not get another job's answer. */
    if (optind == argc && form == FORM_REASON)
        return complain(EXIT_USAGE, "name a job, as in: retryd why 4242");
    if (optind == argc) {
        struct job_name latest;
        enum exit_status status = job_search_latest_failure(&latest);
        return status == EXIT_ANSWERED ? explain(&latest, form, is_whole) : status;
    }

    AUTO_JOB_NAMES struct job_names names = job_search_arguments(argc - optind, argv + optind);
    enum exit_status first_failure = EXIT_ANSWERED;
    for (size_t i = 0; i < names.count; i++) {
        if (form == FORM_TEXT && i > 0)
            putchar('\n');
        enum exit_status status = explain(&names.names[i], form, is_whole);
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
    "Usage: retryd why [JOB]... [--all | --json | --reason]\n"
    "Says where each job stands now, how its attempts ended, and what to ask for next time.\n"
    "Of a running job, it shows the use so far. With no job, it explains your latest failure.\n"
    "JOB is 4242, 4242_7, 4242_[7,31-34], 4242+1, or a whole array, which is summed up.\n"
    "It may also be a log, such as slurm-4242.out, or a name, for your latest such job.\n\n"
    "  --all     every attempt's evidence and use, and every task of an array\n"
    "  --json    one JSON object a line, for each job or task\n"
    "  --reason  one word, for the latest attempt that ended; for several tasks,\n"
    "            the commonest failure, or OK\n",
    run,
};
