#include "agent/extension.h"

#include "agent/journal.h"
#include "agent/retry.h"
#include "common/text.h"
#include "rules/retry/extension.h"
#include "slurm/claims.h"
#include "slurm/cluster.h"
#include "slurm/requeue.h"

#define CLUSTER_MAX_AGE_MS (3 * SECOND_MS)

bool extension_is_offered(struct job *job)
{
    job_load(job);
    const struct site *site = job_site(job);
    return site->mode == (job->live.observed.is_observed == 1 ? MODE_OBSERVE : MODE_ON) &&
           (site->max_extend.most_ms > 0 || site->max_extend.percent > 0);
}

/* The limit that its retry would have asked for, had it ended at its own; or 0. */
static int64_t retry_time_s(struct job *job)
{
    struct job_request *request = &job->report.request;
    const struct job_request real = *request;
    struct action plan;
    request->time_limit_s -= max64(0, job->report.outcome.extended_s);
    /* More time in place can fit where a whole new attempt does not. */
    request->deadline_ms = UNSET;
    request->reservation[0] = '\0';
    bool grows = retry_rehearse(job, &plan).outcome == STEP_DONE &&
                 plan.next.amounts[RESOURCE_TIME] > request->time_limit_s;
    *request = real;
    return grows ? plan.next.amounts[RESOURCE_TIME] : 0;
}

static bool extend(struct job *job, struct error *why_not)
{
    static struct rows claims;
    const struct report *report = &job->report;
    struct cluster cluster;
    struct extension_input input = {EVIDENCE_OF(report), job_site(job)->max_extend,
                                    retry_time_s(job), job->facts.limit_ms, &cluster};
    /* Its retry says why that cannot have more time either. */
    if (input.retry_time_s == 0)
        return false;
    if (!is_at_work(EVIDENCE_OF(report)))
        return FAIL(why_not, "it had stopped working");
    if (!cluster_read(report->job.uid, CLUSTER_MAX_AGE_MS, &cluster, why_not) ||
        !claims_read(&claims, why_not))
        return false;
    input.claims = claims.data;
    input.claim_count = claims.count;
    int64_t limit_s = report->request.time_limit_s;
    int64_t step_s = extension_step_s(&input, why_not);
    if (step_s > 0 && report->observed.is_observed == 1)
        job->live.observed.extension_s = extension_ceiling(&input).amount - limit_s;
    if (step_s == 0 || report->observed.is_observed == 1)
        return false;
    struct step_result result = requeue_extend(&report->job, limit_s, limit_s + step_s);
    *why_not = result.words;
    /* A request can take effect with no answer, and the site's filter can rewrite it. */
    if (!job_ask_controller(job) || job->facts.request.time_limit_s <= limit_s)
        return false;
    job->live.request.time_limit_s = job->facts.request.time_limit_s;
    job->live.outcome.extended_s =
        max64(0, job->live.outcome.extended_s) + job->facts.request.time_limit_s - limit_s;
    return true;
}

bool extension_try(struct job *job)
{
    struct error why_not = {""};
    if (!extension_is_offered(job) || job->facts.outcome.preempted == 1)
        return false;
    retry_judge_at_limit(job);
    bool has_risen = extend(job, &why_not);
    TEXT_COPY(job->live.outcome.not_extended, has_risen ? "" : why_not.text);
    journal_save(job, SURVIVES_WRITER);
    return has_risen;
}
