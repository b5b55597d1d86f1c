/* retryd-agent: does the plugin's requests, as root. Its stderr goes to slurmd's log. */
#include "agent/output.h"
#include "agent/peers.h"
#include "agent/retry.h"
#include "agent/step_start.h"
#include "common/clock.h"
#include "common/job_state_file.h"
#include "common/text.h"
#include "rules/verdict/evidence.h"
#include "slurm/hostlist.h"

#include <signal.h>
#include <string.h>
#include <sys/prctl.h>

static void describe(struct job *job)
{
    if (job_ask_controller(job))
        job->answer.time_limit_s = job->facts.request.time_limit_s;
}

static void share(struct job *job)
{
    peers_share(job);
}

static void stop(struct job *job)
{
    const struct agent_request *agent_request = job->agent_request;
    job_update(job, NULL);
    /* The script's node learns why from the hub, and can then retry the job while it still runs. */
    if (agent_request->is_part == 1 && agent_request->step_id == UNSET && peers_share(job) &&
        controller_kill_script(agent_request, &job->error))
        return;
    job_try(job, controller_stop(agent_request, job->report.usage.oom_kills > 0, &job->error));
}

static void tell_user(struct job *job)
{
    struct verdict verdict;
    diagnose(EVIDENCE_OF(&job->report), &verdict);
    job_try(job, output_explain(job->agent_request, &job->report, &verdict, &job->error));
}

static void explain(struct job *job)
{
    job_update(job, NULL);
    /* Once it can learn of this, the script's node tells the user, and of the retry too. */
    if (job->agent_request->has_script != 1 || !peers_share(job))
        tell_user(job);
}

static void scan_output(struct job *job)
{
    struct report *report = &job->report;
    bool has_succeeded = report->outcome.exit_code == 0 &&
                         report->outcome.slurm_state == STATE_RUNNING &&
                         report->usage.oom_kills <= 0 && report->usage.stalled_s <= 0;
    /* A job that asked for nothing and succeeded keeps its output and command line to itself. */
    if (!has_succeeded || report->request.guard_mb != UNSET ||
        report->request.slurm_polls_memory == 1)
        job_try(job, output_scan(job->agent_request, job->config->signatures, report, &job->error));
    if (has_succeeded)
        report->submission.submit_command[0] = '\0';
    for (size_t i = 0; i < ARRAY_LENGTH(report->output.paths) && !has_succeeded; i++)
        TEXT_COPY(report->output.paths[i], job->agent_request->outputs[i].path);
}

/* Can the controller still change its mind? Then the epilog asks it again. */
static bool is_settled(const struct job *job)
{
    /* Slurm calls a job that ends by itself after its limit timed out, even if it exits 0. */
    if (!job->facts.exists || job->facts.is_overdue || retry_is_unfinished(&job->report))
        return false;
    /* An srun that is interrupted cancels its job only after the step has ended. */
    return job->report.job.batch == 1 || job->report.outcome.exit_code == 0;
}

static void close_job(struct job *job)
{
    /* With no state file there is no evidence, and the epilog will have the controller's word. */
    job_update(job, NULL);
    if (!job->report.job.node[0])
        return;
    job_ask_controller(job);
    job_update(job, job_mark_end);
    peers_gather(job);
    job_update(job, scan_output);
    retry_after_end(job);
    tell_user(job);
    bool has_key = job->report.job.batch == 1 || job->facts.exists;
    if (has_key && !job->facts.is_overdue && job_deliver(job) && is_settled(job))
        job_flag_raise(job->agent_request->job_id, JOB_FLAG_SETTLED);
    /* The script may have exited 0 before the guard could kill it, or on SIGTERM. */
    if (job->report.usage.stopped_by[0] && job->report.outcome.slurm_state == STATE_RUNNING &&
        !action_has_requeued(&job->report.action))
        stop(job);
}

/* One node reports for the whole attempt: the script's, or else the first. */
static bool speaks_for_job(struct job *job)
{
    const char *node = getenv("SLURMD_NODENAME");
    const char *nodes = getenv("SLURM_NODELIST");
    bool is_sure = job->report.job.batch == 1 || !node || !nodes;
    if (!is_sure && position_in_hostlist(node, nodes) > 0)
        return false;
    job_ask_controller(job);
    /* --batch can put the script on a later node. */
    return is_sure || position_in_hostlist(job->facts.first_node, nodes) <= 0;
}

static void mark_as_node_record(struct job *job)
{
    job_mark_end(job);
    job->report.role = ROLE_NODE_RECORD;
}

/*
 * Either no step ran here, or the node has restarted and is being told to clean up after a job that
 * may since have run elsewhere. So this only fills a gap, and replaces no report.
 */
static void report_unseen(struct job *job)
{
    const char *node = getenv("SLURMD_NODENAME");
    const char *first = job->facts.first_node;
    if (!job->facts.is_finished || !job->facts.has_started ||
        (node && *first && strcmp(node, first) != 0))
        return;
    job_update(job, job_mark_end);
    job->report.role = ROLE_PRESUMED;
    job_deliver(job);
}

static void epilog(struct job *job)
{
    job_update(job, NULL);
    bool ran_here = job->report.job.node[0];
    bool speaks = speaks_for_job(job);
    if (speaks && !ran_here) {
        report_unseen(job);
    } else if (speaks) {
        job_update(job, job_mark_end);
        peers_gather(job);
        retry_after_end(job);
        job_deliver(job);
    } else if (ran_here) {
        job->facts.exists = false;
        job_update(job, mark_as_node_record);
        job_deliver(job);
    }
}

static const struct {
    const char *verb;
    void (*run)(struct job *job);
} requests[] = {
    {AGENT_STEP_START, step_start},
    {AGENT_SHARE, share},
    {AGENT_STALL, peers_judge_stall},
    {AGENT_DESCRIBE, describe},
    {AGENT_STOP, stop},
    {AGENT_EXPLAIN, explain},
    {AGENT_TIME_LIMIT, retry_at_time_limit},
    {AGENT_CLOSE, close_job},
    {AGENT_EPILOG, epilog},
};

int main(int argc, char **argv)
{
    static struct agent_request agent_request;
    static struct config config;
    static struct job job = {.agent_request = &agent_request, .config = &config};
    if (argc != 2 || !agent_request_decode(argv[1], &agent_request, &job.error) || chdir("/") < 0) {
        fprintf(stderr, "retryd-agent is run by the retryd plugin, not by hand.\n");
        return 2;
    }
    /* As a job ends, proctrack/linuxproc kills all that slurmstepd started but its namesakes. */
    prctl(PR_SET_NAME, "slurmstepd");
    signal(SIGTERM, SIG_IGN);
    signal(SIGPIPE, SIG_IGN);

    job.patient_until_ms = steady_ms() + max64(0, agent_request.timeout_ms);
    config_load(CONFIG_PATH, &config, NULL);
    fields_clear(agent_answer_fields, &job.answer);
    job.state_fd = job_state_open(agent_request.job_id, &job.error);
    job_try(&job, job.state_fd >= 0);
    for (size_t i = 0; i < ARRAY_LENGTH(requests); i++)
        if (strcmp(agent_request.verb, requests[i].verb) == 0)
            requests[i].run(&job);
    json_auto_t *answer = fields_to_json(agent_answer_fields, &job.answer);
    json_dumpf(answer, stdout, JSON_COMPACT | JSON_ENSURE_ASCII);
    return 0;
}
