#include "plugin/step/attempt.h"

#include "common/text.h"
#include "plugin/stepd_conf.h"
#include "plugin/variables.h"

#include <errno.h>
#include <inttypes.h>
#include <string.h>

void attempt_ask(spank_t spank, const struct request *request, struct agent_request *agent_request)
{
    bool has_fixed_guard = request->job.guard.amount.size_mb > 0;
    if (options_want_retries(&request->job) || has_fixed_guard)
        agent_request->submission = max64(0, job_env_number(spank, NOTE_SUBMISSION));
    if (has_fixed_guard && options_change(&request->job, OPTION_RETRY_OOM)->siblings &&
        launch_item(spank, S_JOB_ARRAY_TASK_ID) != UNSET)
        agent_request->array_job_id = launch_item(spank, S_JOB_ARRAY_ID);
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

    /*
     * A requeued job would truncate its output. Whether this is a first attempt is known only in
     * the task, so Slurm appends in any case, and the first attempt then truncates for itself.
     */
    if (has_retries && &slurm_conf && !slurm_conf.job_file_append) {
        slurm_conf.job_file_append = 1;
        start->made_output_append = has_no_open_mode(spank);
    }
}

void attempt_describe(spank_t spank, const struct request *request,
                      const struct attempt_start *start, struct report *report)
{
    int argc = 0;
    char **argv;
    spank_get_item(spank, S_JOB_ARGV, &argc, &argv);
    report->submission.script_words = argc;
    report->submission.id = start->submission;
    report->request.first_mem_mb = start->history.first_mem_mb;
    launch_read_text(spank, "SLURM_SUBMIT_DIR", report->submission.submit_dir,
                     sizeof report->submission.submit_dir);
    launch_read_text(spank, NOTE_COMMAND, report->submission.submit_command,
                     sizeof report->submission.submit_command);

    const struct site *site = &request->site;
    report->policy.site_max_retries = site->max_retries;
    memcpy(report->policy.site_max, site->max_retry_amounts, sizeof report->policy.site_max);
    if (!options_want_retries(&request->job))
        return;
    char line[OPTIONS_LINE_SIZE];
    options_to_line(&request->job, line);
    TEXT_COPY(report->policy.retry_options, line);
    report->policy.retry_is_default = !request->asks_for_retries;
    report->policy.preemptions = start->history.preemptions;
    report->policy.knows_own_excluded = start->history.first_restart_count == 0;
    TEXT_COPY(report->policy.own_excluded, start->history.first_excluded);
    report->policy.site_retry_rate = site->retries_per_minute;
}

/* Leaves a file that Slurm has already written to: its complaint matters more than tidiness. */
static void truncate_unless_written(int fd)
{
    if (lseek(fd, 0, SEEK_CUR) == 0 && ftruncate(fd, 0) < 0 && errno != EINVAL)
        dprintf(STDERR_FILENO, "retryd: the old output could not be truncated: %m\n");
}

void attempt_begin(spank_t spank, const struct attempt_start *start, int64_t restart_count,
                   bool has_own_stdout)
{
    job_env_set_number(spank, VAR_ATTEMPT, restart_count + 1);
    if (restart_count == 0) {
        if (start->made_output_append) {
            truncate_unless_written(STDOUT_FILENO);
            truncate_unless_written(STDERR_FILENO);
        }
        dprintf(STDERR_FILENO, "retryd: Attempt 1 begins.\n");
        return;
    }
    /* The attempt before may have run on another node, with no hub to say how it went. */
    bool is_known =
        start->history.last_reason[0] && start->history.last_restart_count == restart_count - 1;
    const char *reason = is_known ? start->history.last_reason : "UNKNOWN";
    spank_setenv(spank, VAR_LAST_REASON, reason, 1);
    for (int fd = has_own_stdout ? STDOUT_FILENO : STDERR_FILENO; fd <= STDERR_FILENO; fd++)
        dprintf(fd, "\nretryd: Attempt %" PRId64 " begins, after %s.\n", restart_count + 1, reason);
}
