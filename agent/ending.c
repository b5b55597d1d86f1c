#include "agent/ending.h"

#include "agent/caller.h"
#include "agent/evidence.h"
#include "agent/history.h"
#include "agent/lock.h"
#include "agent/notice.h"
#include "agent/output.h"
#include "agent/prompt_start.h"
#include "agent/retry.h"
#include "agent/stop.h"
#include "agent/stored_retry.h"
#include "common/clock.h"
#include "common/job_state_file.h"
#include "common/run_folder.h"
#include "rules/controller_facts.h"
#include "rules/retry/machine.h"
#include "rules/slices.h"
#include "rules/verdict/memory_rules.h"
#include "slurm/hostlist.h"
#include "slurm/job_paths.h"

#include <glob.h>
#include <string.h>

/* An older attempt with the same number is of an earlier job that had this id. */
#define SAME_RESTART_MS DAY_MS

/* Where a site appends, several jobs may share one file, and that one is not to be moved. */
static bool has_stdout_of_its_own(struct job *job)
{
    const struct report *report = &job->report;
    const struct output_file *out = &job->call.outputs[1];
    bool goes_on = is_resumed(EVIDENCE_OF(report)) || report->checkpoint.earlier.count > 0 ||
                   report->checkpoint.last.files > 0;
    if (report->policy.may_keep_stdout != 1 || !out->path[0] || out->start != 0 || goes_on)
        return false;
    struct rows outputs = {0};
    bool is_own = job_try(job, job_outputs_read(report->job.uid, &outputs, &job->error)) &&
                  !job_outputs_find_other(&outputs, out->path, report->job.job_id, false);
    rows_free(&outputs);
    return is_own;
}

static void keep_output(struct job *job)
{
    bool keeps_both = job->report.policy.keeps_output == 1;
    if (keeps_both || has_stdout_of_its_own(job))
        job_try(job, output_keep(&job->call, keeps_both, &job->report.job, &job->error));
}

/* Completes the report, with its retry if it has one, and tells the user. */
static void complete_report(struct job *job)
{
    if (!job->is_stored)
        job->retry = retry_begin(&job->report);
    if (job->report.policy.retry_options[0] && job->retry.step != RETRY_DONE) {
        retry_finish(job);
        evidence_judge(job);
    } else {
        if (!job->facts.exists && job->report.action.state != ACTION_RETRIED)
            job_ask_controller(job);
        evidence_gather(job);
        evidence_judge(job);
        if (job->report.action.state == ACTION_NONE)
            job->report.action =
                retry_leave_to_slurm(&job->report, exit_rule_for(&job->report, &job->facts));
        retry_observe(job);
    }
    job_save(job);
    notice_write(job);
    /* Past its begin time, the files may be the next attempt's. */
    if (job->begin_ms > wall_ms())
        keep_output(job);
}

static void leave(struct job *job)
{
    stored_retry_remove(job);
    lock_release(LOCK_OF_JOB, job->call.job_id);
    caller_release(&job->answer);
    prompt_start(job);
}

/* Can the controller still change its mind? Then the epilog asks it again. */
static bool is_settled(const struct job *job)
{
    /* An srun that is interrupted cancels its job only after the step has ended. */
    return job->facts.exists && (job->report.job.batch == 1 || job->report.outcome.exit_code == 0);
}

/* Its script may have exited 0 on SIGTERM, at its warning, or after the guard had cost it a
 * process. */
static bool hides_failure_from_slurm(const struct job *job)
{
    bool is_unfinished =
        job->verdict.hint == HINT_WARNED || refusal_was_hidden(EVIDENCE_OF(&job->report));
    return job->report.usage.stopped_by[0] ||
           (is_unfinished && job->report.outcome.exit_code == 0 && job_site(job)->mode == MODE_ON);
}

void ending_close(struct job *job)
{
    const struct report *report = &job->report;
    lock_wait(LOCK_OF_JOB, job->call.job_id);
    /* With no state file there is no evidence, and the epilog will have the controller's word. */
    if (!job_load(job))
        return;
    stored_retry_load(job);
    complete_report(job);

    bool has_key = report->job.batch == 1 || report->job.sole_step == 1 || job->facts.exists;
    /* Slurm calls a job that ends by itself after its limit timed out, even if it exits 0. */
    bool is_undecided = job->facts.is_overdue && !action_has_requeued(&report->action) &&
                        !job_state_is_removed(job->state_fd);
    if (has_key && !is_undecided && history_deliver(job) && is_settled(job) &&
        !job_state_is_removed(job->state_fd))
        job_flag_raise(job->call.job_id, JOB_FLAG_SETTLED);
    if (hides_failure_from_slurm(job) && report->outcome.slurm_state == STATE_RUNNING &&
        !action_has_requeued(&report->action) && job->retry.restarts <= 0 && !job->retry.refusal[0])
        stop_job(job);
    leave(job);
}

/* One node reports for the whole attempt: the script's, or else the first. */
static bool speaks_for_job(struct job *job)
{
    const char *node = getenv("SLURMD_NODENAME");
    const char *nodes = getenv("SLURM_NODELIST");
    if (job->report.job.batch == 1)
        return true;
    if (node && nodes && position_in_hostlist(node, nodes) > 0)
        return false;
    job_ask_controller(job);
    /* --batch can put the script on a later node. */
    return !node || !nodes || position_in_hostlist(job->facts.first_node, nodes) <= 0;
}

