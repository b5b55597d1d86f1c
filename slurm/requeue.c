#include "slurm/requeue.h"

#include "common/clock.h"
#include "slurm/call.h"

#include <errno.h>
#include <inttypes.h>
#include <string.h>

#define SIBLING_RECORDS_MAX 100
#define DEFAULT_CREDENTIAL_LIFETIME_S 120

struct order {
    const struct report *report;
    const struct next_attempt *next;
    int64_t raised;
    bool is_refused;
    struct error refusal;
};

/* Others, such as a drained node or a full queue, may have passed by the time that it runs. */
static const int lasting_refusals[] = {
    ESLURM_INVALID_FEATURE,
    ESLURM_INVALID_PARTITION_NAME,
    ESLURM_INVALID_QOS,
    ESLURM_INVALID_ACCOUNT,
    ESLURM_INVALID_TIME_LIMIT,
    ESLURM_INVALID_TASK_MEMORY,
    ESLURM_INVALID_CPU_COUNT,
    ESLURM_TOO_MANY_REQUESTED_CPUS,
    ESLURM_JOB_MISSING_REQUIRED_PARTITION_GROUP,
};

/* The work has got its answer, so it succeeds. */
static bool refuse(struct order *order, const char *why)
{
    order->is_refused = true;
    error_set(&order->refusal, "%s", why);
    return true;
}

static bool take_slurm_error(struct order *order, struct error *error)
{
    /*
     * Slurm numbers its controller's own refusals from 2000, and faults of transport below. A
     * job_submit filter refuses with -1.
     */
    if ((errno != SLURM_ERROR && errno < ESLURM_INVALID_PARTITION_NAME) || errno >= ESPANK_ERROR ||
        errno == ESLURM_IN_STANDBY_MODE)
        return fail_with_slurm_error(error);
    order->is_refused = true;
    return !fail_with_slurm_error(&order->refusal);
}

static enum requeue_outcome place_order(isolated_work work, struct order order,
                                        const struct agent_request *owner, struct error *error)
{
    if (!call_slurm(owner, work, &order, sizeof order, error))
        return REQUEUE_NO_ANSWER;
    *error = order.refusal;
    return order.is_refused ? REQUEUE_REFUSED : REQUEUE_DONE;
}

static char *or_null(const char *text)
{
    return *text ? (char *)text : NULL;
}

static uint64_t memory_request(const struct next_attempt *next)
{
    return next->mem_per_cpu_mb > 0 ? (uint64_t)next->mem_per_cpu_mb | MEM_PER_CPU
                                    : (uint64_t)next->amounts[RESOURCE_MEM];
}

static uint32_t task_count(const struct report *report)
{
    return (uint32_t)max64(1, report->request.tasks);
}

/* Returns Slurm's error number, or 0. */
static int submit_trial(const struct report *report, const struct next_attempt *next)
{
    job_desc_msg_t job;
    slurm_init_job_desc_msg(&job);
    job.name = "retryd-trial";
    job.work_dir = "/";
    job.user_id = getuid();
    job.group_id = getgid();
    job.account = or_null(report->request.account);
    job.tres_per_node = or_null(report->request.gres_per_node);
    job.tres_per_job = or_null(report->request.gres_per_job);
    job.reservation = or_null(report->request.reservation);
    job.partition = or_null(next->place.partition);
    job.qos = report->request.association_id > 0 ? or_null(next->place.qos) : NULL;
    job.features = or_null(next->place.constraint);
    job.exc_nodes = or_null(next->place.excluded);
    job.min_nodes = (uint32_t)max64(1, report->request.node_count);
    job.num_tasks = task_count(report);
    job.cpus_per_task = (uint16_t)next->amounts[RESOURCE_CPUS];
    job.min_cpus = job.num_tasks * job.cpus_per_task;
    if (next->amounts[RESOURCE_MEM] > 0 && report->request.mem_per_gpu != 1)
        job.pn_min_memory = memory_request(next);
    job.time_limit =
        next->amounts[RESOURCE_TIME] ? (uint32_t)(next->amounts[RESOURCE_TIME] / 60) : INFINITE;
    will_run_response_msg_t *answer = NULL;
    return slurm_job_will_run2(&job, &answer) == SLURM_SUCCESS ? 0 : errno;
}

/*
 * Slurm also says this of nodes that are merely down or drained. Sizes and features have been
 * checked already, so it is news only for a job with GRES that could still run as it was.
 */
