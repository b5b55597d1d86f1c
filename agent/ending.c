#include "agent/ending.h"

#include "agent/array.h"
#include "agent/evidence.h"
#include "agent/gpu/faults.h"
#include "agent/gpu/sampler.h"
#include "agent/history.h"
#include "agent/journal.h"
#include "agent/notice.h"
#include "agent/output.h"
#include "agent/retry.h"
#include "agent/snapshot/snapshot.h"
#include "common/clock.h"
#include "common/text.h"
#include "rules/controller_facts.h"
#include "rules/retry/machine.h"
#include "rules/slices.h"
#include "rules/verdict/memory_rules.h"
#include "slurm/hostlist.h"
#include "slurm/job_paths.h"

#include <fcntl.h>
#include <signal.h>
#include <string.h>
#include <sys/stat.h>

/* Slurm reuses job ids, so a record that is older than this belongs to another job. */
#define SAME_RESTART_MS DAY_MS
/* Slurm's shortest time limit, less what a step may take to start. */
#define SHORTEST_LIMIT_MS (50 * SECOND_MS)

/* Where a site appends, several jobs may share one file, and that one is not to be moved. */
static bool has_stdout_of_its_own(struct job *job)
{
    const struct report *report = &job->report;
    const struct output_file *out = &job->files.outputs[1];
    bool holds_one_run = out->start == 0 || report->checkpoint.snapshot.was_restored != UNSET;
    bool goes_on = is_resumed(EVIDENCE_OF(report)) || is_saved(EVIDENCE_OF(report)) ||
                   report->checkpoint.earlier.count > 0 || report->checkpoint.last.files > 0;
    if (report->policy.may_keep_stdout != 1 || !out->path[0] || !holds_one_run || goes_on)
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
        job_try(job, output_keep(&job->files, keeps_both, &job->report.job, &job->error));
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
    bool is_unfinished = job->verdict.hint == HINT_WARNED ||
                         job->verdict.hint == HINT_MISSING_RESULT ||
                         refusal_was_hidden(EVIDENCE_OF(&job->report));
    return job->report.usage.stopped_by[0] ||
           (is_unfinished && job->report.outcome.exit_code == 0 && job_site(job)->mode == MODE_ON);
}

/* One node reports for the whole attempt: the script's, or else the first. */
static bool speaks_for_job(struct job *job)
{
    if (job->report.job.batch == 1 || job->is_at_close)
        return true;
    if (position_in_hostlist(job->node, job->nodes) > 0)
        return false;
    job_ask_controller(job);
    /* --batch can put the script on a later node. */
    return position_in_hostlist(job->facts.first_node, job->nodes) <= 0;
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
    query.job_id = job->id;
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
    const char *first = job->facts.first_node;
    if (!job->facts.is_finished || !job->facts.has_started ||
        (job->node[0] && *first && strcmp(job->node, first) != 0))
        return;
    merge_controller_facts(&job->report, &job->facts);
    deliver_as(job, ROLE_PRESUMED);
}

/*
 * A guarded job's output is read even if it succeeds, for a child that was refused memory. A job
 * with retries may have requeued itself, and its next attempt must be told the true reason at once.
 * One that was restarted may have an earlier attempt that nobody has recorded.
 */
static bool may_be_plain_success(const struct job *job)
{
    const struct report *report = &job->report;
    const struct job_usage *usage = &report->usage;
    /* Slurm's word that srun has met its time limit goes to a terminal, where we cannot read it. */
    bool may_be_timeout = report->job.batch != 1 &&
                          report->outcome.end_ms - report->job.start_ms >= SHORTEST_LIMIT_MS;
    return job->is_at_close && !job->spans_nodes && job->notes.has_failed_step != 1 &&
           !may_be_timeout && (report->job.restart_count <= 0 || report->job.is_cron == 1) &&
           report->outcome.exit_code == 0 && report->request.guard_mb == UNSET &&
           !report->policy.retry_options[0] && !job->files.yields[0] && usage->oom_kills <= 0 &&
           usage->refusal_failures <= 0 && usage->refusal_deaths <= 0 && usage->stalled_s <= 0 &&
           usage->crash_signal <= 0 && usage->gpu.fault == GPU_FAULT_NONE && !usage->stopped_by[0];
}

/* Sets the report's output. */
static bool has_clean_output(struct job *job, struct report *report)
{
    struct statx status;
    /* AT_STATX_DONT_SYNC asks nothing of a file server, which could hang. */
    bool has_stderr = job->closing &&
                      statx(job->closing->passed_fd, "", AT_EMPTY_PATH | AT_STATX_DONT_SYNC,
                            STATX_SIZE, &status) == 0 &&
                      status.stx_size > 0;
    if (report->job.batch != 1 ||
        !(has_stderr || job->files.outputs[1].path[0] || report->usage.logs[0][0]))
        return true;
    struct output_search search = {SCAN_FOR_CRASH, job->config.signatures, &job->leftovers};
    job_try(job, output_scan(&job->files, &search, report, &job->error));
    return !report->output.crash_line[0] && !report->output.missing_folder[0] &&
           !(has_stderr && lseek(job->closing->passed_fd, 0, SEEK_CUR) > 0 &&
             output_has_slurms_notice(&job->files, job->id));
}

