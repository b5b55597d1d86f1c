#include "slurm/job_facts.h"

#include "common/clock.h"
#include "common/text.h"
#include "slurm/job_fields.h"

#include <stdlib.h>
#include <string.h>
#include <sys/wait.h>

#define DEFAULT_CREDENTIAL_LIFETIME_S 120
#define DEFAULT_SCHED_INTERVAL_S 60

static const enum slurm_state states[] = {
    [JOB_PENDING] = STATE_PENDING,     [JOB_RUNNING] = STATE_RUNNING,
    [JOB_SUSPENDED] = STATE_SUSPENDED, [JOB_COMPLETE] = STATE_COMPLETED,
    [JOB_CANCELLED] = STATE_CANCELLED, [JOB_FAILED] = STATE_FAILED,
    [JOB_TIMEOUT] = STATE_TIMEOUT,     [JOB_NODE_FAIL] = STATE_NODE_FAIL,
    [JOB_PREEMPTED] = STATE_PREEMPTED, [JOB_BOOT_FAIL] = STATE_BOOT_FAIL,
    [JOB_DEADLINE] = STATE_DEADLINE,   [JOB_OOM] = STATE_OUT_OF_MEMORY,
};

static void copy_identity(const slurm_job_info_t *job, struct job_identity *identity)
{
    identity->job_id = job->job_id;
    identity->uid = job->user_id;
    identity->restart_count = job->restart_cnt;
    identity->is_cron = job->bitflags & CRON_JOB ? 1 : UNSET;
    TEXT_COPY(identity->name, job->name);
    if (job->array_job_id && job->array_task_id != NO_VAL) {
        identity->array_job_id = job->array_job_id;
        identity->array_task_id = job->array_task_id;
    }
    if (job->het_job_id) {
        identity->het_job_id = job->het_job_id;
        identity->het_offset = job->het_job_offset;
    }
}

static void copy_request(const slurm_job_info_t *job, struct job_request *request)
{
    TEXT_COPY(request->place.partition, job->partition);
    /* A job that may use several has the one that it is in first. */
    request->place.partition[strcspn(request->place.partition, ",")] = '\0';
    TEXT_COPY(request->place.qos, job->qos);
    TEXT_COPY(request->place.constraint, job->features);
    TEXT_COPY(request->place.excluded, job->exc_nodes);
    TEXT_COPY(request->required_nodes, job->req_nodes);
    TEXT_COPY(request->account, job->account);
    TEXT_COPY(request->reservation, job->resv_name);
    TEXT_COPY(request->gres.lists[GRES_PER_NODE], job->tres_per_node);
    TEXT_COPY(request->gres.lists[GRES_PER_JOB], job->tres_per_job);
    TEXT_COPY(request->gres.lists[GRES_PER_TASK], job->tres_per_task);
    request->association_id = job->assoc_id;
    request->has_licenses = job->licenses && *job->licenses ? 1 : UNSET;
    request->time_min_s =
        job->time_min && job->time_min < NO_VAL ? (int64_t)job->time_min * 60 : UNSET;
    request->deadline_ms = job->deadline > 0 ? job->deadline * SECOND_MS : UNSET;
    request->tasks = job->num_tasks && job->num_tasks < NO_VAL ? job->num_tasks : job->num_nodes;
    request->mem_per_gpu_mb = job_fields_mem_per_gpu_mb(job);
    request->mem_per_gpu = request->mem_per_gpu_mb == UNSET ? UNSET : 1;
}

static void copy_allocation(const slurm_job_info_t *job, struct job_request *request)
{
    TEXT_COPY(request->nodes, job->nodes);
    request->node_count = job->num_nodes;
    request->cpus_per_task = job->cpus_per_task == NO_VAL16 ? UNSET : job->cpus_per_task;
    request->time_limit_s = job->time_limit >= NO_VAL ? 0 : (int64_t)job->time_limit * 60;
    if (job->num_nodes == 1)
        request->cpus = job->num_cpus;
    int64_t memory_mb = (int64_t)(job->pn_min_memory & ~MEM_PER_CPU);
    if (memory_mb == 0 || memory_mb > MAX_SIZE_MB)
        return;
    if (job->pn_min_memory & MEM_PER_CPU)
        request->mem_per_cpu_mb = memory_mb;
    if (request->mem_per_cpu_mb == UNSET)
        request->mem_mb = memory_mb;
    else if (request->cpus != UNSET)
        request->mem_mb = memory_mb * request->cpus;
}

