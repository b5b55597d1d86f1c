#include "slurm/requeue.h"

#include "common/clock.h"
#include "common/text.h"
#include "slurm/alloc_nodes.h"
#include "slurm/controller.h"
#include "slurm/job_fields.h"

#include <errno.h>
#include <inttypes.h>
#include <string.h>
#include <sys/mman.h>

struct order {
    uint32_t job_id;
    const char *tasks; /* if not NULL, job_id is the array's */
    const struct job_change *change;
    uint32_t flags;
    const struct job_identity *job;
    uint32_t exit_status;
    size_t changed; /* records of an array */
    int code;       /* the controller's last answer */
    struct step_result result;
};

/* Slurm numbers its faults of transport from 1000, and its controller's refusals from 2000. */
static bool is_passing(int code)
{
    return (code >= SLURM_UNEXPECTED_MSG_ERROR && code < ESLURM_INVALID_PARTITION_NAME) ||
           code == EAGAIN || code == ESLURM_IN_STANDBY_MODE || is_accounting_busy(code);
}

/* The controller has answered with this code, so the work succeeds unless that is passing. */
static bool take_answer(int code, struct order *order, struct error *error)
{
    errno = order->code = code;
    if (is_passing(code))
        return fail_with_slurm_error(error);
    bool is_wrong_state = code == ESLURM_JOB_FINISHED || code == ESLURM_JOB_NOT_PENDING ||
                          code == ESLURM_JOB_PENDING || code == ESLURM_ALREADY_DONE ||
                          code == ESLURM_INVALID_JOB_ID;
    order->result.outcome = code == SLURM_SUCCESS ? STEP_DONE
                            : is_wrong_state      ? STEP_WRONG_STATE
                                                  : STEP_REFUSED;
    if (code == SLURM_SUCCESS || order->result.words.text[0])
        return true;
    if (code == SLURM_ERROR)
        error_set(&order->result.words, "the site's job_submit filter gave no reason");
    else
        fail_with_slurm_error(&order->result.words);
    return true;
}

/* For the calls that return -1 whether the controller refused or could not be reached. */
static bool take_status(int status, struct order *order, struct error *error)
{
    if (status == SLURM_SUCCESS)
        return true;
    if (errno < ESLURM_INVALID_PARTITION_NAME || errno >= ESPANK_ERROR)
        return fail_with_slurm_error(error);
    return take_answer(errno, order, error);
}

static struct step_result place_order(isolated_work work, struct order *order)
{
    struct step_result unanswered = {STEP_NO_ANSWER};
    return call_slurm(work, order, sizeof *order, &unanswered.words) ? order->result : unanswered;
}

/* libslurm prints what a filter says with slurm.log_user(), as "PROGRAM: error: TEXT". */
static void read_site_words(int fd, struct error *words)
{
    char printed[2048] = "";
    if (pread(fd, printed, sizeof printed - 1, 0) <= 0)
        return;
    for (char *rest = printed; rest;) {
        char *line = strsep(&rest, "\n");
        char *text = strstr(line, "error: ");
        if (text)
            TEXT_APPEND(words->text, "%s %s", words->text[0] ? "" : "the site says:",
                        text_trim(text + strlen("error: ")));
    }
}

static bool send_update(job_desc_msg_t *update, int64_t uid, struct order *order,
                        struct error *error)
{
    char job_and_tasks[65536] = "";
    if (order->tasks) {
        TEXT_APPEND(job_and_tasks, "%" PRIu32 "_[%s]", order->job_id, order->tasks);
        update->job_id_str = job_and_tasks;
    } else {
        /* By its number alone, so that an array's last task is never taken for the whole array. */
        address_update(update, order->job_id);
    }
    if (getuid() == 0)
        update->user_id = (uint32_t)uid;

