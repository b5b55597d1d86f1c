#include "agent/stop.h"

#include "agent/evidence.h"
#include "agent/notice.h"
#include "agent/peers.h"
#include "slurm/controller.h"

#include <signal.h>

void stop_job(struct job *job)
{
    const struct agent_request *call = &job->call;
    /* The script's node learns why from the hub, and can then retry the job while it still runs. */
    if (call->is_part == 1 && call->step_id == UNSET && peers_share(job) &&
        controller_signal(call->job_id, SIGKILL, true, &job->error))
        return;
    job_try(job, controller_stop(
                     call->job_id, call->step_id,
                     job->report.usage.oom_kills > 0 || job->verdict.reason == REASON_OOM ||
                         (job->report.usage.refusal_deaths > 0 && job->report.usage.stalled_s <= 0),
                     &job->error));
}

void stop_explain(struct job *job)
{
    /* Once it can learn of this, the script's node tells the user, and of the retry too. */
    if (job->call.has_script == 1 && peers_share(job))
        return;
    evidence_judge(job);
    notice_write(job);
}
