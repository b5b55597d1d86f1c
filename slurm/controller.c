#include "slurm/controller.h"

#include "common/clock.h"
#include "common/text.h"
#include "slurm/call.h"

#include <errno.h>
#include <signal.h>
#include <string.h>
#include <sys/wait.h>

/* The exit status that Slurm reads as OUT_OF_MEMORY (its SIG_OOM). */
#define STATUS_OUT_OF_MEMORY 253

static const char *const state_names[] = {
    [JOB_PENDING] = "PENDING",     [JOB_RUNNING] = "RUNNING",     [JOB_SUSPENDED] = "SUSPENDED",
    [JOB_COMPLETE] = "COMPLETED",  [JOB_CANCELLED] = "CANCELLED", [JOB_FAILED] = "FAILED",
    [JOB_TIMEOUT] = "TIMEOUT",     [JOB_NODE_FAIL] = "NODE_FAIL", [JOB_PREEMPTED] = "PREEMPTED",
    [JOB_BOOT_FAIL] = "BOOT_FAIL", [JOB_DEADLINE] = "DEADLINE",   [JOB_OOM] = "OUT_OF_MEMORY",
};

static bool read_setup(void *data, struct error *error)
{
    (void)error;
    struct slurm_setup *setup = data;
    TEXT_COPY(setup->cluster, slurm_conf.cluster_name);
    TEXT_COPY(setup->task_plugins, slurm_conf.task_plugin);
    const char *plugstack = slurm_conf.plugstack ? slurm_conf.plugstack : "plugstack.conf";
    const char *main_file = slurm_conf.slurm_conf;
    const char *last_slash = main_file && plugstack[0] != '/' ? strrchr(main_file, '/') : NULL;
    setup->plugstack_path[0] = '\0';
    if (last_slash)
        TEXT_APPEND(setup->plugstack_path, "%.*s/", (int)(last_slash - main_file), main_file);
    TEXT_APPEND(setup->plugstack_path, "%s", plugstack);
    return true;
}

bool controller_read_setup(struct slurm_setup *setup, struct error *error)
{
    return call_slurm(NULL, read_setup, setup, sizeof *setup, error);
}

static void copy_identity(const slurm_job_info_t *job, struct report *report)
{
    report->job_id = job->job_id;
    report->uid = job->user_id;
    report->restart_count = job->restart_cnt;
    TEXT_COPY(report->name, job->name);
    if (job->array_job_id && job->array_task_id != NO_VAL) {
        report->array_job_id = job->array_job_id;
        report->array_task_id = job->array_task_id;
    }
    if (job->het_job_id) {
        report->het_job_id = job->het_job_id;
        report->het_offset = job->het_job_offset;
    }
}

static void copy_request(const slurm_job_info_t *job, struct report *report)
{
    TEXT_COPY(report->place.partition, job->partition);
    /* A job that may use several has the one that it is in first. */
    report->place.partition[strcspn(report->place.partition, ",")] = '\0';
    TEXT_COPY(report->place.qos, job->qos);
    TEXT_COPY(report->place.constraint, job->features);
    TEXT_COPY(report->place.excluded, job->exc_nodes);
    TEXT_COPY(report->required_nodes, job->req_nodes);
    TEXT_COPY(report->account, job->account);
    TEXT_COPY(report->reservation, job->resv_name);
    TEXT_COPY(report->gres_per_node, job->tres_per_node);
    TEXT_COPY(report->gres_per_job, job->tres_per_job);
    report->association_id = job->assoc_id;
    report->tasks = job->num_tasks && job->num_tasks < NO_VAL ? job->num_tasks : job->num_nodes;
    report->mem_per_gpu = job->mem_per_tres && !job->pn_min_memory ? 1 : UNSET;
    report->script_is_file = job->batch_flag && job->command && strcmp(job->command, "(null)") != 0;
}

static void copy_allocation(const slurm_job_info_t *job, struct report *report)
{
    TEXT_COPY(report->nodes, job->nodes);
    report->node_count = job->num_nodes;
    report->cpus_per_task = job->cpus_per_task == NO_VAL16 ? UNSET : job->cpus_per_task;
    report->time_limit_s = job->time_limit >= NO_VAL ? 0 : (int64_t)job->time_limit * 60;
    if (job->num_nodes == 1)
        report->cpus = job->num_cpus;
    int64_t memory_mb = (int64_t)(job->pn_min_memory & ~MEM_PER_CPU);
    if (memory_mb == 0 || memory_mb > MAX_SIZE_MB)
        return;
    if (job->pn_min_memory & MEM_PER_CPU)
        report->mem_per_cpu_mb = memory_mb;
    if (report->mem_per_cpu_mb == UNSET)
        report->mem_mb = memory_mb;
    else if (report->cpus != UNSET)
        report->mem_mb = memory_mb * report->cpus;
}

static void copy_outcome(const slurm_job_info_t *job, struct job_facts *facts)
{
    struct report *report = &facts->report;
    uint32_t state = job->job_state & JOB_STATE_BASE;
    bool is_running = state == JOB_RUNNING || state == JOB_SUSPENDED;
    TEXT_COPY(report->slurm_state, state < ARRAY_LENGTH(state_names) ? state_names[state] : "");
    facts->is_completing = job->job_state & JOB_COMPLETING;
    facts->is_finished = state > JOB_SUSPENDED;
    facts->can_requeue = job->requeue || !slurm_conf.job_requeue;
    facts->limit_ms = job->end_time * SECOND_MS;
    report->preempted = job->preempt_time ? 1 : UNSET;
    facts->has_started = state != JOB_PENDING && report->nodes[0];
    if (!facts->has_started)
        return;

    int64_t end_s = is_running ? wall_ms() / SECOND_MS : job->end_time;
    facts->is_overdue = is_running && job->end_time < end_s + 1;
    report->start_ms = job->start_time * SECOND_MS;
    report->end_ms = end_s * SECOND_MS;
    report->elapsed_s = max64(0, job->suspend_time ? job->pre_sus_time + end_s - job->suspend_time
                                                   : end_s - job->start_time);
    int status = (int)job->exit_code;
    if (is_running || job->exit_code >= NO_VAL || (status & 0xff) == STATUS_OUT_OF_MEMORY)
        return;
    if (WIFSIGNALED(status))
        report->signal = WTERMSIG(status);
    else if (state == JOB_COMPLETE || state == JOB_FAILED)
        report->exit_code = WEXITSTATUS(status);
}

