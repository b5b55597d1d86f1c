#include "agent/changes.h"

#include "agent/array.h"
#include "agent/call.h"
#include "agent/history.h"
#include "agent/slot_file.h"
#include "common/clock.h"
#include "common/lock.h"
#include "common/run_folder.h"
#include "common/text.h"
#include "slurm/requeue.h"

#include <dirent.h>
#include <fcntl.h>
#include <inttypes.h>
#include <string.h>

#define INTERVAL_MS 200
/* No --start-rate pool can have this name. */
#define POOL_NAME "#retry"
#define LOCK_POLL_MS 25
/* Of the hook's time, this is kept for the request and for the job's stderr. */
#define RESERVE_MS (3 * SECOND_MS)
#define LONGEST_WAIT_MS (15 * SECOND_MS)
/* Tasks whose delays differ by more keep their own begin times. */
#define DELAY_TOLERANCE_MS (5 * SECOND_MS)
#define TASKS_MAX 1000

/* The change that a task waits for, in a file named for its job id. Any agent of that array may
 * send it. */
struct order {
    int64_t pid; /* of the agent that waits for it */
    int64_t job_id;
    int64_t array_job_id;
    int64_t array_task_id;
    int64_t delay_ms;
    int64_t begin_ms;         /* above 0 once it is done */
    struct job_change change; /* without a begin time */
};

struct path {
    char text[64];
};

static struct path path_of(const char *kind, int64_t id)
{
    struct path path = {""};
    TEXT_APPEND(path.text, AGENTS_FOLDER "/%s-%" PRId64, kind, id);
    return path;
}

static bool read_order(int64_t job_id, struct order *order)
{
    AUTO_CLOSE int fd = open(path_of("change", job_id).text, O_RDONLY | O_CLOEXEC);
    return read(fd, order, sizeof *order) == sizeof *order;
}

static bool write_order(const struct order *order, int flags)
{
    AUTO_CLOSE int fd =
        open(path_of("change", order->job_id).text, O_WRONLY | O_CLOEXEC | flags, 0600);
    return write(fd, order, sizeof *order) == sizeof *order;
}

/* An order that a dead agent left may be for an earlier attempt, and would lower the task. */
static bool can_share_request(const struct order *own, const struct order *other)
{
    return other->job_id != own->job_id && other->array_job_id == own->array_job_id &&
           other->begin_ms == 0 && llabs(other->delay_ms - own->delay_ms) <= DELAY_TOLERANCE_MS &&
           /* NOLINTNEXTLINE(*-suspicious-memory-comparison,cert-*): the padding is zeroed */
           memcmp(&other->change, &own->change, sizeof own->change) == 0 &&
           lock_holder(LOCK_OF_CHANGE, other->job_id) == other->pid;
}

static size_t find_sharers(const struct order *own, struct order *sharers)
{
    size_t count = 0;
    DIR *listing = own->array_job_id == UNSET ? NULL : opendir(AGENTS_FOLDER);
    if (!listing)
        return 0;
    for (const struct dirent *entry; count < TASKS_MAX && (entry = readdir(listing));)
        count +=
            text_starts_with(entry->d_name, "change-") &&
            read_order(strtoll(entry->d_name + strlen("change-"), NULL, 10), &sharers[count]) &&
            can_share_request(own, &sharers[count]);
    closedir(listing);
    return count;
}

/* After any failure each task asks for itself, and so gets an answer of its own. */
static bool send_together(struct order *own)
{
    static struct order sharers[TASKS_MAX];
    size_t count = find_sharers(own, sharers);
    if (count == 0)
        return false;
    char tasks[12 * (TASKS_MAX + 1)] = "";
    int64_t delay_ms = own->delay_ms;
    TEXT_APPEND(tasks, "%" PRId64, own->array_task_id);
    for (size_t i = 0; i < count; i++) {
        TEXT_APPEND(tasks, ",%" PRId64, sharers[i].array_task_id);
        delay_ms = max64(delay_ms, sharers[i].delay_ms);
    }
    struct job_change change = own->change;
    change.begin_ms = wall_ms() + delay_ms;
    if (!requeue_change_tasks(own->array_job_id, tasks, &change))
        return false;
    own->begin_ms = change.begin_ms;
    for (size_t i = 0; i < count; i++) {
        sharers[i].begin_ms = change.begin_ms;
        write_order(&sharers[i], 0);
    }
    return true;
}

