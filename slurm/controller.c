#include "slurm/controller.h"

#include "common/clock.h"
#include "common/text.h"
#include "slurm/job_facts.h"

#include <errno.h>
#include <signal.h>
#include <string.h>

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
    job_info_msg_t *found = NULL;
    if (slurm_load_job(&found, JOB_ARGUMENT((uint32_t)lookup->job_id), SHOW_HERE) !=
            SLURM_SUCCESS &&
        errno != ESLURM_INVALID_JOB_ID)
        return fail_with_slurm_error(error);
    facts_from_slurm(found ? pick(found, lookup) : NULL, &lookup->facts);
    lookup->facts.now_ms = found ? found->last_update * SECOND_MS : wall_ms();
    return true;
}

bool controller_find_job(int64_t job_id, int64_t member, struct job_facts *facts,
                         struct error *error)
{
    struct lookup lookup = {.job_id = job_id, .member = member};
    facts_init(&lookup.facts);
    bool answered = call_slurm(find_job, &lookup, sizeof lookup, error);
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

bool controller_stop(int64_t job_id, int64_t step_id, bool for_memory, struct error *error)
{
    struct stop stop = {(uint32_t)job_id, step_id, for_memory ? STATUS_OUT_OF_MEMORY : SIGTERM};
    return call_slurm(stop_job, &stop, sizeof stop, error);
}

struct label name_for_signal(const struct job_identity *job)
{
    struct job_identity alone = *job;
    alone.het_job_id = UNSET;
    return job_label(&alone);
}

struct signalling {
    struct label name;
    uint16_t signal;
    uint16_t flags;
};

static bool signal_job(void *data, struct error *error)
{
    const struct signalling *sent = data;
    return slurm_kill_job2(sent->name.text, sent->signal, sent->flags, NULL) == SLURM_SUCCESS ||
           errno == ESLURM_ALREADY_DONE || errno == ESLURM_JOB_PENDING ||
           fail_with_slurm_error(error);
}

bool controller_signal(const struct job_identity *job, int signal, bool is_for_script,
                       struct error *error)
{
    struct signalling sent = {name_for_signal(job), (uint16_t)signal,
                              is_for_script ? KILL_JOB_BATCH : KILL_STEPS_ONLY};
    return call_slurm(signal_job, &sent, sizeof sent, error);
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
    bool answered = call_slurm(find_step_nodes, &lookup, sizeof lookup, error);
    text_copy(nodes, STEP_NODES_SIZE, lookup.nodes);
    return answered;
}
