#include "rules/controller_facts.h"

#include "common/text.h"

#include <string.h>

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

static void merge_identity(struct report *report, const struct report *known)
{
    TEXT_COPY(report->name, known->name);
    prefer(&report->array_job_id, known->array_job_id);
    prefer(&report->array_task_id, known->array_task_id);
    prefer(&report->het_job_id, known->het_job_id);
    prefer(&report->het_offset, known->het_offset);
}

static void merge_request(struct report *report, const struct report *known)
{
    report->place = known->place;
    TEXT_COPY(report->required_nodes, known->required_nodes);
    TEXT_COPY(report->account, known->account);
    TEXT_COPY(report->reservation, known->reservation);
    TEXT_COPY(report->gres_per_node, known->gres_per_node);
    TEXT_COPY(report->gres_per_job, known->gres_per_job);
    report->association_id = known->association_id;
    report->tasks = max64(known->tasks, report->node_count);
    report->mem_per_gpu = known->mem_per_gpu;
    report->script_is_file = known->script_is_file;
    prefer(&report->time_limit_s, known->time_limit_s);
    /* While a job completes, the controller counts only the nodes that have yet to finish. */
    fill(&report->node_count, known->node_count);
    if (report->node_count <= 1)
        prefer(&report->cpus, known->cpus);
    prefer(&report->cpus_per_task, known->cpus_per_task);
    prefer(&report->mem_per_cpu_mb, known->mem_per_cpu_mb);
    fill(&report->mem_mb, known->mem_mb);
}

static void merge_run(struct report *report, const struct report *known)
{
    merge_request(report, known);
    if (!report->nodes[0])
        TEXT_COPY(report->nodes, known->nodes);
    prefer(&report->preempted, known->preempted);
    /* An allocation begins before its first step, if it has any. */
    if (report->batch != 1)
        report->start_ms = known->start_ms;
    prefer(&report->elapsed_s, known->elapsed_s);
    /* A controller that was away counts the time until it heard. */
    if (report->batch == 1 && report->end_ms != UNSET)
        report->elapsed_s = min64(
            report->elapsed_s, divide_up(max64(0, report->end_ms - report->start_ms), SECOND_MS));
    if (report->exit_code == UNSET && report->signal == UNSET) {
        report->exit_code = known->exit_code;
        report->signal = known->signal;
    }
}

void merge_controller_facts(struct report *report, const struct job_facts *facts)
{
    const struct report *known = &facts->report;
    if (known->cluster[0])
        TEXT_COPY(report->cluster, known->cluster);
    prefer(&report->slurm_polls_memory, known->slurm_polls_memory);
    if (!facts->exists)
        return;
    merge_identity(report, known);

    /* A job that is back in the queue is already described as its next attempt. */
    bool is_waiting = strcmp(known->slurm_state, "PENDING") == 0;
    fill(&report->restart_count, max64(0, known->restart_count - is_waiting));
    if (is_waiting || known->restart_count > report->restart_count) {
        fill(&report->time_limit_s, known->time_limit_s);
        /* Requeued by us, or only after it had ended: the ending that we saw stands. */
        if (!report->slurm_state[0])
            TEXT_COPY(report->slurm_state, "REQUEUED");
        return;
    }
    TEXT_COPY(report->slurm_state, known->slurm_state);
    if (facts->has_started)
        merge_run(report, known);
}

void merge_node_failure(struct report *report, const struct job_facts *facts, const char *node)
{
    TEXT_COPY(report->slurm_state, "NODE_FAIL");
    TEXT_COPY(report->failed_node, node);
    /* Slurm's own requeue changes nothing, so the next attempt's request is this one's too. */
    if (facts->exists)
        merge_request(report, &facts->report);
}
