/* retryd retry: another attempt for a job that has already ended. */
#include "cli/old_output.h"
#include "cli/refusals.h"
#include "cli/resubmit.h"
#include "cli/retry_args.h"
#include "common/name_table.h"
#include "common/text.h"
#include "rules/retry/driver.h"
#include "rules/retry/gres.h"
#include "rules/retry/machine.h"
#include "slurm/controller.h"
#include "slurm/requeue.h"

#include <inttypes.h>

/* After this many requests with no answer, the user is told how far the retry has come. */
#define SILENCES_MAX 3

/* An array's tasks that are submitted anew with the same options go in one of these. */
struct resubmission {
    struct report report; /* of the first */
    struct next_attempt next;
    enum script_state script;
    GString *tasks;
    GHashTable *paths;
};

struct run {
    struct options typed;
    bool is_dry;
    bool takes_all;
    bool has_mendable; /* a failure was refused, and --all would take it */
    struct refusals refusals;
    GQueue submissions;
    GHashTable *submissions_by_kind;
    GHashTable *seen; /* the job ids, as one may be named twice */
    size_t retried;
    enum exit_status failure;
};

static void note_failure(struct run *run, enum exit_status status)
{
    if (run->failure == EXIT_ANSWERED || status == EXIT_UNREACHABLE)
        run->failure = status;
}

static void decline(struct run *run, const struct report *report, enum exit_status status,
                    const char *why)
{
    refusals_add(&run->refusals, &report->job, why);
    note_failure(run, status);
}

struct by_hand {
    struct report attempt;
    struct retry retry;
    const struct action *plan;
    struct job_facts *facts;
};

/* The first look and the plan have been made already. */
static struct step_result take_step(void *context, struct action *plan)
{
    struct by_hand *job = context;
    *plan = *job->plan;
    return job->retry.serial == 0 || job->retry.step == RETRY_PLAN
               ? (struct step_result){STEP_DONE}
               : requeue_take_step(&job->retry, &job->attempt, job->facts);
}

static struct action drive(const struct report *report, const struct action *plan,
                           struct job_facts *facts, struct error *silence)
{
    struct by_hand job = {*report, .plan = plan, .facts = facts};
    fields_clear(action_fields, &job.attempt.action);
    job.attempt.policy.retry_is_default = 0;
    job.retry = retry_begin(&job.attempt);
    const struct retry_driver driver = {&job.retry, &job.attempt, facts, take_step, NULL, &job};
    for (int silences = 1; silences <= SILENCES_MAX && !retry_drive(&driver, RETRY_DONE, silence);
         silences++)
        continue;
    return job.retry.action;
}

static void requeue_by_hand(struct run *run, const struct report *report, const struct action *plan,
                            struct job_facts *facts, enum script_state script)
{
    struct error error;
    g_autoptr(GHashTable) paths = name_table_new(g_free);
    /* Slurm may start the job as soon as it is requeued, so the files are moved first, and back if
     * need be. */
    if (!old_output_add(report, false, paths, &error) ||
        (!run->is_dry && !old_output_move(paths, &error))) {
        decline(run, report, EXIT_NO_RETRY, error.text);
        return;
    }
    struct action action = run->is_dry ? *plan : drive(report, plan, facts, &error);
    old_output_settle(paths, action.state < ACTION_STOPPED ||
                                 text_starts_with(action.text, "requeued unchanged"));
    if (run->is_dry || action.state == ACTION_RETRIED) {
        printf("%s job %s%s: %s\n", run->is_dry ? "Would requeue" : "Requeued",
               job_label(&report->job).text,
               script == SCRIPT_UNSEEN ? ", with its script as it was submitted" : "",
               text_defang(action.text));
        run->retried++;
    } else if (action.state >= ACTION_STOPPED) {
        note_failure(run, complain(EXIT_NO_RETRY, "job %s is %s", job_label(&report->job).text,
                                   action.text));
    } else {
        run->failure = complain(EXIT_UNREACHABLE, "job %s may be queued again, but unchanged: %s",
                                job_label(&report->job).text, error.text);
    }
}

