/* retryd-agent: does the requests of the plugin and of the daemon, as root. */
#include "agent/caller.h"
#include "agent/checkpoint.h"
#include "agent/data_limits.h"
#include "agent/ending.h"
#include "agent/gpu/sampler.h"
#include "agent/output.h"
#include "agent/peers.h"
#include "agent/step_start.h"
#include "agent/stop.h"
#include "agent/time_limit.h"

static void describe(struct job *job)
{
    if (!job_ask_controller(job))
        return;
    job->answer.time_limit_s = job->facts.request.time_limit_s;
    job->answer.mem_mb = max64(0, job->facts.request.mem_mb);
    job->answer.mem_per_cpu_mb = job->facts.request.mem_per_cpu_mb;
    job->answer.gres = job->facts.request.gres;
}

static void share(struct job *job)
{
    peers_share(job);
}

static void look_for_crash(struct job *job)
{
    const struct job_output *output = &job->report.output;
    job_try(job, output_scan(&job->call, job->config->signatures, SCAN_FOR_CRASH, &job->report,
                             &job->error));
    job->answer.shows_nothing = !output->crash_line[0] && !output->missing_folder[0];
}

enum mode {
    ATTACHED,
    ATTACHED_WITH_STATE, /* the state file is read for it */
    DETACHED             /* it may outlive the caller */
};

static const struct {
    void (*run)(struct job *job);
    enum mode mode;
} verbs[AGENT_VERB_COUNT] = {
    [AGENT_STEP_START] = {step_start, ATTACHED},
    [AGENT_DESCRIBE] = {describe, ATTACHED},
    [AGENT_SHARE] = {share, ATTACHED_WITH_STATE},
    [AGENT_STALL] = {peers_judge_stall, ATTACHED_WITH_STATE},
    [AGENT_STOP] = {stop_job, ATTACHED_WITH_STATE},
    [AGENT_EXPLAIN] = {stop_explain, ATTACHED_WITH_STATE},
    [AGENT_LOOK_FOR_CRASH] = {look_for_crash, ATTACHED},
    [AGENT_MOVE_LIMITS] = {data_limits_move, ATTACHED},
    [AGENT_FIRST_LOOK] = {checkpoint_begin, DETACHED},
    [AGENT_LOOK_AT_FILES] = {checkpoint_follow, ATTACHED},
    [AGENT_SAMPLE_GPUS] = {gpu_sample, DETACHED},
    [AGENT_WARN] = {time_limit_warn, ATTACHED},
    [AGENT_TIME_LIMIT] = {time_limit_requeue, DETACHED},
    [AGENT_CLOSE] = {ending_close, DETACHED},
    [AGENT_EPILOG] = {ending_epilog, DETACHED},
    [AGENT_RESUME] = {ending_resume, DETACHED},
    [AGENT_NODE_FAILURE] = {ending_node_failure, DETACHED},
};

static bool read_request(struct agent_request *request)
{
    const char *text = getenv(AGENT_REQUEST_VARIABLE);
    json_auto_t *object = text ? json_loads(text, 0, NULL) : NULL;
    struct error not_ours;
    return fields_from_json(agent_request_fields, object, request, &not_ours) &&
           verbs[request->verb].run;
}

int main(void)
{
    static struct agent_request request;
    static struct config config;
    static struct job job;
    if (!read_request(&request) || chdir("/") < 0) {
        fprintf(stderr, "retryd-agent is run by the retryd plugin, not by hand.\n");
        return 2;
    }
    caller_init(&request);
    config_load(request.config_path[0] ? request.config_path : CONFIG_PATH, &config, NULL);
    job_init(&job, &request, &config);
    if (verbs[request.verb].mode == DETACHED)
        caller_detach();
    if (verbs[request.verb].mode == ATTACHED_WITH_STATE)
        job_load(&job);
    verbs[request.verb].run(&job);
    caller_release(&job.answer);
    return 0;
}
