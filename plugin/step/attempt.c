#include "plugin/step/attempt.h"

#include "common/reasons.h"
#include "common/signal_names.h"
#include "common/text.h"
#include "plugin/notice.h"
#include "plugin/stepd_conf.h"
#include "plugin/task/output_files.h"
#include "plugin/task/restore.h"
#include "plugin/variables.h"

#include <inttypes.h>
#include <string.h>

#define SLURMS_WARNING_S 60

/* Slurm writes it as [R][B]:SIGNAL[@SECONDS]. */
void attempt_read_warning(spank_t spank, struct warning *warning)
{
    char text[64] = "";
    struct error forged;
    launch_read_text(spank, NOTE_WARNING, text, sizeof text);
    char *colon = strrchr(text, ':');
    char *seconds = colon ? colon + 1 : text;
    const char *name = strsep(&seconds, "@");
    struct warning given = {0, SLURMS_WARNING_S, colon && memchr(text, 'B', (size_t)(colon - text)),
                            job_env_has(spank, NOTE_SENDS_WARNING)};
    if (signal_parse(name, &given.signal, &forged) &&
        (!seconds || parse_count(seconds, UINT16_MAX, &given.lead_s, &forged)))
        *warning = given;
}

static void describe_warning(const struct warning *warning, struct report *report)
{
    if (warning->signal <= 0)
        return;
    report->request.warning_signal = warning->signal;
    report->request.warning_s = warning->lead_s;
    report->request.warns_script = warning->is_for_script;
    report->outcome.was_warned = warning->is_ours ? 0 : UNSET;
}

void attempt_ask(spank_t spank, const struct request *request, struct question *question)
{
    bool has_fixed_guard = request->job.guard.amount.size_mb > 0;
    if (options_want_retries(&request->job) || has_fixed_guard)
        question->submission = max64(0, job_env_number(spank, NOTE_SUBMISSION));
    if (has_fixed_guard && options_change(&request->job, OPTION_RETRY_OOM)->siblings &&
        launch_item(spank, S_JOB_ARRAY_TASK_ID) != UNSET)
        question->array_job_id = launch_item(spank, S_JOB_ARRAY_ID);
}

static void scale_guard(const struct launch *launch, int64_t first_mem_mb, struct request *request)
{
    const struct guard_option *guard = &request->job.guard;
    struct error cannot_happen;
    int64_t size_mb = guard_scale_mb(guard->amount.size_mb, first_mem_mb, launch->job_mem_mb);
    if (size_mb == guard->amount.size_mb)
        return;
    options_set(&request->job, OPTION_MEM_GUARD, guard_with_size(guard, size_mb).text,
                &cannot_happen);
    request->step = request->job;
}

static void only_watch(struct request *request)
{
    struct guard_option guard = request->job.guard;
    char text[2 * sizeof(struct guard_text)] = "";
    struct error cannot_happen;
    guard.mode = GUARD_WATCH;
    if (guard.amount.percent > 0)
        TEXT_APPEND(text, "%d.%02d%%,", (int)guard.amount.percent,
                    (int)(guard.amount.percent * 100) % 100);
    TEXT_APPEND(
        text, "%s",
        guard_with_size(&guard, guard.amount.size_mb > 0 ? guard.amount.size_mb : UNSET).text);
    options_set(&request->job, OPTION_MEM_GUARD, text, &cannot_happen);
    request->step = request->job;
}

/* Truncating erases, so this needs the word of whoever saw the job's options. */
static bool has_no_open_mode(spank_t spank)
{
    return !job_env_has(spank, VAR_OPEN_MODE) &&
           (CONTROLLER_SETS_OPEN_MODE || job_env_has(spank, NOTE_NO_OPEN_MODE));
}