static void add_submission(struct run *run, const struct report *report, struct next_attempt next,
                           enum script_state script)
{
    /* A retry by hand starts at once, without the delay of an automatic one. */
    next.delay_ms = 0;
    int64_t id = array_or_job_id(&report->job);
    /* What has been mended goes as one array, with the most that any of its tasks needs. */
    bool is_mended = script >= SCRIPT_CHANGED || run->takes_all;
    json_auto_t *kind =
        json_pack("[I, o]", (json_int_t)id,
                  is_mended ? json_null() : retry_args_sbatch_options(report, &next));
    AUTO_FREE char *key = json_dumps(kind, JSON_COMPACT);
    struct resubmission *submission = g_hash_table_lookup(run->submissions_by_kind, key);
    g_autoptr(GHashTable) paths =
        submission ? g_hash_table_ref(submission->paths) : name_table_new(g_free);
    struct error error;
    if (!old_output_add(report, true, paths, &error)) {
        decline(run, report, EXIT_NO_RETRY, error.text);
        return;
    }
    if (!submission) {
        submission = name_table_entry(run->submissions_by_kind, key, sizeof *submission);
        *submission =
            (struct resubmission){*report, next, script, g_string_new(""), g_steal_pointer(&paths)};
        g_queue_push_tail(&run->submissions, submission);
    }
    if (next_attempt_cover(&submission->next, &next))
        submission->report = *report;
    if (report->job.array_task_id != UNSET)
        g_string_append_printf(submission->tasks, "%s%" PRId64, submission->tasks->len ? "," : "",
                               report->job.array_task_id);
}

/* Frees what the submission holds. */
static void submit(struct run *run, const struct resubmission *submission)
{
    const struct report *report = &submission->report;
    enum script_state script = submission->script;
    struct error error;
    /* Our options would override the #SBATCH lines that the user has just mended. */
    json_auto_t *options = script == SCRIPT_DIRECTIVES_CHANGED
                               ? json_array()
                               : retry_args_sbatch_options(report, &submission->next);
    g_autoptr(GHashTable) paths = submission->paths;
    g_autoptr(GString) tasks = submission->tasks;
    if (tasks->len > 0)
        json_array_append_new(options, resubmit_array_option(report, tasks->str));
    json_auto_t *command = resubmit_command(report, options, &error);
    struct job_identity whole = report->job;
    if (strchr(tasks->str, ','))
        whole = (struct job_identity){.job_id = report->job.array_job_id,
                                      .array_job_id = UNSET,
                                      .array_task_id = UNSET,
                                      .het_job_id = UNSET};
    if (command) {
        printf(script >= SCRIPT_CHANGED ? "The script of job %s has changed since it ran"
               : run->takes_all         ? "Job %s has failed"
                                        : "Slurm cannot requeue job %s any more",
               job_label(&whole).text);
        printf("%s. %s as a new job, with this environment: ",
               script == SCRIPT_DIRECTIVES_CHANGED ? ", and its own #SBATCH lines now set the sizes"
                                                   : "",
               run->is_dry ? "Would submit it" : "Submitting it");
        print_words(command);
    }
    bool is_submitted =
        command && (run->is_dry || (old_output_move(paths, &error) &&
                                    resubmit_run(report->submission.submit_dir, command, &error)));
    old_output_settle(paths, is_submitted);
    if (is_submitted) {
        run->retried++;
        return;
    }
    error_set(&error, "%s, and %s. `retryd next` gives the options to submit it with",
              script >= SCRIPT_CHANGED ? "its script has changed"
                                       : "Slurm cannot requeue it any more",
              error.text);
    decline(run, report, EXIT_NO_RETRY, error.text);
}

