/* The controller, as slurm/ shows it to an agent. A request or its answer may be lost. */
#include "slurm/controller.h"
#include "agent/changes.h"
#include "slurm/cluster.h"
#include "slurm/hostlist.h"
#include "slurm/requeue.h"
#include "tests/simulation/world.h"

#include <string.h>

#define REQUEUE_WAIT_MS (121 * SECOND_MS)
#define REQUEST_TIMEOUT_MS (5 * SECOND_MS)

struct slurm_job slurm_job;

/* Slurm ignores an scancel of a job that it shows as finished. */
void owner_may_cancel(void)
{
    if (faults.cancels == 0 || slurm_job.state > STATE_RUNNING || !one_in(20))
        return;
    trace("scancel");
    faults.cancels--;
    slurm_job.is_completing |= slurm_job.state == STATE_RUNNING;
    slurm_job.state = STATE_CANCELLED;
    slurm_job.was_cancelled = true;
}

/* One way of a request. */
static bool gets_through(void)
{
    if (!agent_acts())
        return false;
    if (faults.outages > 0 && one_in(8)) {
        faults.outages--;
        slurm_job.silent_until_ms = now_ms + random_below(40 * SECOND_MS);
    }
    if (now_ms >= slurm_job.silent_until_ms)
        return true;
    trace("the controller is silent");
    now_ms += REQUEST_TIMEOUT_MS;
    return false;
}

bool controller_find_job(int64_t job_id, int64_t member, struct job_facts *facts,
                         struct error *error)
{
    const struct slurm_job *job = &slurm_job;
    (void)member;
    if (!gets_through())
        return FAIL(error, "no answer");
    facts_init(facts);
    facts->exists = facts->may_requeue = facts->site_requeues = true;
    facts->has_started = job->start_ms > 0;
    facts->is_completing = job->is_completing;
    facts->is_finished = job->state > STATE_RUNNING;
    facts->site_requeue_wait_ms = REQUEUE_WAIT_MS;
    facts->now_ms = now_ms / SECOND_MS * SECOND_MS;
    facts->limit_ms = job->start_ms + job->limit_s * SECOND_MS;
    facts->is_overdue = job->state == STATE_RUNNING && now_ms > facts->limit_ms;
    facts->submit_ms = job->submit_ms;
    facts->begin_ms = job->begin_ms;
    TEXT_COPY(facts->first_node, "n1");
    TEXT_COPY(facts->job.cluster, "c");
    facts->job.job_id = job_id;
    facts->job.uid = OWNER;
    facts->job.batch = 1;
    facts->job.restart_count = job->restarts;
    facts->job.start_ms = job->start_ms;
    TEXT_COPY(facts->request.place.partition, "p");
    facts->request.node_count = facts->request.cpus = facts->request.cpus_per_task = 1;
    facts->request.mem_mb = job->mem_mb;
    facts->request.time_limit_s = job->limit_s;
    facts->outcome.slurm_state = job->state;
    facts->outcome.exit_code = facts->is_finished ? job->exit_code : UNSET;
    trace("a look: state %d, restarts %d", job->state, (int)job->restarts);
    return agent_acts();
}

static struct step_result answer(enum step_outcome outcome)
{
    return (struct step_result){gets_through() ? outcome : STEP_NO_ANSWER, {"so it is"}};
}

static struct step_result requeue(bool is_only_if_running)
{
    struct slurm_job *job = &slurm_job;
    if (job->state == STATE_PENDING)
        return answer(STEP_WRONG_STATE);
    if (job->state == STATE_RUNNING || !is_only_if_running) {
        trace("requeued");
        job->is_completing |= job->state == STATE_RUNNING;
        job->state = STATE_PENDING;
        job->restarts++;
        job->start_ms = 0;
        job->submit_ms = now_ms;
        job->begin_ms = now_ms + REQUEUE_WAIT_MS;
    }
    return answer(STEP_DONE);
}

struct step_result requeue_take_step(const struct retry *retry, const struct report *attempt,
                                     struct job_facts *facts)
{
    struct step_result silence = {STEP_NO_ANSWER};
    if (retry->step == RETRY_REQUEUE)
        return gets_through() ? requeue(retry->state == STATE_RUNNING) : silence;
    require(retry->step == RETRY_LOOK, "this site needs no other step, and refuses no change");
    return controller_find_job(attempt->job.job_id, UNSET, facts, &silence.words)
               ? (struct step_result){STEP_DONE}
               : silence;
}

struct step_result requeue_change(int64_t job_id, const struct job_change *change)
{
    struct slurm_job *job = &slurm_job;
    (void)job_id;
    if (!gets_through())
        return (struct step_result){STEP_NO_ANSWER};
    if (job->state != STATE_PENDING)
        return answer(STEP_WRONG_STATE);
    if (change->amounts[RESOURCE_MEM] > 0)
        job->mem_mb = change->amounts[RESOURCE_MEM];
    if (change->amounts[RESOURCE_TIME] > 0)
        job->limit_s = change->amounts[RESOURCE_TIME];
    if (change->begin_ms > 0)
        job->begin_ms = change->begin_ms;
    trace("changed to %d MB and %d s", (int)job->mem_mb, (int)job->limit_s);
    return answer(STEP_DONE);
}

struct step_result changes_send(struct job *job)
{
    struct job_change change =
        change_for_retry(OWNER, &job->report.request, &job->retry.action.next, &job->facts, now_ms);
    struct step_result result = requeue_change(job->id, &change);
    job->begin_ms = result.outcome == STEP_DONE ? change.begin_ms : 0;
    return result;
}

int position_in_hostlist(const char *host, const char *list)
{
    return strcmp(host, list) == 0 ? 0 : -1;
}

int hostlist_count(const char *list)
{
    return *list != '\0';
}

bool cluster_read(int64_t uid, int64_t max_age_ms, struct cluster *cluster, struct error *error)
{
    static const struct node node = {"n1", .mem_mb = 64000, .cpus = 8};
    static const struct partition partition = {"p", .nodes = "n1"};
    (void)uid;
    (void)max_age_ms;
    *cluster =
        (struct cluster){&node, 1, &partition, 1, .position_in_hostlist = position_in_hostlist};
    return gets_through() || FAIL(error, "no answer");
}

bool cluster_read_over_time(const char *partition, int64_t *over_time_s, struct error *error)
{
    (void)partition;
    *over_time_s = 0;
    return gets_through() || FAIL(error, "no answer");
}

bool cluster_has_one_node(void)
{
    return true;
}