static bool no_node_has_its_gres(const struct report *report, int status)
{
    struct next_attempt unchanged = next_attempt_unchanged(&report->request);
    return status == ESLURM_REQUESTED_NODE_CONFIG_UNAVAILABLE &&
           (report->request.gres_per_node[0] || report->request.gres_per_job[0]) &&
           submit_trial(report, &unchanged) == 0;
}

static bool try_out(void *data, struct error *error)
{
    (void)error;
    struct order *order = data;
    int status = submit_trial(order->report, order->next);
    bool lasts = no_node_has_its_gres(order->report, status);
    for (size_t i = 0; i < ARRAY_LENGTH(lasting_refusals); i++)
        lasts |= status == lasting_refusals[i];
    return !lasts || refuse(order, slurm_strerror(status));
}

bool requeue_would_be_refused(const struct report *report, const struct next_attempt *next,
                              const struct agent_request *owner, struct error *refusal)
{
    return place_order(try_out, (struct order){report, next}, owner, refusal) == REQUEUE_REFUSED;
}

static const slurm_job_info_t *load_job(const struct report *report)
{
    job_info_msg_t *found = NULL;
    if (slurm_load_job(&found, JOB_ARGUMENT((uint32_t)report->job.job_id), SHOW_HERE) !=
        SLURM_SUCCESS)
        return NULL;
    for (uint32_t i = 0; i < found->record_count; i++)
        if (found->job_array[i].job_id == report->job.job_id)
            return &found->job_array[i];
    errno = ESLURM_INVALID_JOB_ID;
    return NULL;
}

/* By its number alone, so that an array's last task is never taken for the whole array. */
static void init_update(int64_t job_id, job_desc_msg_t *update)
{
    slurm_init_job_desc_msg(update);
    address_update(update, (uint32_t)job_id);
}

static bool send_update(job_desc_msg_t *update, struct order *order, struct error *error)
{
    return slurm_update_job(update) == SLURM_SUCCESS || take_slurm_error(order, error);
}

static bool allow_requeue(struct order *order, struct error *error)
{
    /* Only where it is the site's default, and then only for a user who asked for retries. */
    if (slurm_conf.job_requeue || order->report->policy.retry_is_default == 1)
        return refuse(order, slurm_conf.job_requeue ? "it was submitted with --no-requeue"
                                                    : "the site has JobRequeue=0; add --requeue");
    job_desc_msg_t update;
    init_update(order->report->job.job_id, &update);
    update.requeue = 1;
    return send_update(&update, order, error);
}

static bool requeue(void *data, struct error *error)
{
    struct order *order = data;
    const struct report *report = order->report;
    /* If it ends between our look and our request, the request does nothing and we look again. */
    for (int look = 0; look < 3; look++) {
        const slurm_job_info_t *job = load_job(report);
        if (!job)
            return take_slurm_error(order, error);
        uint32_t state = job->job_state & JOB_STATE_BASE;
        if (job->restart_cnt > report->job.restart_count)
            return true;
        if (state == JOB_CANCELLED || state == JOB_COMPLETE || state == JOB_PREEMPTED)
            return refuse(order, state == JOB_CANCELLED ? "it was cancelled"
                                                        : "Slurm has ended it otherwise");
        if (!job->requeue && (!allow_requeue(order, error) || order->is_refused))
            return order->is_refused;
        bool is_running = state == JOB_RUNNING || state == JOB_SUSPENDED;
        if (slurm_requeue(JOB_ARGUMENT(job->job_id), is_running ? JOB_RUNNING : 0) != SLURM_SUCCESS)
            return take_slurm_error(order, error);
    }
    return refuse(order, "Slurm did not requeue it");
}

enum requeue_outcome requeue_job(const struct report *report, const struct agent_request *owner,
                                 struct error *error)
{
    return place_order(requeue, (struct order){report}, owner, error);
}

/* Slurm waits this long itself, unless it is given a begin time. */
static int64_t requeue_delay_s(void)
{
    const char *const settings[][2] = {{slurm_conf.sched_params, "requeue_delay="},
                                       {slurm_conf.authinfo, "cred_expire="}};
    for (size_t i = SLURM_AT_LEAST(25, 11) ? 0 : 1; i < ARRAY_LENGTH(settings); i++) {
        const char *found = settings[i][0] ? strcasestr(settings[i][0], settings[i][1]) : NULL;
        if (found)
            return strtoll(found + strlen(settings[i][1]), NULL, 10);
    }
    return DEFAULT_CREDENTIAL_LIFETIME_S;
}