struct lookup {
    int64_t job_id;
    int64_t member;
    struct job_facts facts;
};

static const slurm_job_info_t *pick(const job_info_msg_t *found, const struct lookup *lookup)
{
    const slurm_job_info_t *waiting_tasks = NULL;
    for (uint32_t i = 0; i < found->record_count; i++) {
        const slurm_job_info_t *job = &found->job_array[i];
        int64_t member = job->het_job_id ? job->het_job_offset : job->array_task_id;
        if (lookup->member == UNSET ? job->job_id == lookup->job_id : member == lookup->member)
            return job;
        if (job->array_task_str)
            waiting_tasks = job;
    }
    return waiting_tasks;
}

static bool find_job(void *data, struct error *error)
{
    struct lookup *lookup = data;
    TEXT_COPY(lookup->facts.report.cluster, slurm_conf.cluster_name);
    lookup->facts.report.slurm_polls_memory = slurm_conf.job_acct_oom_kill ? 1 : UNSET;
    job_info_msg_t *found = NULL;
    if (slurm_load_job(&found, JOB_ARGUMENT((uint32_t)lookup->job_id), SHOW_HERE) != SLURM_SUCCESS)
        return errno == ESLURM_INVALID_JOB_ID || fail_with_slurm_error(error);
    const slurm_job_info_t *job = pick(found, lookup);
    if (job) {
        lookup->facts.exists = true;
        lookup->facts.submit_ms = job->submit_time * SECOND_MS;
        lookup->facts.gid = job->group_id;
        TEXT_COPY(lookup->facts.first_node, job->batch_host);
        copy_identity(job, &lookup->facts.report);
        copy_request(job, &lookup->facts.report);
        copy_allocation(job, &lookup->facts.report);
        copy_outcome(job, &lookup->facts);
    }
    return true;
}

bool controller_find_job(int64_t job_id, int64_t member, struct job_facts *facts,
                         struct error *error)
{
    struct lookup lookup = {.job_id = job_id, .member = member};
    report_init(&lookup.facts.report);
    bool answered = call_slurm(NULL, find_job, &lookup, sizeof lookup, error);
    *facts = lookup.facts;
    return answered;
}

struct stop {
    uint32_t job_id;
    int64_t step_id;
    uint32_t status;
};

static bool stop_job(void *data, struct error *error)
{
    const struct stop *stop = data;
    int status = stop->step_id == UNSET ? complete_job(stop->job_id, stop->status)
                                        : kill_step(stop->job_id, (uint32_t)stop->step_id);
    return status == SLURM_SUCCESS || errno == ESLURM_ALREADY_DONE || fail_with_slurm_error(error);
}

bool controller_stop(const struct agent_request *agent_request, bool for_memory,
                     struct error *error)
{
    struct stop stop = {(uint32_t)agent_request->job_id, agent_request->step_id,
                        for_memory ? STATUS_OUT_OF_MEMORY : SIGTERM};
    return call_slurm(agent_request, stop_job, &stop, sizeof stop, error);
}

static bool kill_script(void *job_id, struct error *error)
{
    return slurm_kill_job(JOB_ARGUMENT(*(uint32_t *)job_id), SIGKILL, KILL_JOB_BATCH) ==
               SLURM_SUCCESS ||
           errno == ESLURM_ALREADY_DONE || errno == ESLURM_JOB_PENDING ||
           fail_with_slurm_error(error);
}

bool controller_kill_script(const struct agent_request *agent_request, struct error *error)
{
    uint32_t job_id = (uint32_t)agent_request->job_id;
    return call_slurm(agent_request, kill_script, &job_id, sizeof job_id, error);
}

struct step_lookup {
    uint32_t job_id;
    char nodes[STEP_NODES_SIZE];
};

static bool find_step_nodes(void *data, struct error *error)
{
    struct step_lookup *lookup = data;
    job_step_info_response_msg_t *found = NULL;
    if (load_steps(lookup->job_id, &found) != SLURM_SUCCESS)
        return fail_with_slurm_error(error);
    for (uint32_t i = 0; i < found->job_step_count; i++) {
        const job_step_info_t *step = &found->job_steps[i];
        if (step->step_id.job_id == lookup->job_id &&
            step->step_id.step_id <= SLURM_MAX_NORMAL_STEP_ID && step->nodes)
            TEXT_APPEND(lookup->nodes, "%s%s", lookup->nodes[0] ? "," : "", step->nodes);
    }
    return strlen(lookup->nodes) + 1 < sizeof lookup->nodes ||
           FAIL(error, "the job has too many steps to list");
}

bool controller_find_step_nodes(int64_t job_id, char nodes[STEP_NODES_SIZE], struct error *error)
{
    struct step_lookup lookup = {(uint32_t)job_id};
    bool answered = call_slurm(NULL, find_step_nodes, &lookup, sizeof lookup, error);
    text_copy(nodes, STEP_NODES_SIZE, lookup.nodes);
    return answered;
}
