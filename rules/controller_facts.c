#include "rules/controller_facts.h"

#include "common/text.h"

#include <string.h>

/* A requeue sets the submit time anew, once the job has finished completing. */
#define SELF_REQUEUE_MS (2 * SECOND_MS)

static void prefer(int64_t *value, int64_t better)
{
    if (better != UNSET)
        *value = better;
}

static void fill(int64_t *value, int64_t fallback)
{
    if (*value == UNSET)
        *value = fallback;
}

static void merge_identity(struct job_identity *job, const struct job_identity *known)
{
    TEXT_COPY(job->name, known->name);
    prefer(&job->is_cron, known->is_cron);
    prefer(&job->array_job_id, known->array_job_id);
    prefer(&job->array_task_id, known->array_task_id);
    prefer(&job->het_job_id, known->het_job_id);
    prefer(&job->het_offset, known->het_offset);
}

static void merge_request(struct job_request *request, const struct job_request *known)
{
    request->place = known->place;
    TEXT_COPY(request->required_nodes, known->required_nodes);
    TEXT_COPY(request->account, known->account);
    TEXT_COPY(request->reservation, known->reservation);
    request->gres = known->gres;
    request->association_id = known->association_id;
    request->has_licenses = known->has_licenses;
    request->tasks = max64(known->tasks, request->node_count);
    request->mem_per_gpu = known->mem_per_gpu;
    request->mem_per_gpu_mb = known->mem_per_gpu_mb;
    prefer(&request->time_limit_s, known->time_limit_s);
    request->time_min_s = known->time_min_s;
    request->deadline_ms = known->deadline_ms;
    /* While a job completes, the controller counts only the nodes that have yet to finish. */
    fill(&request->node_count, known->node_count);
    if (request->node_count <= 1)
        prefer(&request->cpus, known->cpus);
    prefer(&request->cpus_per_task, known->cpus_per_task);
    prefer(&request->mem_per_cpu_mb, known->mem_per_cpu_mb);
    fill(&request->mem_mb, known->mem_mb);
}

static void merge_run(struct report *report, const struct job_facts *facts)
{
    struct outcome *outcome = &report->outcome;
    merge_request(&report->request, &facts->request);
    if (!report->request.nodes[0])
        TEXT_COPY(report->request.nodes, facts->request.nodes);
    prefer(&outcome->preempted, facts->outcome.preempted);
    prefer(&outcome->preempted_ms, facts->outcome.preempted_ms);
    if (facts->ends_as_preempted)
        outcome->slurm_state = STATE_PREEMPTED;
    /* An allocation begins before its first step, if it has any. */
    if (report->job.batch != 1 && report->job.sole_step != 1)
        report->job.start_ms = facts->job.start_ms;
    prefer(&outcome->elapsed_s, facts->outcome.elapsed_s);
    /* A controller that was away counts the time until it heard. */
    if (report->job.batch == 1 && outcome->end_ms != UNSET)
        outcome->elapsed_s =
            min64(outcome->elapsed_s,
                  divide_up(max64(0, outcome->end_ms - report->job.start_ms), SECOND_MS));
    if (outcome->exit_code == UNSET && outcome->signal == UNSET) {
        outcome->exit_code = facts->outcome.exit_code;
        outcome->signal = facts->outcome.signal;
    }
}

enum exit_rule exit_rule_for(const struct report *report, const struct job_facts *facts)
{
    const struct outcome *outcome = &report->outcome;
    bool was_taken_away = outcome->slurm_state == STATE_CANCELLED ||
                          outcome->slurm_state == STATE_PREEMPTED ||
                          outcome->slurm_state == STATE_REQUEUED;
    if (report->job.batch != 1 || report->job.is_cron == 1 || !facts->may_requeue ||
        was_taken_away || outcome->exit_code < 0 ||
        outcome->exit_code >= (int64_t)ARRAY_LENGTH(facts->site_exit_rules))
        return EXIT_ENDS_JOB;
    return facts->site_exit_rules[outcome->exit_code];
}

