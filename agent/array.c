#include "agent/array.h"

#include "agent/history.h"
#include "common/task_list.h"
#include "common/text.h"
#include "rules/array/learning.h"
#include "rules/event.h"
#include "slurm/queue.h"
#include "slurm/requeue.h"

#include <inttypes.h>

/* A scout that runs for so many times as long as the failure took is most likely cured. */
#define OUTLIVING_FACTOR 8
#define SHORTEST_WAIT_MINUTES 2
#define LONGEST_WAIT_MINUTES 60
/* Of tasks, in one request. The next task to fail sees to any that do not fit. */
#define LONGEST_LIST 60000

static struct brief own_brief(const struct job *job)
{
    json_auto_t *row = brief_row(&job->report, &job->verdict);
    struct brief brief = brief_from_row(row);
    brief.cause = "";
    return brief;
}

static struct query query_of_array(const struct job *job)
{
    struct query query;
    fields_clear(query_fields, &query);
    query.family_id = job->report.job.array_job_id;
    return query;
}

static void read_failures(struct job *job, struct tasks *tasks)
{
    struct query query = query_of_array(job);
    query.is_failure = 1;
    json_auto_t *rows = history_find_briefs(job, query);
    for (size_t i = 0; i < json_array_size(rows); i++) {
        struct brief brief = brief_from_row(json_array_get(rows, i));
        /* Slurm reuses ids. */
        if (brief.submission == job->report.submission.id)
            tasks_add(tasks, brief);
    }
    tasks_sort(tasks);
}

/* A success that is not in the history must not be taken for none. */
static bool may_learn(struct job *job)
{
    struct query query = query_of_array(job);
    enum reason reason = job->verdict.reason;
    if (!job->report.policy.retry_options[0] || reason == REASON_NODE_FAIL ||
        !reason_is_failure(reason) || job->report.checkpoint.path[0] ||
        job->report.checkpoint.snapshot.saved_for != SNAPSHOT_NONE)
        return false;
    TEXT_COPY(query.reason, reason_names[REASON_OK]);
    query.limit = 1;
    json_auto_t *successes = history_find_briefs(job, query);
    return successes && json_array_size(successes) == 0;
}

/* It may ask the controller, so it is asked only where the answer matters. */
static bool is_sure(struct job *job, bool seems_so)
{
    return seems_so && history_is_whole(job);
}

bool array_allows_retry(struct job *job, const struct next_attempt *next, struct error *why_not)
{
    struct report *report = &job->report;
    if (report->job.array_job_id == UNSET || next->resumes == 1)
        return true;
    AUTO_TASKS struct tasks tasks = {0};
    bool learns = may_learn(job);
    if (learns || report->policy.fail_fast > 0)
        read_failures(job, &tasks);
    struct brief own = own_brief(job);
    own.is_final = 0;
    struct lesson lesson = lesson_for(&tasks, &own);
    if (report->policy.fail_fast > 0 && lesson.failed_for_good >= report->policy.fail_fast)
        return FAIL(why_not, "its array has reached --fail-fast=%" PRId64,
                    report->policy.fail_fast);
    if (!is_sure(job, learns && lesson.is_hopeless))
        return true;
    report->policy.is_given_up = 1;
    return FAIL(why_not, "other tasks of its array have failed in this way after every retry, and "
                         "none has succeeded");
}

/* Slurm lets it go when that task ends in any way, so no fault of ours can leave it waiting. */
void array_depend_on(const struct job *job, int64_t scout, struct job_change *change)
{
    const struct report *report = &job->report;
    int64_t array_id = report->job.array_job_id;
    int64_t minutes =
        min64(LONGEST_WAIT_MINUTES,
              SHORTEST_WAIT_MINUTES + OUTLIVING_FACTOR * report->outcome.elapsed_s / 60);
    TEXT_APPEND(change->dependency,
                "afterany:%" PRId64 "_%" PRId64 "?after:%" PRId64 "_%" PRId64 "+%" PRId64, array_id,
                scout, array_id, scout, minutes);
}