    AUTO_CLOSE int printed_fd = memfd_create("printed", MFD_CLOEXEC);
    dup2(printed_fd, STDERR_FILENO);
    job_array_resp_msg_t *answers = NULL;
    int code = slurm_update_job2(update, &answers);
    update->job_id_str = NULL;
    /* A filter may refuse with any code, -1 too. Only the controller's own is also in errno. */
    if (code != SLURM_SUCCESS && code != errno)
        return fail_with_slurm_error(error);
    for (uint32_t i = 0; answers && i < answers->job_array_count; i++) {
        order->changed += answers->error_code[i] == SLURM_SUCCESS;
        code = code ? code : (int)answers->error_code[i];
    }
    read_site_words(printed_fd, &order->result.words);
    return take_answer(code, order, error);
}

static bool allow_requeue(void *data, struct error *error)
{
    struct order *order = data;
    job_desc_msg_t update;
    slurm_init_job_desc_msg(&update);
    update.requeue = 1;
    return send_update(&update, order->change->uid, order, error);
}

static bool send_change(const struct job_change *change, struct order *order, struct error *error)
{
    job_desc_msg_t update;
    slurm_init_job_desc_msg(&update);
    job_fields_set(change, &update);
    order->result = (struct step_result){STEP_DONE};
    return send_update(&update, change->uid, order, error);
}

static bool change_job(void *data, struct error *error)
{
    struct order *order = data;
    if (!send_change(order->change, order, error))
        return false;
    if (order->code != ESLURM_ACCESS_DENIED || getuid() != 0 ||
        !only_alloc_nodes_denies(order->job_id, order->change))
        return true;
    /* Root sends the move alone: Slurm would exempt any size in its request from the limits. */
    struct job_change move = {.uid = 0, .place = order->change->place};
    move.place.constraint[0] = '\0';
    return send_change(&move, order, error) &&
           (order->code != SLURM_SUCCESS || send_change(order->change, order, error));
}

/*
 * Slurm marks a limit that root has set as an admin's, and holds the job to no QOS or association
 * from then on. So root gives a minute too much, and the owner takes it off: that clears the mark,
 * and passes the site's filter in the owner's name. The third change undoes a refused one.
 */
static bool extend_job(void *data, struct error *error)
{
    struct order *order = data;
    const struct job_change *changes = order->change;
    if (!send_change(&changes[0], order, error))
        return false;
    if (order->code != SLURM_SUCCESS ||
        (send_change(&changes[1], order, error) && order->code == SLURM_SUCCESS))
        return true;
    struct order undoing = *order;
    if (!send_change(&changes[2], &undoing, error) || undoing.code != SLURM_SUCCESS)
        send_change(&(struct job_change){0, {[RESOURCE_TIME] = changes[2].amounts[RESOURCE_TIME]}},
                    &undoing, error);
    return true;
}

static bool requeue(void *data, struct error *error)
{
    struct order *order = data;
    return take_status(slurm_requeue(JOB_ARGUMENT(order->job_id), order->flags), order, error);
}

static bool end_job(void *data, struct error *error)
{
    struct order *order = data;
    if (!take_status(
            slurm_kill_job2(name_for_signal(order->job).text, SIGKILL, KILL_AS_FAILED, NULL), order,
            error))
        return false;
    /* A job that is cancelled in the queue has exit code 0, which sbatch --wait would return. */
    complete_job(order->job_id, order->exit_status);
    return true;
}

/* As wait() gives it, and never 0. */
static uint32_t failed_status(const struct outcome *outcome)
{
    return (uint32_t)(outcome->signal > 0 ? outcome->signal : max64(1, outcome->exit_code) << 8);
}

static bool cancel_tasks(void *data, struct error *error)
{
    struct order *order = data;
    AUTO_FREE char *name = NULL;
    return asprintf(&name, "%" PRIu32 "_[%s]", order->job_id, order->tasks) > 0 &&
           take_status(slurm_kill_job2(name, SIGKILL, 0, NULL), order, error);
}

struct step_result requeue_cancel_tasks(int64_t array_job_id, const char *tasks)
{
    return place_order(cancel_tasks, &(struct order){(uint32_t)array_job_id, tasks});
}

