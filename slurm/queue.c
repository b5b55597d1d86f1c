#include "slurm/queue.h"

#include "common/task_list.h"
#include "common/text.h"
#include "slurm/call.h"
#include "slurm/job_facts.h"
#include "slurm/releases.h"

#include <errno.h>
#include <stdlib.h>

static void write_entries(struct queue_entry entry, const char *tasks, FILE *stream)
{
    AUTO_TASK_LIST struct task_list list = {0};
    struct error is_one_job;
    if (!tasks || !task_list_parse(tasks, &list, &is_one_job))
        fwrite(&entry, sizeof entry, 1, stream);
    const struct task_range *range;
    for (size_t i = 0; (range = task_list_range(&list, i)); i++) {
        entry.member = range->first;
        entry.count = range->last - entry.member + 1;
        fwrite(&entry, sizeof entry, 1, stream);
    }
}

static void describe_hold(const slurm_job_info_t *job, struct queue_entry *entry)
{
    if (job->job_state & JOB_SPECIAL_EXIT)
        TEXT_COPY(entry->hold_cause, "for its exit code (SPECIAL_EXIT)");
    else if (job->state_reason == WAIT_RESV_DELETED || job->state_reason == WAIT_RESERVATION)
        TEXT_COPY(entry->hold_cause, "as its reservation has ended");
    else if (job->state_desc)
        TEXT_APPEND(entry->hold_cause, "(%.80s)", job->state_desc);
    else
        TEXT_COPY(entry->hold_cause,
                  job->state_reason == WAIT_HELD_USER ? "by its owner" : "by an admin or by Slurm");
}

static bool list_entries(const void *job_id, FILE *stream, struct error *error)
{
    job_info_msg_t *found = NULL;
    /* Otherwise libslurm cuts a list of tasks at 64 characters. */
    setenv("SLURM_BITSTR_LEN", "0", 1);
    if (slurm_load_job(&found, JOB_ARGUMENT((uint32_t) * (const int64_t *)job_id), SHOW_HERE) !=
        SLURM_SUCCESS)
        return errno == ESLURM_INVALID_JOB_ID || fail_with_slurm_error(error);
    for (uint32_t i = 0; i < found->record_count; i++) {
        const slurm_job_info_t *job = &found->job_array[i];
        struct job_facts facts;
        facts_from_slurm(job, &facts);
        struct queue_entry entry = {
            .job_id = facts.job.job_id,
            .member = max64(facts.job.array_task_id, facts.job.het_offset),
            .count = 1,
            .uid = facts.job.uid,
            .restart_count = facts.job.restart_count,
            .state = facts.outcome.slurm_state,
            .has_started = facts.has_started && (!facts.is_finished || facts.outcome.elapsed_s > 0),
            .is_held = facts.is_held,
            .is_dependent = job->dependency && *job->dependency,
            .is_completing = facts.is_completing,
            .begin_ms = facts.begin_ms,
        };
        TEXT_COPY(entry.nodes, facts.request.nodes);
        describe_hold(job, &entry);
        write_entries(entry, job->array_task_str, stream);
    }
    return true;
}

bool queue_read(int64_t job_id, struct rows *entries, struct error *error)
{
    return rows_read(&(struct rows_source){list_entries, &job_id, sizeof(struct queue_entry)},
                     entries, error);
}

static int compare_members(const void *left, const void *right)
{
    int64_t a = ((const struct queue_entry *)left)->member;
    int64_t b = ((const struct queue_entry *)right)->member;
    return (a > b) - (a < b);
}

void queue_sort_by_member(struct rows *entries)
{
    if (entries->count > 0)
        qsort(entries->data, entries->count, sizeof(struct queue_entry), compare_members);
}
