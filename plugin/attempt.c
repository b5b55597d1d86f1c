#include "plugin/attempt.h"

#include "common/query.h"
#include "common/text.h"
#include "common/wire.h"
#include "plugin/variables.h"

#include <errno.h>
#include <inttypes.h>
#include <slurm/slurm.h>
#include <string.h>

/* slurmstepd's own copy of the settings. Weak, so that we load wherever it is not exported. */
extern slurm_conf_t slurm_conf __attribute__((weak));

static void learn_from(const json_t *row, struct attempt_start *start)
{
    struct report report;
    struct error not_ours;
    const char *reason =
        json_string_value(json_object_get(json_object_get(row, "verdict"), "reason"));
    if (!reason || !report_from_json(json_object_get(row, "report"), &report, &not_ours) ||
        report.submission != start->submission)
        return;
    if (!start->last_reason[0]) {
        TEXT_COPY(start->last_reason, reason);
        start->last_restart_count = report.restart_count;
    }
    start->preemptions += strcmp(reason, "PREEMPTED") == 0;
    start->first_mem_mb = report.mem_mb;
}

static void read_history(spank_t spank, const struct launch *launch, const char *socket,
                         struct attempt_start *start)
{
    struct query query;
    struct error error;
    fields_clear(query_fields, &query);
    query.job_id = launch->job_id;
    query.uid = launch_item(spank, S_JOB_UID);
    json_auto_t *request = query_to_request(&query);
    json_auto_t *answer = wire_call(socket, request, WIRE_JOB_DEADLINE_MS, &error);
    if (!answer)
        slurm_info("retryd: job %" PRId64 " starts without its history: %s", launch->job_id,
                   error.text);
    const json_t *rows = json_object_get(answer, "attempts");
    for (size_t i = 0; i < json_array_size(rows); i++)
        learn_from(json_array_get(rows, i), start);
}

static void scale_guard(const struct launch *launch, int64_t first_mem_mb, struct request *request)
{
    struct guard_option guard = request->job.guard;
    struct error cannot_happen;
    if (guard.amount.size_mb == 0 || first_mem_mb <= 0 || launch->job_mem_mb <= first_mem_mb)
        return;
    guard.amount.size_mb = (int64_t)((double)min64(guard.amount.size_mb, first_mem_mb) *
                                     (double)launch->job_mem_mb / (double)first_mem_mb);
    char value[96] = "";
    TEXT_APPEND(value, "%" PRId64 "M,%s%s%s", guard.amount.size_mb, guard_mode_names[guard.mode],
                guard.per_task ? ",per-task" : "", guard.keep_going ? ",keep-going" : "");
    options_set(&request->job, OPTION_MEM_GUARD, value, &cannot_happen);
    request->step = request->job;
}

void attempt_prepare(spank_t spank, const struct launch *launch, struct request *request,
                     struct attempt_start *start)
{
    bool has_retries = options_want_retries(&request->job);
    *start = (struct attempt_start){.submission = job_env_number(spank, NOTE_SUBMISSION)};
    if (has_retries || request->job.guard.amount.size_mb > 0)
        read_history(spank, launch, request->site.socket, start);
    scale_guard(launch, start->first_mem_mb, request);

    /*
     * A requeued job would truncate its output. Whether this is a first attempt is known only in
     * the task, so Slurm appends in any case, and the first attempt then truncates for itself.
     */
    if (has_retries && &slurm_conf && !slurm_conf.job_file_append) {
        slurm_conf.job_file_append = 1;
        char mode[2] = "";
        spank_getenv(spank, "SLURM_OPEN_MODE", mode, sizeof mode);
        start->made_output_append = mode[0] != 'a';
    }
}

void attempt_describe(spank_t spank, const struct request *request,
                      const struct attempt_start *start, struct report *report)
{
    int argc = 0;
    char **argv;
    spank_get_item(spank, S_JOB_ARGV, &argc, &argv);
    report->script_words = argc;
    report->submission = start->submission;
    launch_read_text(spank, "SLURM_SUBMIT_DIR", report->submit_dir, sizeof report->submit_dir);
    launch_read_text(spank, NOTE_COMMAND, report->submit_command, sizeof report->submit_command);

    const struct site *site = &request->site;
    report->site_max_retries = site->max_retries;
    memcpy(report->site_max, site->max_retry_amounts, sizeof report->site_max);
    if (!options_want_retries(&request->job))
        return;
    char line[OPTIONS_LINE_SIZE];
    options_to_line(&request->job, line);
    TEXT_COPY(report->retry_options, line);
    report->retry_is_default = !request->asks_for_retries;
    report->preemptions = start->preemptions;
    report->site_retry_rate = site->retries_per_minute;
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
    /* The attempt before may have run on another node. */
    bool is_known = start->last_reason[0] && start->last_restart_count == restart_count - 1;
    const char *reason = is_known ? start->last_reason : "UNKNOWN";
    spank_setenv(spank, VAR_LAST_REASON, reason, 1);
    for (int fd = has_own_stdout ? STDOUT_FILENO : STDERR_FILENO; fd <= STDERR_FILENO; fd++)
        dprintf(fd, "\nretryd: Attempt %" PRId64 " begins, after %s.\n", restart_count + 1, reason);
}