struct step_result requeue_change(int64_t job_id, const struct job_change *change)
{
    return place_order(change_job, &(struct order){(uint32_t)job_id, NULL, change});
}

struct step_result requeue_extend(const struct job_identity *job, int64_t from_s, int64_t to_s)
{
    const struct job_change changes[] = {
        {0, {[RESOURCE_TIME] = to_s + 60}},
        {job->uid, {[RESOURCE_TIME] = to_s}},
        {job->uid, {[RESOURCE_TIME] = from_s}},
    };
    return place_order(extend_job, &(struct order){(uint32_t)job->job_id, NULL, changes});
}

bool requeue_change_tasks(int64_t array_job_id, const char *tasks, const struct job_change *change)
{
    return place_order(change_job, &(struct order){(uint32_t)array_job_id, tasks, change})
               .outcome == STEP_DONE;
}

struct step_result requeue_take_step(const struct retry *retry, const struct report *attempt,
                                     struct job_facts *facts)
{
    struct job_change change = change_for_retry(attempt->job.uid, &attempt->request,
                                                &retry->action.next, facts, wall_ms());
    struct order order = {(uint32_t)attempt->job.job_id, NULL, &change, .job = &attempt->job,
                          .exit_status = failed_status(&attempt->outcome)};
    struct step_result look = {STEP_DONE};
    switch (retry->step) {
    case RETRY_ALLOW_REQUEUE:
        return place_order(allow_requeue, &order);
    case RETRY_REQUEUE:
        /* With this flag Slurm does nothing to a job that has just ended, so no scancel is lost. */
        order.flags =
            retry->state == STATE_RUNNING || retry->state == STATE_SUSPENDED ? JOB_RUNNING : 0;
        return place_order(requeue, &order);
    case RETRY_CHANGE:
        return place_order(change_job, &order);
    case RETRY_END_JOB:
        return place_order(end_job, &order);
    default:
        if (!controller_find_job(attempt->job.job_id, UNSET, facts, &look.words))
            look.outcome = STEP_NO_ANSWER;
        return look;
    }
}

/* Tasks that have never started share one record, which lists them as "4-9,12%8". */
static void add_tasks(const slurm_job_info_t *job, char *tasks, size_t size)
{
    char own[16];
    snprintf(own, sizeof own, "%" PRIu32, job->array_task_id);
    const char *list = job->array_task_str ? job->array_task_str : own;
    size_t length = strcspn(list, "%");
    if (strlen(tasks) + length + 2 < size)
        text_append(tasks, size, "%s%.*s", *tasks ? "," : "", (int)length, list);
}

struct siblings {
    struct order order;
    uint32_t own_id;
};

static bool raise_siblings(void *data, struct error *error)
{
    static char tasks[60000];
    struct siblings *siblings = data;
    job_info_msg_t *found = NULL;
    /* Otherwise libslurm cuts a list of tasks at 64 characters. */
    setenv("SLURM_BITSTR_LEN", "0", 1);
    if (slurm_load_job(&found, JOB_ARGUMENT(siblings->order.job_id), SHOW_HERE) != SLURM_SUCCESS)
        return fail_with_slurm_error(error);
    for (uint32_t i = 0; i < found->record_count; i++) {
        const slurm_job_info_t *job = &found->job_array[i];
        if (job->job_state == JOB_PENDING && job->job_id != siblings->own_id &&
            job_fields_would_rise(siblings->order.change, job))
            add_tasks(job, tasks, sizeof tasks);
    }
    siblings->order.tasks = tasks;
    return !*tasks || change_job(&siblings->order, error);
}

bool requeue_raise_siblings(const struct job_identity *job, const struct job_change *change)
{
    struct siblings siblings = {{(uint32_t)job->array_job_id, NULL, change}, (uint32_t)job->job_id};
    struct error none_raised;
    return call_slurm(raise_siblings, &siblings, sizeof siblings, &none_raised) &&
           siblings.order.changed > 0;
}