static void retry_one(struct run *run, const json_t *job, bool is_one_of_many)
{
    static struct attempt last;
    static struct action plan;
    static struct job_facts facts;
    const struct report *report = &last.report;
    job_latest_attempt(job, &last);
    if ((is_one_of_many && last.verdict.reason == REASON_OK) ||
        !name_table_add(run->seen, job_label(&report->job).text))
        return;
    if (report->job.uid != getuid() || report->job.batch != 1 || report->job.het_job_id != UNSET) {
        decline(run, report, EXIT_NO_RETRY,
                report->job.uid != getuid() ? "only its owner can retry it"
                                            : "it is not a plain batch job or an array task");
        return;
    }
    struct step_result result = {STEP_NO_ANSWER};
    if (controller_find_job(report->job.job_id, UNSET, &facts, &result.words))
        result = retry_args_plan(job, &run->typed, &last, &plan);
    bool is_known = facts.exists && facts.job.uid == report->job.uid;
    enum script_state script = resubmit_script_state(report);
    /* A failure that would only repeat may well be mended now. */
    bool is_mended = script >= SCRIPT_CHANGED || run->takes_all;
    if (is_mended && result.outcome == STEP_REFUSED && reason_is_failure(last.verdict.reason)) {
        result.outcome = STEP_DONE;
        plan.next = next_attempt_unchanged(&report->request);
    }
    run->has_mendable |= result.outcome == STEP_REFUSED && reason_is_failure(last.verdict.reason);
    bool is_anew = script >= SCRIPT_CHANGED || (run->takes_all && resubmit_has_script(report));
    bool has_moved_on = is_known && facts.job.restart_count > report->job.restart_count;
    /* It was ended in the queue with the rest of its array, so its failure stands. */
    bool was_dropped = has_moved_on && !facts.has_started &&
                       (report->policy.scout != UNSET || report->policy.fail_fast > 0);
    if (has_moved_on && !facts.is_finished)
        decline(run, report, EXIT_NOT_ENDED, "a later attempt is queued or running");
    else if (result.outcome != STEP_DONE)
        decline(run, report, result.outcome == STEP_REFUSED ? EXIT_NO_RETRY : EXIT_UNREACHABLE,
                result.words.text);
    else if (has_moved_on && !was_dropped)
        decline(run, report, EXIT_NO_RETRY,
                "a later attempt was cancelled, or its report has not arrived");
    /* A job that is requeued keeps its options, and its node would not hear of a new guard. */
    else if (is_known && !is_anew && !was_dropped && plan.next.watches != 1 &&
             !(facts.site_keeps_gres_types &&
               gres_changes_type(&report->request.gres, &plan.next.gres)) &&
             (facts.may_requeue || !facts.site_requeues))
        requeue_by_hand(run, report, &plan, &facts, script);
    else
        add_submission(run, report, plan.next, script);
}

static void retry_named(struct run *run, const struct job_name *name)
{
    json_auto_t *jobs = NULL;
    enum exit_status status = jobs_fetch_ended(name, &jobs);
    if (status != EXIT_ANSWERED) {
        note_failure(run, status);
        return;
    }
    bool is_many = json_array_size(jobs) > 1 || name->tasks.task_count > 0;
    for (size_t i = 0; i < json_array_size(jobs) && run->failure != EXIT_UNREACHABLE; i++)
        retry_one(run, json_array_get(jobs, i), is_many);
}

static enum exit_status run(int argc, char **argv)
{
    static const struct option own[] = {
        {"dry-run", no_argument, NULL, 'd'}, {"all", no_argument, NULL, 'a'}, HELP_OPTION};
    static struct run run;
    const struct option *options = retry_args_options(own, ARRAY_LENGTH(own));
    for (int option; (option = next_option(&retry_verb, argc, argv, options)) != -1;) {
        if (option == 'd')
            run.is_dry = true;
        else if (option == 'a')
            run.takes_all = true;
        else
            retry_args_set_option(option, optarg, &run.typed);
    }
    if (optind == argc)
        return complain(EXIT_USAGE, "name a job or an array, as in: retryd retry 4242");
    AUTO_JOB_NAMES struct job_names names = jobs_from_arguments(argc - optind, argv + optind);
    run.submissions_by_kind = name_table_new(g_free);
    run.seen = name_table_new(NULL);
    for (size_t i = 0; i < names.count && run.failure != EXIT_UNREACHABLE; i++)
        retry_named(&run, &names.names[i]);
    while (!g_queue_is_empty(&run.submissions))
        submit(&run, g_queue_pop_head(&run.submissions));
    refusals_say(&run.refusals, "job", " is not retried");
    if (run.has_mendable)
        complain(EXIT_NO_RETRY, "once the cause is mended, --all runs every failure again");
    if (run.retried == 0 && run.failure == EXIT_ANSWERED)
        return complain(EXIT_NO_RETRY, "no task of %s has failed", argv[optind]);
    return run.retried > 0 && run.failure != EXIT_UNREACHABLE ? EXIT_ANSWERED : run.failure;
}

const struct verb retry_verb = {
    "retry",
    "retry a job that has ended",
    "Usage: retryd retry JOB... [--retry=N] [--retry-REASON=CHANGES]... [--all] [--dry-run]\n"
    "Gives a job that has ended one more attempt; of 4242_[7,31-34] or a whole array,\n"
    "each task that failed.\n"
    "It keeps its id while Slurm remembers it. Otherwise, or if its script has changed,\n"
    "it is submitted anew.\n"
    "Exits 5 if nothing is retried. The --retry options are those of sbatch.\n\n"
    "  --all      you have mended the cause: submit every failure anew, as one array\n"
    "  --dry-run  only say what would be done\n",
    run,
};