void attempt_prepare(spank_t spank, const struct launch *launch, struct request *request,
                     struct attempt_start *start)
{
    bool has_retries = options_want_retries(&request->job);
    start->submission = job_env_number(spank, NOTE_SUBMISSION);
    scale_guard(launch, start->history.first_mem_mb, request);
    bool wants_snapshots = has_retries && request->job.given[OPTION_RETRY_SNAPSHOT];
    start->takes_snapshots = wants_snapshots && request->site.snapshots && restore_is_possible();
    if (wants_snapshots && !start->takes_snapshots)
        notice("--retry-snapshot is ignored, so a retry starts over: %s",
               request->site.snapshots ? "it needs Slurm 23.11" : "the site has snapshots=off");
    /* Such a job is saved at its cap, so it must be neither refused memory nor killed there. */
    enum guard_mode mode = request->job.guard.mode;
    if ((start->history.watches == 1 && mode != GUARD_OFF) ||
        (start->takes_snapshots && (mode == GUARD_AUTO || mode == GUARD_CGROUP)))
        only_watch(request);
    if (request->job.retries > request->site.max_retries &&
        !request_is_default(request, OPTION_RETRY))
        notice("--retry is lowered to %" PRId64 ", the site's ceiling", request->site.max_retries);

    /*
     * A requeued job would truncate its output. Whether this is a first attempt is known only in
     * the task, so Slurm appends in any case, and the first attempt then truncates for itself.
     */
    start->site_appends = &slurm_conf && slurm_conf.job_file_append;
    if (has_retries && &slurm_conf && !start->site_appends) {
        slurm_conf.job_file_append = 1;
        start->made_output_append = has_no_open_mode(spank);
    }
}

static void describe_command(spank_t spank, const struct launch *launch,
                             struct submission *submission)
{
    static struct secrets secrets;
    char text[sizeof submission->submit_command] = "";
    launch_read_text(spank, NOTE_COMMAND, text, sizeof text);
    json_auto_t *words = json_loads(text, 0, NULL);
    /* As a whole, since a secret's name and its value may be two words. */
    secrets = launch->secrets;
    secrets_learn(&secrets, text);
    for (size_t i = 0; i < json_array_size(words); i++) {
        json_t *word = json_array_get(words, i);
        TEXT_COPY(text, json_string_value(word));
        secrets_mask(&secrets, text);
        if (strlen(text) != json_string_length(word) && json_string_set(word, text) == 0)
            submission->has_secret = 1;
    }
    AUTO_FREE char *masked = json_dumps(words, JSON_COMPACT);
    TEXT_COPY(submission->submit_command, secrets.is_incomplete == 1 ? "" : masked);
}

void attempt_describe(spank_t spank, const struct launch *launch, const struct request *request,
                      const struct attempt_start *start, struct report *report)
{
    report->submission.id = start->submission;
    report->submission.has_gpus_per_node = job_env_has(spank, "SLURM_GPUS_PER_NODE") ? 1 : UNSET;
    report->request.first_mem_mb = start->history.first_mem_mb;
    launch_read_text(spank, "SLURM_SUBMIT_DIR", report->submission.submit_dir,
                     sizeof report->submission.submit_dir);
    describe_command(spank, launch, &report->submission);
    describe_warning(&start->warning, report);
    char mode[8] = "";
    launch_read_text(spank, VAR_OPEN_MODE, mode, sizeof mode);
    report->submission.appends = mode[0] ? mode[0] == 'a' : start->site_appends;

    /* What a retry has asked for since takes the place of what the user did. */
    report->request.asked_time_s = job_env_number(spank, NOTE_ASKED_TIME);
    if (start->history.last_time_limit_s > 0)
        report->request.asked_time_s = start->history.last_time_limit_s;

    const struct site *site = &request->site;
    report->policy.fail_fast =
        request->job.given[OPTION_FAIL_FAST] ? request->job.fail_fast : UNSET;
    report->policy.site_max_retries = site->max_retries;
    memcpy(report->policy.site_max, site->max_retry_amounts, sizeof report->policy.site_max);
    if (!options_want_retries(&request->job))
        return;
    report->checkpoint.site_max_resumes = site->max_resumes;
    report->checkpoint.earlier = start->history.slices;
    char line[OPTIONS_LINE_SIZE];
    options_to_line(&request->job, line);
    TEXT_COPY(report->policy.retry_options, line);
    report->policy.retry_is_default = !request->asks_for_retries;
    report->policy.keeps_output = mode[0] == 't' ? 1 : UNSET;
    report->policy.may_keep_stdout = start->site_appends && has_no_open_mode(spank) ? 1 : UNSET;
    TEXT_COPY(report->policy.last_hint, start->history.last_hint);
    report->policy.known_restarts = start->history.last_restart_count + 1;
    report->policy.free_restarts = start->history.free_restarts;
    report->policy.knows_own_excluded =
        start->history.first_restart_count != UNSET &&
        start->history.first_restart_count <= max64(0, start->history.failed_launches);
    TEXT_COPY(report->policy.own_excluded, start->history.first_excluded);
    report->policy.site_retry_rate = site->retries_per_minute;
}

