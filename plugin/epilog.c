#include "plugin/epilog.h"

#include "common/job_state_file.h"
#include "plugin/agent.h"
#include "plugin/hook.h"
#include "plugin/launch.h"

void epilog_run(spank_t spank)
{
    int64_t job_id = launch_item(spank, S_JOB_ID);
    if (!job_flag_is_raised(job_id, JOB_FLAG_SETTLED)) {
        struct agent_request request;
        hook_begin_in_epilog();
        launch_agent_request(spank, AGENT_EPILOG, &request);
        agent_run(&request);
    }
    job_state_remove(job_id);
}
