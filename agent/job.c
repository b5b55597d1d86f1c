#include "agent/job.h"

#include "agent/call.h"
#include "common/text.h"
#include "slurm/controller.h"
#include "slurm/hostlist.h"
#include "slurm/setup.h"

void job_init(struct job *job, const struct agent_request *first)
{
    job->id = first->job_id;
    TEXT_COPY(job->node, first->node);
    TEXT_COPY(job->config_path, first->config_path[0] ? first->config_path : CONFIG_PATH);
    job_read_config(job);
    fields_clear(job_files_fields, &job->files);
    job->files.owner.uid = first->uid;
    report_init(&job->live);
    report_init(&job->report);
    facts_init(&job->facts);
    job->due = (struct duties){NEVER_MS, NEVER_MS, NEVER_MS, NEVER_MS,
                               NEVER_MS, NEVER_MS, NEVER_MS, NEVER_MS};
}

void job_read_config(struct job *job)
{
    config_load(job->config_path, &job->config, NULL);
}

bool job_try(struct job *job, bool succeeded)
{
    if (!succeeded)
        call_log(job->call, job->id, job->error.text);
    return succeeded;
}

bool job_ask_controller(struct job *job)
{
    return job_try(job, controller_find_job(job->id, UNSET, &job->facts, &job->error));
}

const struct site *job_site(const struct job *job)
{
    static struct site site;
    setup_read_site(job->report.request.place.partition, &site);
    return &site;
}

void job_stop(struct job *job, int64_t step_id)
{
    const struct job_usage *usage = job->is_at_close ? &job->report.usage : &job->live.usage;
    bool is_for_memory = usage->oom_kills > 0 ||
                         (job->is_at_close && job->verdict.reason == REASON_OOM) ||
                         (usage->refusal_deaths > 0 && usage->stalled_s <= 0);
    job_try(job, controller_stop(job->id, step_id, is_for_memory, &job->error));
}

bool job_ran_here(const struct job *job)
{
    return job->live.job.start_ms != UNSET;
}

void job_load(struct job *job)
{
    struct report *report = &job->report;
    *report = job->live;
    report->job.job_id = job->id;
    report->job.uid = job->files.owner.uid;
    if (!report->request.nodes[0] && job->nodes[0]) {
        TEXT_COPY(report->request.nodes, job->nodes);
        report->request.node_count = hostlist_count(job->nodes);
    }
}

void job_save(struct job *job)
{
    struct job_usage own = job->live.usage;
    job->report.revision = max64(job->report.revision, job->live.revision) + 1;
    job->live = job->report;
    job->live.usage = own;
}

void job_identify(struct job *job)
{
    struct job_identity *identity = &job->report.job;
    struct slurm_setup setup;
    if (!identity->cluster[0] && job_try(job, setup_read(&setup, &job->error)))
        TEXT_COPY(identity->cluster, setup.cluster);
    if (!identity->node[0])
        TEXT_COPY(identity->node, job->node);
}
