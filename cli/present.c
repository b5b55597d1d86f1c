#include "cli/present.h"

#include "common/clock.h"
#include "common/text.h"
#include "slurm/queue.h"
#include "slurm/timeout.h"

#include <inttypes.h>
#include <time.h>

/* The history's answer is worth more than the controller's, and must not wait long for it. */
#define ASK_DEADLINE_MS (2 * SECOND_MS)

static const char *const standing_names[STANDING_COUNT] = {"running", "queued", "held", "cancelled",
                                                           "ended"};

const char *const waiting_phrases[STANDING_COUNT] = {
    "running", "queued", "held", "cancelled in the queue", "ended with no report yet"};

static struct rows entries;
static bool has_failed;

static int compare_entries(const void *left, const void *right)
{
    int64_t a = ((const struct queue_entry *)left)->job_id;
    int64_t b = ((const struct queue_entry *)right)->job_id;
    return (a > b) - (a < b);
}

void present_read(const struct report *any_attempt)
{
    const struct job_identity *job = &any_attempt->job;
    int64_t family_id = job->array_job_id != UNSET ? job->array_job_id
                        : job->het_job_id != UNSET ? job->het_job_id
                                                   : job->job_id;
    struct error error;
    int64_t usual_ms = controller_timeout_ms;
    controller_timeout_ms = ASK_DEADLINE_MS;
    if (!has_failed && !queue_read(family_id, &entries, &error)) {
        has_failed = true;
        /* Without a requeue, the last attempt most likely is the present state. */
        if (action_has_requeued(&any_attempt->action))
            complain(EXIT_ANSWERED, "the job's present state is not known: %s", error.text);
    }
    controller_timeout_ms = usual_ms;
    if (entries.count > 0)
        qsort(entries.data, entries.count, sizeof(struct queue_entry), compare_entries);
}

static const struct queue_entry *find_entry(const struct job_identity *job)
{
    struct queue_entry key = {job->job_id};
    const struct queue_entry *entry =
        entries.count ? bsearch(&key, entries.data, entries.count, sizeof key, compare_entries)
                      : NULL;
    /* Job ids may have begun again. */
    return entry && entry->uid == job->uid && entry->restart_count >= job->restart_count ? entry
                                                                                         : NULL;
}

static enum standing standing_of(const struct queue_entry *entry)
{
    if (entry->state == STATE_PENDING)
        return entry->is_held ? STANDING_HELD : STANDING_QUEUED;
    if (entry->state == STATE_RUNNING || entry->state == STATE_SUSPENDED)
        return STANDING_RUNNING;
    return entry->state == STATE_CANCELLED ? STANDING_CANCELLED : STANDING_ENDED;
}

static void add_begin_time(const struct queue_entry *entry, struct present *present)
{
    char date[32];
    time_t begin = entry->begin_ms / SECOND_MS;
    struct tm local;
    if (entry->begin_ms > wall_ms() + MINUTE_MS / 2 && localtime_r(&begin, &local) &&
        strftime(date, sizeof date, "%Y-%m-%d %H:%M:%S", &local))
        TEXT_APPEND(present->news, ", from %s", date);
}

static void describe_later(const struct queue_entry *entry, const struct job_identity *job,
                           struct present *present)
{
    char next[40] = "its next run";
    if (job->is_cron != 1)
        snprintf(next, sizeof next, "attempt %" PRId64, entry->restart_count + 1);
    enum standing standing = standing_of(entry);
    if (standing == STANDING_RUNNING) {
        TEXT_APPEND(present->news, "is running %s, on %s", next, entry->nodes);
    } else if (standing == STANDING_QUEUED) {
        TEXT_APPEND(present->news, "is queued for %s", next);
        add_begin_time(entry, present);
    } else if (standing == STANDING_HELD) {
        TEXT_APPEND(present->news, "is held %s, before %s", entry->hold_cause, next);
    } else if (standing == STANDING_CANCELLED && !entry->has_started) {
        TEXT_APPEND(present->news, "was cancelled while it waited for %s", next);
    } else if (entry->state == STATE_DEADLINE) {
        TEXT_APPEND(present->news, "missed its --deadline while it waited for %s", next);
    } else {
        TEXT_APPEND(present->news, "%s in %s, whose report has not arrived",
                    standing == STANDING_CANCELLED ? "was cancelled" : "has ended", next);
    }
}

struct present present_of(const struct attempt *last)
{
    const struct report *report = &last->report;
    const struct queue_entry *entry = find_entry(&report->job);
    struct present present = {
        standing_names[last->verdict.reason == REASON_CANCELLED ? STANDING_CANCELLED
                                                                : STANDING_ENDED]};
    if (has_failed)
        return (struct present){NULL};
    if (!entry &&
        (action_has_requeued(&report->action) || report->action.requeuer == REQUEUED_BY_SLURM))
        TEXT_APPEND(present.news,
                    "left the queue with no attempt %" PRId64
                    " on record, so it was most likely cancelled",
                    attempt_number(&report->job) + 1);
    bool has_moved_on = entry && entry->restart_count > max64(0, report->job.restart_count);
    /* Slurm hears of an attempt's end a moment after we do. */
    if (entry && (has_moved_on || standing_of(entry) != STANDING_RUNNING))
        present.state = standing_names[standing_of(entry)];
    /* It is we who end a waiting job if its change is refused, and the action says so. */
    bool was_ended_by_us = entry && report->action.state == ACTION_STOPPED &&
                           report->action.requeuer == REQUEUED_BY_US &&
                           standing_of(entry) >= STANDING_CANCELLED;
    if (has_moved_on && !was_ended_by_us)
        describe_later(entry, &report->job, &present);
    return present;
}

static void note_waiting(const struct queue_entry *entry, int64_t id, struct tasks *tasks,
                         struct waiting_tasks *waiting)
{
    struct task *task = tasks_find(tasks, id);
    enum standing standing = standing_of(entry);
    if (standing == STANDING_CANCELLED && entry->has_started)
        standing = STANDING_ENDED;
    /* It is we who end a waiting job if its change is refused, and then its failure stands. */
    bool was_refused = standing == STANDING_ENDED && !entry->has_started;
    was_refused |= standing == STANDING_CANCELLED && task && task->last->scout != UNSET;
    if (task && (entry->restart_count <= max64(0, task->last->restart_count) || was_refused))
        return;
    if (task)
        task->has_moved_on = true;
    task_list_add(&waiting->tasks[standing], id);
    waiting->count++;
}

void present_of_array(const struct job_name *name, struct tasks *tasks,
                      struct waiting_tasks *waiting)
{
    if (has_failed || entries.count == 0)
        return;
    queue_sort_by_member(&entries);
    for (size_t i = 0; i < entries.count; i++) {
        const struct queue_entry *entry = (const struct queue_entry *)entries.data + i;
        for (int64_t id = entry->member; id < entry->member + entry->count; id++)
            if (entry->uid == tasks->uid && id != UNSET && job_name_has(name, id))
                note_waiting(entry, id, tasks, waiting);
    }
    qsort(entries.data, entries.count, sizeof(struct queue_entry), compare_entries);
}

void waiting_tasks_free(struct waiting_tasks *waiting)
{
    for (enum standing standing = 0; standing < STANDING_COUNT; standing++)
        task_list_free(&waiting->tasks[standing]);
}
