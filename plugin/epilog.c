#include "plugin/epilog.h"

#include "common/job_state_file.h"
#include "plugin/agent.h"
#include "plugin/launch.h"

void epilog_run(spank_t spank)
{
    struct agent_request agent_request;
    launch_agent_request(spank, AGENT_EPILOG, &agent_request);
    if (job_flag_is_raised(agent_request.job_id, JOB_FLAG_SCRIPT_ENDED))
        agent_request.timeout_ms = AGENT_RETRY_PATIENCE_MS;
    if (!job_flag_is_raised(agent_request.job_id, JOB_FLAG_SETTLED))
        agent_run(&agent_request);
    job_state_remove(agent_request.job_id);
}