int64_t array_find_scout(struct job *job)
{
    const struct report *report = &job->report;
    if (report->job.array_job_id == UNSET || report->job.restart_count > 0 ||
        job->retry.action.next.resumes == 1 || !may_learn(job))
        return UNSET;
    AUTO_TASKS struct tasks tasks = {0};
    read_failures(job, &tasks);
    struct brief own = own_brief(job);
    struct lesson lesson = lesson_for(&tasks, &own);
    return is_sure(job, lesson.scout != UNSET) ? lesson.scout : UNSET;
}

static bool has_failed(const struct queue_entry *entry)
{
    return entry->has_started && !entry->is_completing &&
           (entry->state == STATE_FAILED || entry->state == STATE_TIMEOUT ||
            entry->state == STATE_OUT_OF_MEMORY || entry->state == STATE_NODE_FAIL);
}

/* With no hub, the controller knows of failures on other nodes that this node's history lacks. */
static int64_t count_failures(const struct job *job, const struct tasks *tasks,
                              const struct rows *queue, const struct lesson *lesson)
{
    int64_t count = 1 + lesson->failed_for_good;
    const struct queue_entry *entries = queue->data;
    for (size_t i = 0; i < queue->count; i++) {
        const struct task *known = tasks_find(tasks, entries[i].member);
        count += has_failed(&entries[i]) && entries[i].job_id != job->id &&
                 (!known || known->last->is_final != 1);
    }
    return count;
}

static void tell_waiting(struct job *job, const struct tasks *tasks, const struct rows *queue,
                         bool learns)
{
    struct retry_policy *policy = &job->report.policy;
    struct brief own = own_brief(job);
    struct lesson lesson = lesson_for(tasks, &own);
    bool fails_fast =
        policy->fail_fast > 0 && count_failures(job, tasks, queue, &lesson) >= policy->fail_fast;
    AUTO_TASK_LIST struct task_list waiting = {0};
    const struct queue_entry *entries = queue->data;
    for (const struct queue_entry *entry = entries; entry < entries + queue->count; entry++) {
        const struct task *known = tasks_find(tasks, entry->member);
        bool follows = learns && known && waits_with(known->last, &own) && entry->is_dependent;
        if (entry->state != STATE_PENDING || entry->uid != job->report.job.uid ||
            !(fails_fast || follows))
            continue;
        for (int64_t i = 0; i < entry->count; i++)
            task_list_add(&waiting, entry->member + i);
    }
    if (waiting.task_count == 0)
        return;
    int64_t left_out;
    AUTO_FREE char *list = task_list_format(
        &waiting, fails_fast ? sizeof policy->cancelled_tasks - 1 : LONGEST_LIST, &left_out);
    bool cancels = fails_fast || is_sure(job, lesson.is_hopeless);
    if (cancels && requeue_cancel_tasks(job->report.job.array_job_id, list).outcome == STEP_DONE)
        TEXT_COPY(policy->cancelled_tasks, fails_fast ? list : "");
    if (cancels || lesson.living_scout == UNSET)
        return;
    struct job_change change = {job->report.job.uid};
    array_depend_on(job, lesson.living_scout, &change);
    requeue_change_tasks(job->report.job.array_job_id, list, &change);
}

void array_tell_waiting(struct job *job)
{
    const struct report *report = &job->report;
    if (report->job.array_job_id == UNSET || !is_final_failure(report, &job->verdict) ||
        job->has_told_array)
        return;
    bool learns =
        (report->job.restart_count > 0 || report->policy.is_given_up == 1) && may_learn(job);
    if (!learns && report->policy.fail_fast <= 0)
        return;
    job->has_told_array = true;
    /* First, so that of tasks that end together, the last one counts them all. */
    job_save(job);
    history_store_now(job, report);
    AUTO_TASKS struct tasks tasks = {0};
    struct rows queue = {0};
    read_failures(job, &tasks);
    if (job_try(job, queue_read(report->job.array_job_id, &queue, &job->error)) &&
        queue.count > 0) {
        queue_sort_by_member(&queue);
        tell_waiting(job, &tasks, &queue, learns);
    }
    rows_free(&queue);
}