/* Pacing gives way before the job could start unchanged. */
static int64_t longest_wait_ms(const struct job *job)
{
    int64_t hook_ms = call_time_left_ms(job->call);
    return min64(LONGEST_WAIT_MS, hook_ms > 0 ? max64(0, hook_ms - RESERVE_MS)
                                              : job->facts.site_requeue_wait_ms / 4);
}

static void wait_for_slot(struct job *job, int64_t until_ms)
{
    int64_t uid = job->report.job.uid;
    int64_t left_ms = max64(0, until_ms - steady_ms());
    struct slot_request slot = {uid, UNSET, POOL_NAME, (int64_t)INTERVAL_MS * 1000, left_ms};
    int64_t wait_ms;
    if (!history_book_slot(job, &slot, &wait_ms))
        wait_ms = slot_file_book(path_of("user", uid).text, INTERVAL_MS, &job->report.job).wait_ms;
    left_ms = max64(0, until_ms - steady_ms());
    sleep_ms(wait_ms == UNSET ? left_ms : min64(wait_ms, left_ms));
}

static bool is_fulfilled(struct order *own)
{
    struct order stored;
    if (own->array_job_id != UNSET && read_order(own->job_id, &stored) && stored.pid == own->pid)
        own->begin_ms = stored.begin_ms;
    return own->begin_ms > 0;
}

static struct step_result fulfil(struct job *job, struct order *own)
{
    int64_t until_ms = steady_ms() + longest_wait_ms(job);
    bool has_lock;
    while (!(has_lock = lock_try(LOCK_OF_USER, own->change.uid)) && steady_ms() < until_ms &&
           !is_fulfilled(own))
        sleep_ms(LOCK_POLL_MS);
    if (is_fulfilled(own))
        return (struct step_result){STEP_DONE};
    job->sent_change = true;
    if (has_lock)
        wait_for_slot(job, until_ms);
    if (has_lock && send_together(own))
        return (struct step_result){STEP_DONE};
    struct job_change change = own->change;
    own->begin_ms = change.begin_ms = wall_ms() + own->delay_ms;
    return requeue_change(own->job_id, &change);
}

static struct step_result send_change(struct job *job, int64_t scout)
{
    const struct job_identity *identity = &job->report.job;
    struct order own = {getpid(), identity->job_id, identity->array_job_id,
                        identity->array_task_id};
    own.change = change_for_retry(identity->uid, &job->report.request, &job->retry.action.next,
                                  &job->facts, 0);
    own.delay_ms = own.change.begin_ms;
    own.change.begin_ms = 0;
    if (scout != UNSET)
        array_depend_on(job, scout, &own.change);
    if (own.array_job_id != UNSET && lock_try(LOCK_OF_CHANGE, own.job_id))
        write_order(&own, O_CREAT | O_TRUNC);

    struct step_result result = fulfil(job, &own);
    unlink(path_of("change", own.job_id).text);
    lock_release(LOCK_OF_CHANGE, own.job_id);
    lock_release(LOCK_OF_USER, identity->uid);
    job->begin_ms = result.outcome == STEP_DONE ? own.begin_ms : 0;
    return result;
}

struct step_result changes_send(struct job *job)
{
    int64_t scout = array_find_scout(job);
    struct step_result result = send_change(job, scout);
    /* The wait is our own wish, and may be all that the site objects to. */
    if (result.outcome == STEP_REFUSED && scout != UNSET)
        result = send_change(job, scout = UNSET);
    job->report.policy.scout = scout;
    return result;
}