static char *if_changed(const char *before, const char *after)
{
    return strcmp(before, after) == 0 ? NULL : (char *)after;
}

/* A sibling keeps its begin time and the nodes that it may use. */
static bool change_job(int64_t job_id, struct order *order, struct error *error)
{
    const struct report *report = order->report;
    const struct next_attempt *next = order->next;
    /* The place first: Slurm checks new amounts against the place that the job has. */
    job_desc_msg_t update;
    init_update(job_id, &update);
    if (job_id == report->job.job_id) {
        update.begin_time = (wall_ms() + next->delay_ms) / SECOND_MS + requeue_delay_s() + 1;
        update.exc_nodes = if_changed(report->request.place.excluded, next->place.excluded);
    }
    update.partition = if_changed(report->request.place.partition, next->place.partition);
    update.qos = if_changed(report->request.place.qos, next->place.qos);
    update.features = if_changed(report->request.place.constraint, next->place.constraint);
    if (!send_update(&update, order, error) || order->is_refused)
        return order->is_refused;

    init_update(job_id, &update);
    if (next->amounts[RESOURCE_MEM] > max64(0, report->request.mem_mb))
        update.pn_min_memory = memory_request(next);
    /* Even if unchanged: a requeue forgets a limit that came from a QOS or an admin. */
    if (next->amounts[RESOURCE_TIME] >
        (job_id == report->job.job_id ? 0 : report->request.time_limit_s))
        update.time_limit = (uint32_t)(next->amounts[RESOURCE_TIME] / 60);
    if (next->amounts[RESOURCE_CPUS] > max64(1, report->request.cpus_per_task)) {
        update.cpus_per_task = (uint16_t)next->amounts[RESOURCE_CPUS];
        update.pn_min_cpus = update.cpus_per_task;
        update.min_cpus = task_count(report) * update.cpus_per_task;
    }
    return send_update(&update, order, error);
}

static bool apply(void *data, struct error *error)
{
    struct order *order = data;
    return change_job(order->report->job.job_id, order, error);
}

enum requeue_outcome requeue_apply(const struct report *report, const struct next_attempt *next,
                                   const struct agent_request *owner, struct error *error)
{
    return place_order(apply, (struct order){report, next}, owner, error);
}

/* It must gain in what has grown, and lose in none of it. */
static bool has_less(const slurm_job_info_t *job, const struct report *report,
                     const struct next_attempt *next)
{
    bool memory_grew = next->amounts[RESOURCE_MEM] > max64(0, report->request.mem_mb);
    bool time_grew = next->amounts[RESOURCE_TIME] > max64(0, report->request.time_limit_s);
    bool cpus_grew = next->amounts[RESOURCE_CPUS] > max64(1, report->request.cpus_per_task);
    const int64_t gains[] = {
        memory_grew ? (int64_t)(memory_request(next) & ~MEM_PER_CPU) -
                          (int64_t)(job->pn_min_memory & ~MEM_PER_CPU)
                    : 0,
        time_grew ? next->amounts[RESOURCE_TIME] / 60 - job->time_limit : 0,
        cpus_grew ? next->amounts[RESOURCE_CPUS] - job->cpus_per_task : 0,
    };
    return min64(gains[0], min64(gains[1], gains[2])) >= 0 && gains[0] + gains[1] + gains[2] > 0;
}

static bool raise_siblings(void *data, struct error *error)
{
    struct order *order = data;
    const struct report *report = order->report;
    job_info_msg_t *found = NULL;
    if (slurm_load_job(&found, JOB_ARGUMENT((uint32_t)report->job.array_job_id), SHOW_HERE) !=
        SLURM_SUCCESS)
        return fail_with_slurm_error(error);
    /* Tasks that have never started share one record, but for the few that Slurm has split off. */
    for (uint32_t i = 0; i < found->record_count && order->raised < SIBLING_RECORDS_MAX; i++) {
        const slurm_job_info_t *job = &found->job_array[i];
        if (job->job_state != JOB_PENDING || job->job_id == report->job.job_id ||
            !has_less(job, report, order->next))
            continue;
        order->is_refused = false;
        if (!change_job(job->job_id, order, error))
            return false;
        order->raised += !order->is_refused;
    }
    return true;
}

bool requeue_raise_siblings(const struct report *report, const struct next_attempt *next,
                            const struct agent_request *owner, int64_t *raised, struct error *error)
{
    struct order order = {report, next};
    bool answered = call_slurm(owner, raise_siblings, &order, sizeof order, error);
    *raised = order.raised;
    return answered;
}