/*
 * Asks the controller nothing: the daemon fetches the final state of many such jobs in one request.
 */
static bool deliver_plain_success(struct job *job)
{
    static struct report report;
    if (!may_be_plain_success(job))
        return false;
    job_save(job);
    report = job->report;
    if (!has_clean_output(job, &report))
        return false;
    report.awaits_controller = 1;
    report.outcome.slurm_state = STATE_RUNNING;
    report.outcome.elapsed_s = max64(0, report.outcome.end_ms - report.job.start_ms) / SECOND_MS;
    report_forget_private(&report);
    return history_store_success(job, &report);
}

/* False if the controller must be asked again. */
static bool judge_and_retry(struct job *job)
{
    struct report *report = &job->report;
    if (report->policy.retry_options[0] && job->retry.step != RETRY_DONE) {
        bool is_over = retry_go_on(job);
        evidence_judge(job);
        return is_over;
    }
    if (!job->facts.exists && report->action.state != ACTION_RETRIED)
        job_ask_controller(job);
    evidence_gather(job);
    evidence_judge(job);
    if (report->action.state == ACTION_NONE)
        report->action = retry_leave_to_slurm(report, exit_rule_for(report, &job->facts));
    retry_observe(job);
    return true;
}

static void tell_user(struct job *job)
{
    if (job->notes.has_told_user == 1)
        return;
    job->notes.has_told_user = notice_write(job, job->closing);
    /* Past its begin time, the files may be the next attempt's. */
    if (job->begin_ms > wall_ms())
        keep_output(job);
}

static void deliver(struct job *job)
{
    const struct report *report = &job->report;
    bool has_key = report->job.batch == 1 || report->job.sole_step == 1 || job->facts.exists;
    /* Slurm calls a job that ends by itself after its limit timed out, even if it exits 0. */
    bool is_undecided = (job->facts.is_overdue && !action_has_requeued(&report->action)) ||
                        retry_awaits_preemption(job);
    if (job->has_had_epilog)
        history_deliver(job);
    else if (has_key && !is_undecided)
        job->notes.is_settled = history_deliver(job) && is_settled(job);
    if (job->is_at_close && hides_failure_from_slurm(job) &&
        report->outcome.slurm_state == STATE_RUNNING && !action_has_requeued(&report->action) &&
        job->retry.restarts <= 0 && !job->retry.refusal[0])
        job_stop(job, UNSET);
}

/* The hub may have recorded it already. Its record and this one are merged. */
static void report_node_failure(struct job *job)
{
    struct report *report = &job->report;
    merge_node_failure(report, &job->facts, report->job.node);
    report->role = ROLE_PRESUMED;
    memset(report->usage.logs, 0, sizeof report->usage.logs);
    for (size_t i = 0; i < ARRAY_LENGTH(report->output.paths); i++)
        TEXT_COPY(report->output.paths[i], job->files.outputs[i].path);
    history_deliver(job);
}

/* For an epilog on a node that has no attempt of its own to speak for. */
static void report_from_aside(struct job *job, bool speaks)
{
    if (speaks && job->facts.outcome.slurm_state == STATE_PENDING)
        report_failed_launch(job);
    else if (speaks)
        report_unseen(job);
    else if (job_ran_here(job))
        deliver_as(job, ROLE_NODE_RECORD);
}

bool ending_complete(struct job *job)
{
    bool speaks = speaks_for_job(job);
    if (job->has_died_with_node) {
        report_node_failure(job);
    } else if (!speaks || !job_ran_here(job)) {
        report_from_aside(job, speaks);
    } else if (deliver_plain_success(job)) {
        job->notes.is_settled = 1;
    } else if (judge_and_retry(job)) {
        array_tell_waiting(job);
        job_save(job);
        tell_user(job);
        deliver(job);
    } else {
        return false;
    }
    snapshot_end(job);
    job->phase = PHASE_ENDED;
    job->is_at_close = false;
    job->due.give_up_ms = 0;
    if (job->has_journal && !job->has_had_epilog)
        journal_save(job, SURVIVES_WRITER);
    return true;
}

void ending_begin(struct job *job)
{
    job->phase = PHASE_ENDING;
    job->due.controller_ms = job->silences = 0;
    job_read_config(job);
    /* In a recovery the GPUs may be another job's by now, and so may their faults. */
    if (job->is_at_close || job->epilog)
        gpu_gather_faults(job);
    gpu_sampler_stop(job);
    job_load(job);
    retry_take_up(job);
}

void ending_close(struct job *job, struct call **call)
{
    const struct report *live = &job->live;
    if (job->phase != PHASE_RUNNING)
        return;
    job->closing = g_steal_pointer(call);
    job->is_at_close = true;
    facts_init(&job->facts);
    ending_begin(job);
    bool may_retry =
        live->outcome.exit_code != 0 || live->usage.oom_kills > 0 || live->checkpoint.path[0];
    if (!live->policy.retry_options[0] || !may_retry)
        return;
    job->notes.ended_by_itself =
        job->files.outputs[0].path[0]
            ? !output_has_slurms_notice(&job->files, job->id)
            : live->outcome.signal != SIGTERM && live->outcome.signal != SIGKILL;
    journal_save(job, SURVIVES_POWER_CUT);
}