static void copy_outcome(const slurm_job_info_t *job, struct job_facts *facts)
{
    struct outcome *outcome = &facts->outcome;
    uint32_t state = job->job_state & JOB_STATE_BASE;
    bool is_running = state == JOB_RUNNING || state == JOB_SUSPENDED;
    outcome->slurm_state = state < ARRAY_LENGTH(states) ? states[state] : STATE_UNKNOWN;
    outcome->preempted = job->preempt_time ? 1 : UNSET;
    outcome->preempted_ms = job->preempt_time ? job->preempt_time * SECOND_MS : UNSET;
    /* Slurm 24.11 leaves the flag set after it has requeued the job, but clears the time. */
    facts->ends_as_preempted = is_running && job->preempt_time && (job->bitflags & GRACE_PREEMPT);
    facts->is_held = state == JOB_PENDING && job->priority == 0;
    facts->is_completing = job->job_state & JOB_COMPLETING;
    facts->is_finished = state > JOB_SUSPENDED;
    facts->limit_ms = job->end_time * SECOND_MS;
    facts->has_started = state != JOB_PENDING && facts->request.nodes[0];
    if (!facts->has_started)
        return;

    int64_t end_s = is_running ? wall_ms() / SECOND_MS : job->end_time;
    facts->is_overdue = is_running && job->end_time < end_s + 1;
    facts->job.start_ms = job->start_time * SECOND_MS;
    outcome->end_ms = end_s * SECOND_MS;
    outcome->elapsed_s = max64(0, job->suspend_time ? job->pre_sus_time + end_s - job->suspend_time
                                                    : end_s - job->start_time);
    int status = (int)job->exit_code;
    if (is_running || job->exit_code >= NO_VAL || (status & 0xff) == STATUS_OUT_OF_MEMORY)
        return;
    if (WIFSIGNALED(status))
        outcome->signal = WTERMSIG(status);
    else if (state == JOB_COMPLETE || state == JOB_FAILED)
        outcome->exit_code = WEXITSTATUS(status);
}

/* Of a list such as "1-9,18". */
static void add_exit_rule(const char *list, enum exit_rule rule, struct job_facts *facts)
{
    for (const char *item = list; item; item = strchr(item, ',')) {
        char *end;
        item += strspn(item, ",[ ");
        int64_t first = strtoll(item, &end, 10);
        int64_t last = *end == '-' ? strtoll(end + 1, &end, 10) : first;
        last = min64(last, ARRAY_LENGTH(facts->site_exit_rules) - 1);
        for (int64_t code = max64(0, first); end != item && code <= last; code++)
            facts->site_exit_rules[code] = (uint8_t)rule;
    }
}

/* Does the pattern of --output or --error have the job's id in it? Slurm's own default has. */
static bool names_job(const char *pattern)
{
    for (const char *at = pattern; at && (at = strchr(at, '%')); at += *at != '\0') {
        at += 1 + strspn(at + 1, "0123456789");
        if (*at && strchr("jJA", *at))
            return true;
    }
    return !pattern;
}

/* jobacct_gather/linux sums the RSS of a job's processes, unless the site has chosen otherwise. */
static bool polls_mapped_files(void)
{
    const char *type = slurm_conf.job_acct_gather_type;
    const char *params = slurm_conf.job_acct_gather_params;
    return slurm_conf.job_acct_oom_kill && type && strstr(type, "linux") &&
           !(params && (strcasestr(params, "NoShare") || strcasestr(params, "UsePss")));
}

void facts_from_slurm(const slurm_job_info_t *job, struct job_facts *facts)
{
    facts_init(facts);
    TEXT_COPY(facts->job.cluster, slurm_conf.cluster_name);
    facts->request.slurm_polls_memory = slurm_conf.job_acct_oom_kill ? 1 : UNSET;
    facts->request.slurm_polls_mapped = polls_mapped_files() ? 1 : UNSET;
    /* Older releases mean to cancel such a job, but their request names the wrong one. */
    facts->request.slurm_cancels =
        slurm_conf.job_acct_oom_kill && SLURM_AT_LEAST(26, 5) ? 1 : UNSET;
    facts->site_requeues = slurm_conf.job_requeue;
    facts->site_has_filter = conf_has_filter();
    facts->site_keeps_gres_types = !SLURM_AT_LEAST(23, 2);
    /* For a code that is in both lists, Slurm goes by RequeueExit. */
    add_exit_rule(slurm_conf.requeue_exit_hold, EXIT_HOLDS, facts);
    add_exit_rule(slurm_conf.requeue_exit, EXIT_REQUEUES, facts);
    facts->site_has_epilog = slurm_conf.epilog || slurm_conf.epilog_slurmctld;
    int64_t wait_s =
        conf_parameter(slurm_conf.authinfo, "cred_expire=", DEFAULT_CREDENTIAL_LIFETIME_S);
    if (SLURM_AT_LEAST(25, 11))
        wait_s = conf_parameter(slurm_conf.sched_params, "requeue_delay=", wait_s);
    facts->site_requeue_wait_ms = (wait_s + 1) * SECOND_MS;
    facts->site_sched_interval_ms =
        conf_parameter(slurm_conf.sched_params, "sched_interval=", DEFAULT_SCHED_INTERVAL_S) *
        SECOND_MS;
    if (!job)
        return;
    facts->exists = true;
    facts->may_requeue = job->requeue;
    facts->array_throttle = job->array_max_tasks;
    TEXT_COPY(facts->mail_user, job->mail_user);
    facts->script_is_file = job->batch_flag && job->command && strcmp(job->command, "(null)") != 0;
    facts->names_job[0] = names_job(job->std_err ? job->std_err : job->std_out);
    facts->names_job[1] = names_job(job->std_out);
    facts->submit_ms = job->submit_time * SECOND_MS;
    facts->begin_ms = job->eligible_time * SECOND_MS;
    TEXT_COPY(facts->first_node, job->batch_host);
    TEXT_COPY(facts->failed_node, failed_node_of(job));
    copy_identity(job, &facts->job);
    copy_request(job, &facts->request);
    copy_allocation(job, &facts->request);
    copy_outcome(job, facts);
}