/*
 * A job expects its files to hold one run. Only after a retry of ours does its stderr go on, as
 * that is where it is told why it ran again.
 */
static void renew_output(int64_t job_id, const struct task_page *page, bool renews_stderr)
{
    const struct output_file *out = &page->outputs[1];
    const struct output_file *err = &page->outputs[0];
    struct kept_output kept;
    struct error error;
    if (renews_stderr && err->path[0] && err->start > 0 &&
        !output_files_renew_stderr(err->path, job_id, page->restart_count, &error))
        notice("This attempt appends: %s.", error.text);
    if (!out->path[0] || out->start <= 0)
        return;
    if (output_files_renew_stdout(out->path, job_id, page->restart_count, &kept, &error)) {
        if (!renews_stderr)
            notice("The output of the attempt before is kept as %s.", kept.path);
    } else if (renews_stderr) {
        /* The requeue was Slurm's, so this is what would have happened without us. */
        output_files_truncate();
    } else {
        notice("This attempt is not run, as its stdout would hold two runs: %s.", error.text);
        notice_flush();
        _exit(EXIT_FAILURE);
    }
}

/* Does this attempt go on with the work of the one before, and so with its output? */
static bool resumes(const struct request *request, const struct attempt_start *start, bool is_known)
{
    bool has_rule = strcasestr(request->job.text[OPTION_RETRY_ON], "resume");
    if (start->has_checkpoint || start->has_snapshot)
        return true;
    /* With nothing at the path of --retry-from, even a resumed job starts over. */
    if (!request->asks_for_retries || (request->job.given[OPTION_RETRY_FROM] && !has_rule))
        return false;
    return start->history.slices.count > 0 || (has_rule && !is_known);
}

void attempt_begin(spank_t spank, const struct launch *launch, const struct request *request,
                   const struct attempt_start *start, const struct task_page *page)
{
    const struct agent_answer *history = &start->history;
    int64_t restarts = page->restart_count;
    /* The attempt before may have run on another node, with no hub to say how it went. */
    bool is_known = history->last_reason[0] && history->last_restart_count == restarts - 1;
    const char *reason = is_known ? history->last_reason : "UNKNOWN";
    job_env_set_number(spank, VAR_ATTEMPT, restarts + 1);
    if (restarts > 0)
        spank_setenv(spank, VAR_LAST_REASON, reason, 1);
    if (restarts <= max64(0, history->failed_launches) && !start->has_snapshot) {
        if (start->made_output_append)
            output_files_truncate();
        return;
    }

    /* A job that Slurm restarts for a failed PrologSlurmctld has run nowhere. */
    bool may_be_first = history->last_restart_count == UNSET;
    bool is_slurms_alone = request->asks_for_retries
                               ? may_be_first && history->has_heard_hub == 1
                               : may_be_first || (is_known && history->last_used_retry == 0);
    if (start->made_output_append && !resumes(request, start, is_known))
        renew_output(launch->job_id, page, is_slurms_alone);
    if (!request->has_options && !request->site.notices)
        notice_discard();
    else if (start->has_snapshot)
        dprintf(STDERR_FILENO, "\nretryd: Attempt %" PRId64 " begins, from a snapshot.\n",
                restarts + 1);
    else if (is_known && strcmp(history->last_hint, hints[HINT_RESUMED].name) == 0)
        dprintf(STDERR_FILENO, "\nretryd: Attempt %" PRId64 " begins, as the next slice.\n",
                restarts + 1);
    else if (!is_slurms_alone && (!may_be_first || page->outputs[0].start > 0))
        dprintf(STDERR_FILENO, "\nretryd: Attempt %" PRId64 " begins, after %s.\n", restarts + 1,
                reason);
}