static void deliver_as(struct job *job, enum role role)
{
    job_identify(job);
    mark_as_ended(&job->report, wall_ms());
    job->report.role = role;
    job_save(job);
    history_deliver(job);
}

static bool is_recorded(struct job *job, int64_t restart_count)
{
    struct query query;
    fields_clear(query_fields, &query);
    query.job_id = job->call.job_id;
    query.since_ms = job->facts.submit_ms - SAME_RESTART_MS;
    json_auto_t *rows = history_find_attempts(job, query);
    for (size_t i = 0; i < json_array_size(rows); i++)
        if (max64(0, row_number(json_array_get(rows, i), "restart_count")) == restart_count)
            return true;
    return false;
}

/* Slurm has given this node the job, and taken it back with no step begun: a prolog has failed. */
static void report_failed_launch(struct job *job)
{
    struct report *report = &job->report;
    if (job->facts.job.restart_count <= 0 || !job->facts.is_completing ||
        job->facts.job.is_cron == 1 || is_recorded(job, job->facts.job.restart_count - 1))
        return;
    merge_controller_facts(report, &job->facts);
    report->job.batch = 1;
    report->outcome.never_started = 1;
    deliver_as(job, ROLE_PRESUMED);
}

/*
 * Either no step ran here, or the node has restarted and is being told to clean up after a job that
 * may since have run elsewhere. So this only fills a gap, and replaces no report.
 */
static void report_unseen(struct job *job)
{
    const char *node = getenv("SLURMD_NODENAME");
    const char *first = job->facts.first_node;
    if (!job->facts.is_finished || !job->facts.has_started ||
        (node && *first && strcmp(node, first) != 0))
        return;
    merge_controller_facts(&job->report, &job->facts);
    deliver_as(job, ROLE_PRESUMED);
}

/* After its node was set down and resumed, a late epilog can find the next attempt running. */
static bool runs_again(struct job *job)
{
    const struct job_identity *here = &job->report.job;
    const struct job_facts *facts = &job->facts;
    if (here->batch != 1 || job->report.outcome.end_ms != UNSET || !job_ask_controller(job) ||
        facts->outcome.slurm_state != STATE_RUNNING || facts->is_completing)
        return false;
    /* A script that has only just begun may not have its restart count on record yet. */
    return here->restart_count == UNSET ? here->start_ms >= facts->job.start_ms
                                        : here->restart_count == facts->job.restart_count;
}

void ending_epilog(struct job *job)
{
    lock_wait(LOCK_OF_JOB, job->call.job_id);
    bool ran_here = job_load(job);
    job->answer.runs_again = runs_again(job);
    if (job->answer.runs_again)
        return;
    ran_here |= stored_retry_load(job);
    bool speaks = speaks_for_job(job);
    if (speaks && ran_here) {
        complete_report(job);
        history_deliver(job);
    } else if (speaks && job->facts.outcome.slurm_state == STATE_PENDING) {
        report_failed_launch(job);
    } else if (speaks) {
        report_unseen(job);
    } else if (ran_here) {
        deliver_as(job, ROLE_NODE_RECORD);
    }
    leave(job);
}

static void resume_one(const struct job *resumer, int64_t job_id)
{
    static struct job job;
    struct agent_request call = resumer->call;
    call.job_id = job_id;
    job_init(&job, &call, resumer->config);
    /* The attempt of a state file is left to its own hooks. */
    bool awaits_epilog = job_load(&job) && stored_retry_load(&job);
    cleanup_fd(&job.state_fd);
    job.state_fd = -1;
    report_init(&job.report);
    if (awaits_epilog || !stored_retry_load(&job))
        return;
    complete_report(&job);
    history_deliver(&job);
    stored_retry_remove(&job);
}

void ending_resume(struct job *job)
{
    caller_release(&job->answer);
    glob_t files;
    if (!lock_try(LOCK_OF_RESUME, 0) || glob(RETRY_FILES, 0, NULL, &files) != 0)
        return;
    for (size_t i = 0; i < files.gl_pathc; i++) {
        int64_t job_id = strtoll(basename(files.gl_pathv[i]), NULL, 10);
        if (lock_try(LOCK_OF_JOB, job_id))
            resume_one(job, job_id);
        lock_release(LOCK_OF_JOB, job_id);
    }
    globfree(&files);
}

void ending_node_failure(struct job *job)
{
    const char *text = getenv(AGENT_REPORT_VARIABLE);
    json_auto_t *object = text ? json_loads(text, 0, NULL) : NULL;
    /* A hub that is also a node may have a state file of the next attempt. */
    cleanup_fd(&job->state_fd);
    job->state_fd = -1;
    if (!job_try(job, report_from_json(object, &job->report, &job->error)) ||
        !lock_try(LOCK_OF_JOB, job->call.job_id))
        return;
    if (!stored_retry_load(job))
        job->retry = retry_begin(&job->report);
    stored_retry_save(job);
    caller_release(&job->answer);
    complete_report(job);
    history_deliver(job);
    leave(job);
}
