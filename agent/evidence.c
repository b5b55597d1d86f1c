#include "agent/evidence.h"

#include "agent/checkpoint.h"
#include "agent/earlier_attempts.h"
#include "agent/files/tracker.h"
#include "agent/job.h"
#include "agent/output.h"
#include "agent/past.h"
#include "agent/peers.h"
#include "agent/progress.h"
#include "common/clock.h"
#include "common/isolate.h"
#include "common/text.h"
#include "rules/changes.h"
#include "rules/controller_facts.h"
#include "rules/verdict/diagnose.h"
#include "rules/verdict/memory_rules.h"
#include "slurm/hostlist.h"
#include "slurm/job_paths.h"

#include <errno.h>
#include <string.h>
#include <sys/stat.h>

#define DEADLINE_MS (2 * SECOND_MS)

struct probe {
    struct job_paths paths;
    struct job_output output;
};

/* The error that open() would give, or 0. */
static int error_of_opening(const char *path, int mode)
{
    struct stat status;
    char folder[PATH_MAX];
    if (stat(path, &status) == 0)
        return S_ISDIR(status.st_mode) && mode == W_OK ? EISDIR
               : access(path, mode) == 0               ? 0
                                                       : errno;
    if (errno != ENOENT || mode != W_OK)
        return errno;
    text_copy(folder, (size_t)(strrchr(path, '/') - path) + 2, path);
    return access(folder, W_OK | X_OK) == 0 ? 0 : errno;
}

static bool probe_files(void *data, struct error *error)
{
    (void)error;
    struct probe *probe = data;
    const struct {
        const char *path, *noun;
        int mode;
    } files[] = {
        {probe->paths.input, "input", R_OK},
        {probe->paths.output, "output", W_OK},
        {probe->paths.error, "error", W_OK},
    };
    for (size_t i = 0; i < ARRAY_LENGTH(files); i++) {
        int cause = files[i].path[0] == '/' ? error_of_opening(files[i].path, files[i].mode) : 0;
        if (cause == 0)
            continue;
        probe->output.likely_line[0] = '\0';
        TEXT_APPEND(probe->output.likely_line, "Its %s file %s cannot be opened: %s.",
                    files[i].noun, files[i].path, strerror(cause));
        if (cause == ENOENT && files[i].mode == W_OK)
            TEXT_APPEND(probe->output.likely_line, " Its folder is missing on the node.");
        break;
    }
    return true;
}

/* Tests the job's input and output as its owner, and creates nothing. Sets the report's output
 * line. */
static void failed_launch_explain(struct job *job)
{
    static struct probe probe;
    probe.output = job->report.output;
    if (job_try(job,
                job_paths_read(job->id, &probe.paths, &job->error) &&
                    isolate((struct isolation){"the job's files", DEADLINE_MS, &job->files.owner},
                            probe_files, &probe, sizeof probe, &job->error)))
        job->report.output = probe.output;
}

static bool identify_outputs(void *data, struct error *error)
{
    (void)error;
    struct output_file *outputs = data;
    for (int i = 0; i < 2; i++) {
        struct stat status;
        if (lstat(outputs[i].path, &status) == 0)
            outputs[i].inode = (int64_t)(status.st_ino % FIELD_NUMBER_MAX);
    }
    return true;
}

void evidence_find_outputs(struct job *job)
{
    static struct job_paths paths;
    static struct output_file outputs[2];
    /* Where this attempt began is not known, and an earlier one's error must not fail a success. */
    if (job->live.job.batch != 1 || job->live.outcome.exit_code <= 0 ||
        !job_try(job, job_paths_read(job->id, &paths, &job->error)) || !paths.error[0])
        return;
    TEXT_COPY(outputs[0].path, paths.error);
    TEXT_COPY(outputs[1].path, strcmp(paths.output, paths.error) == 0 ? "" : paths.output);
    job->files.owner.gid = paths.gid;
    /* Nor are the secrets of its environment, so its lines are judged and not quoted. */
    job->files.secrets.is_incomplete = 1;
    if (job_try(job, isolate((struct isolation){"the job's files", DEADLINE_MS, &job->files.owner},
                             identify_outputs, outputs, sizeof outputs, &job->error)))
        memcpy(job->files.outputs, outputs, sizeof outputs);
}