/* Slurm also restarts a job that has ended by itself: for its exit code, or for scrontab. */
static enum slurm_state state_before_restart(const struct report *report,
                                             const struct job_facts *facts)
{
    bool has_exited = report->outcome.exit_code != UNSET;
    return has_exited && (report->job.is_cron == 1 || exit_rule_for(report, facts) != EXIT_ENDS_JOB)
               ? STATE_RUNNING
               : STATE_REQUEUED;
}

void merge_controller_facts(struct report *report, const struct job_facts *facts)
{
    if (facts->job.cluster[0])
        TEXT_COPY(report->job.cluster, facts->job.cluster);
    prefer(&report->request.slurm_polls_memory, facts->request.slurm_polls_memory);
    prefer(&report->request.slurm_polls_mapped, facts->request.slurm_polls_mapped);
    prefer(&report->request.slurm_cancels, facts->request.slurm_cancels);
    if (!facts->exists)
        return;
    merge_identity(&report->job, &facts->job);
    report->submission.script_is_file = facts->script_is_file;
    report->submission.array_throttle = facts->array_throttle > 0 ? facts->array_throttle : UNSET;
    TEXT_COPY(report->submission.mail_user, facts->mail_user);
    for (size_t i = 0; i < ARRAY_LENGTH(facts->names_job); i++)
        report->submission.names_job[i] = facts->names_job[i];

    /* A job that is back in the queue is already described as its next attempt. */
    bool is_waiting = facts->outcome.slurm_state == STATE_PENDING;
    fill(&report->job.restart_count, max64(0, facts->job.restart_count - is_waiting));
    if (is_waiting || facts->job.restart_count > report->job.restart_count) {
        fill(&report->request.time_limit_s, facts->request.time_limit_s);
        /* Requeued by us, or only after it had ended: the ending that we saw stands. */
        if (report->outcome.slurm_state == STATE_UNKNOWN)
            report->outcome.slurm_state = state_before_restart(report, facts);
        return;
    }
    report->outcome.slurm_state = facts->outcome.slurm_state;
    if (facts->has_started)
        merge_run(report, facts);
}

void merge_late_facts(struct report *report, const struct job_facts *facts)
{
    /* Slurm has yet to say whether it counts as timed out. */
    if (facts->is_overdue && facts->job.restart_count <= max64(0, report->job.restart_count))
        return;
    report->awaits_controller = UNSET;
    if (!facts->exists || facts->job.uid != report->job.uid ||
        strcmp(facts->job.cluster, report->job.cluster) != 0)
        return;
    merge_controller_facts(report, facts);
    if (facts->job.restart_count <= report->job.restart_count)
        return;
    merge_request(&report->request, &facts->request);
    /* A script that requeues its own job can exit before Slurm's signal reaches it. */
    if (facts->submit_ms < report->outcome.end_ms + SELF_REQUEUE_MS)
        report->outcome.slurm_state = state_before_restart(report, facts);
}

void merge_node_failure(struct report *report, const struct job_facts *facts, const char *node)
{
    report->outcome.slurm_state = STATE_NODE_FAIL;
    TEXT_COPY(report->outcome.failed_node, node);
    /* Slurm's own requeue changes nothing, so the next attempt's request is this one's too. */
    if (facts->exists)
        merge_request(&report->request, &facts->request);
}

void mark_as_ended(struct report *report, int64_t now_ms)
{
    struct outcome *outcome = &report->outcome;
    fill(&report->job.start_ms, now_ms);
    fill(&outcome->end_ms, now_ms);
    /* The clock may have stepped back since the start. */
    outcome->end_ms = max64(report->job.start_ms, outcome->end_ms);
    fill(&outcome->elapsed_s, (outcome->end_ms - report->job.start_ms) / SECOND_MS);
}
