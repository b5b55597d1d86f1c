#include "agent/job.h"

#include "common/clock.h"
#include "common/hub_client.h"
#include "common/job_state_file.h"
#include "common/spool.h"
#include "common/text.h"
#include "common/wire.h"
#include "rules/controller_facts.h"
#include "slurm/hostlist.h"

#define HUB_DEADLINE_MS (2 * SECOND_MS)
#define CONTROLLER_PAUSE_MS (2 * SECOND_MS)

bool job_try(struct job *job, bool succeeded)
{
    if (!succeeded)
        fprintf(stderr, "%s\n", job->error.text);
    return succeeded;
}

bool job_waits_for_controller(const struct job *job)
{
    if (steady_ms() >= job->patient_until_ms)
        return false;
    sleep_ms(CONTROLLER_PAUSE_MS);
    return true;
}

bool job_ask_controller(struct job *job)
{
    while (!controller_find_job(job->agent_request->job_id, UNSET, &job->facts, &job->error))
        if (!job_waits_for_controller(job))
            return job_try(job, false);
    return true;
}

void job_update(struct job *job, void (*edit)(struct job *job))
{
    struct report *report = &job->report;
    bool is_locked =
        job->state_fd >= 0 && job_try(job, job_state_begin(job->state_fd, report, &job->error));
    if (!is_locked && report->format != REPORT_FORMAT)
        report_init(report);
    report->job.job_id = job->agent_request->job_id;
    report->job.uid = job->agent_request->uid;
    if (!report->request.nodes[0] && getenv("SLURM_NODELIST")) {
        TEXT_COPY(report->request.nodes, getenv("SLURM_NODELIST"));
        report->request.node_count = hostlist_count(getenv("SLURM_NODELIST"));
    }
    merge_controller_facts(report, &job->facts);
    if (report->job.start_ms == UNSET)
        report->job.start_ms = wall_ms();
    if (edit)
        edit(job);
    if (is_locked)
        job_try(job, job_state_commit(job->state_fd, report, &job->error));
    else
        report->revision++;
}

void job_identify(struct job *job)
{
    struct report *report = &job->report;
    struct slurm_setup setup;
    if (!report->job.cluster[0] && job_try(job, controller_read_setup(&setup, &job->error)))
        TEXT_COPY(report->job.cluster, setup.cluster);
    if (!report->job.node[0])
        TEXT_COPY(report->job.node, getenv("SLURMD_NODENAME"));
}

void job_mark_end(struct job *job)
{
    job_identify(job);
    mark_as_ended(&job->report, wall_ms());
}

static bool send_to_daemon(struct job *job)
{
    json_auto_t *request =
        json_pack("{s:s, s:o}", "op", "report", "report", report_to_json(&job->report));
    json_auto_t *answer =
        wire_call(job->config->socket, request, WIRE_JOB_DEADLINE_MS, &job->error);
    return job_try(job, answer);
}

json_t *job_call_hub(struct job *job, json_t *request)
{
    json_t *answer = NULL;
    if (job->config->hub.host[0] && !job->hub_is_away) {
        answer = hub_call(job->config, request, HUB_DEADLINE_MS, &job->error);
        job->hub_is_away = !job_try(job, answer);
    }
    json_decref(request);
    return answer;
}

json_t *job_find_attempts(struct job *job, struct query query)
{
    query.uid = job->agent_request->uid;
    json_auto_t *request = query_to_request("attempts", &query);
    json_auto_t *here = job->daemon_is_away ? NULL
                                            : wire_call(job->config->socket, request,
                                                        WIRE_JOB_DEADLINE_MS, &job->error);
    job->daemon_is_away = job->daemon_is_away || !job_try(job, here);
    /* The hub's word comes first, as it has heard from all of an attempt's nodes. */
    json_auto_t *everywhere = job_call_hub(job, json_incref(request));
    json_t *rows = json_array();
    json_array_extend(rows, json_object_get(everywhere, "attempts"));
    json_array_extend(rows, json_object_get(here, "attempts"));
    return rows;
}

bool job_send_to_hub(struct job *job, enum role role)
{
    json_t *report = report_to_json(&job->report);
    if (role != ROLE_ATTEMPT)
        json_object_set_new(report, "role", json_string(role_names[role]));
    json_auto_t *answer = job_call_hub(job, hub_forward_request(json_pack("[o]", report)));
    return json_is_true(json_array_get(json_object_get(answer, "stored"), 0));
}

bool job_deliver(struct job *job)
{
    job->daemon_is_away = job->daemon_is_away || !send_to_daemon(job);
    if (!job->daemon_is_away)
        return true;
    bool is_spooled = job_try(job, spool_put(job->config->spool, &job->report, &job->error));
    /* The next attempt will ask for this one, wherever it runs. */
    bool is_urgent = !is_spooled || action_has_requeued(&job->report.action);
    return (is_urgent && job_send_to_hub(job, job->report.role)) || is_spooled;
}