/* A job may print an old log. Slurm's lines name the job that they are about, or the node. */
static bool is_of_another_job(const struct report *report)
{
    char name[NODE_NAME_SIZE];
    const char *line = report->output.line;
    if (pattern_capture("^srun: error: ([^ :]+): ", line, name, sizeof name))
        return position_in_hostlist(name, report->request.nodes) < 0;
    return pattern_capture("StepId=([0-9]+)\\.", line, name, sizeof name) &&
           strtoll(name, NULL, 10) != report->job.job_id;
}

static void read_output(struct job *job, enum scan_depth depth)
{
    struct report *report = &job->report;
    /* At its time limit it still runs, and the requeue cannot wait for the history. */
    job->has_scanned_output = !job->is_at_time_limit;
    if (depth == SCAN_FOR_CAUSE && !job->is_at_time_limit)
        past_read(job);
    if (report->outcome.slurm_state == STATE_TIMEOUT && !report->checkpoint.path[0] &&
        !job->is_at_time_limit)
        progress_find_checkpoint(job);
    struct output_search search = {depth, job->config.signatures, &job->leftovers,
                                   job->past ? job->past->success.output.usual : NULL};
    job_try(job, output_scan(&job->files, &search, report, &job->error));
}

static void scan_output(struct job *job)
{
    struct report *report = &job->report;
    bool has_outputs = job->files.outputs[0].path[0] || job->files.outputs[1].path[0];
    /* Once it has been requeued, and its step is gone, the output may be the next attempt's. */
    if (!job->is_at_time_limit && !job->is_at_close &&
        (report->action.state != ACTION_NONE || !has_outputs))
        return;
    bool has_succeeded = report->outcome.exit_code == 0 &&
                         report->outcome.slurm_state == STATE_RUNNING &&
                         report->usage.oom_kills <= 0 && report->usage.stalled_s <= 0;
    bool may_lack_memory =
        report->request.guard_mb != UNSET || report->request.slurm_polls_memory == 1;
    enum scan_depth depth = !has_succeeded    ? SCAN_FOR_CAUSE
                            : may_lack_memory ? SCAN_FOR_MEMORY
                                              : SCAN_FOR_CRASH;
    if (!job->has_scanned_output)
        read_output(job, depth);
    if (report->output.kind == OUTPUT_SLURM_MEMORY && is_of_another_job(report))
        report->output.kind = OUTPUT_ERROR;
    /* A job that is yet to be failed, or resumed, may be retried by hand. */
    has_succeeded &= !job->files.yields[0] && !refusal_was_hidden(EVIDENCE_OF(report)) &&
                     report->outcome.was_warned != 1;
    if (has_succeeded)
        report_forget_private(report);
    for (size_t i = 0; i < ARRAY_LENGTH(report->output.paths) && !has_succeeded; i++)
        TEXT_COPY(report->output.paths[i], job->files.outputs[i].path);
}

void evidence_gather(struct job *job)
{
    if (job->is_at_time_limit ||
        (job->is_at_close && job->facts.outcome.slurm_state == STATE_TIMEOUT))
        progress_look(job);
    job->report.usage = job->live.usage;
    if (job->report.usage.refusals == 0 && job->notes.has_unwitnessed_step == 1)
        job->report.usage.refusals = job->report.usage.bad_exits = UNSET;
    merge_controller_facts(&job->report, &job->facts);
    job_identify(job);
    mark_as_ended(&job->report, wall_ms());
    earlier_attempts_complete(job);
    peers_gather(job);
    scan_output(job);
    checkpoint_end(job);
    tracker_check(job);
    memset(job->report.usage.logs, 0, sizeof job->report.usage.logs);
    job->report.usage.being_saved[0] = '\0';
    if (job->report.outcome.had_no_task == 1 && job->report.outcome.slurm_state == STATE_FAILED &&
        !job->report.output.likely_line[0])
        failed_launch_explain(job);
}

void evidence_judge(struct job *job)
{
    diagnose(EVIDENCE_OF(&job->report), &job->verdict);
    if (job->is_at_time_limit ||
        !(reason_is_failure(job->verdict.reason) || job->verdict.hint == HINT_HIDDEN_FAILURE) ||
        job->verdict.hint == HINT_RESUMED)
        return;
    past_read(job);
    if (job->past)
        changes_find(job->past, &job->verdict, &job->report);
}
