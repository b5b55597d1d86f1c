#include "rules/retry/policy.h"

#include "common/exit_status.h"
#include "common/options/retry_on.h"
#include "common/records/report.h"
#include "common/text.h"
#include "rules/retry/features.h"
#include "rules/retry/gres.h"
#include "rules/slices.h"
#include "rules/verdict/evidence.h"

#include <inttypes.h>
#include <string.h>

/* Is its ending one after which --retry-from resumes a job? */
static bool ends_a_slice(const struct report *report, const struct verdict *verdict)
{
    /* Slurm requeues by itself a job that it does not cancel. */
    bool is_preempted =
        verdict->reason == REASON_PREEMPTED && report->outcome.slurm_state != STATE_REQUEUED;
    return report->checkpoint.path[0] && (verdict->reason == REASON_TIMEOUT || is_preempted);
}

/* If not, the error says why, to follow "not retried: ". */
static bool may_resume(const struct report *report, struct error *why_not)
{
    const struct checkpoint *checkpoint = &report->checkpoint;
    if (report->policy.site_max_retries == 0)
        return FAIL(why_not, "the site has max-retry=0");
    if (idle_slices(EVIDENCE_OF(report)) >= IDLE_SLICES_MAX)
        return FAIL(why_not, "two slices in a row have left no new checkpoint");
    int64_t most = max64(0, checkpoint->site_max_resumes);
    return max64(0, checkpoint->earlier.resumes) < most ||
           FAIL(why_not, "it has used the %" PRId64 " resume%s that the site's max-resume allows",
                most, most == 1 ? "" : "s");
}

/* Progress gives retries back, so the site's max-resume must bound those too. */
static bool is_within_restarts(const struct report *report, int64_t budget, struct error *why_not)
{
    const struct checkpoint *checkpoint = &report->checkpoint;
    int64_t restarts =
        max64(0, checkpoint->earlier.resumes) + max64(0, checkpoint->earlier.retries);
    return !checkpoint->path[0] || restarts < checkpoint->site_max_resumes + budget ||
           FAIL(why_not,
                "it has run again %" PRId64
                " times, all that its retries and the site's max-resume allow",
                restarts);
}

/* A reason that is not here is never retried. */
static const struct {
    enum option_id option;
    const char *by_default;
} reasons[REASON_COUNT] = {
    [REASON_OOM] = {OPTION_RETRY_OOM, "mem=x2"},
    [REASON_TIMEOUT] = {OPTION_RETRY_TIMEOUT, "time=x2"},
    [REASON_STALL] = {OPTION_RETRY_STALL, "other-node"},
    [REASON_NETWORK] = {OPTION_RETRY_NETWORK, "other-node,delay=30s"},
    [REASON_NODE_FAIL] = {OPTION_RETRY_NODE_FAIL, "other-node"},
    [REASON_ERROR] = {OPTION_RETRY_ERROR, "never"},
};

/* max-mem=500G alone still means "double it"; but a change of one's own replaces the default's. */
static void add_defaults(struct change *change, const struct change *defaults)
{
    bool grows = change_grows(change);
    for (enum resource resource = 0; resource < RESOURCE_COUNT && !grows && !change->same;
         resource++)
        change->growth[resource] = defaults->growth[resource];
    change->watches |= defaults->watches;
    change->other_kind |= defaults->other_kind && !change->same;
    change->other_node |= defaults->other_node && !change->same;
    if (!change->has_delay) {
        change->has_delay = defaults->has_delay;
        change->delay_ms = defaults->delay_ms;
    }
}

static bool find_rule(const struct report *report, const struct verdict *verdict,
                      const struct options *options, struct change *change)
{
    const struct outcome *outcome = &report->outcome;
    /* The exit status of a job that Slurm or we had to end is not the job's own word. */
    bool is_own = outcome->slurm_state != STATE_TIMEOUT && !report->usage.stopped_by[0];
    struct ending ending = {is_own ? outcome->exit_code : UNSET, is_own ? outcome->signal : UNSET,
                            verdict->hint};
    return verdict->reason != REASON_CANCELLED && verdict->reason != REASON_PREEMPTED &&
           retry_on_find(options->text[OPTION_RETRY_ON], ending, change);
}

bool policy_applies(const struct report *report, const struct verdict *verdict,
                    const struct options *options)
{
    struct change change;
    return reason_is_failure(verdict->reason) || ends_a_slice(report, verdict) ||
           find_rule(report, verdict, options, &change);
}

bool policy_ended_on_purpose(const struct report *report)
{
    const struct outcome *outcome = &report->outcome;
    struct options options = {0};
    struct error checked_at_start;
    struct change change;
    if (outcome->exit_code == 0 || outcome->was_warned == 1)
        return true;
    if (outcome->exit_code == UNSET || outcome->signal > 0)
        return false;
    /* Our requeue at its time limit, or Slurm's preemption, has told it to stop. */
    if (is_resumed(EVIDENCE_OF(report)) || outcome->preempted == 1)
        return true;
    options_from_line(&options, report->policy.retry_options, &checked_at_start);
    return signal_of_exit_code(outcome->exit_code) == 0 &&
           retry_on_find(options.text[OPTION_RETRY_ON],
                         (struct ending){outcome->exit_code, UNSET, HINT_NONE}, &change) &&
           change.resumes;
}

static bool choose_by_reason(const struct report *report, const struct verdict *verdict,
                             const struct options *options, struct change *change,
                             struct error *why_not)
{
    if (!reasons[verdict->reason].by_default)
        return FAIL(why_not, "it %s", reason_phrases[verdict->reason]);
    bool has_waited = (verdict->reason == REASON_TIMEOUT || verdict->reason == REASON_STALL) &&
                      waited_for_network(EVIDENCE_OF(report));
    enum reason reason = has_waited ? REASON_NETWORK : verdict->reason;
    const struct hint_spec *hint =
        &hints[has_waited && report->output.kind == OUTPUT_OFFLINE ? HINT_OFFLINE : verdict->hint];
    enum option_id option = reasons[reason].option;
    struct change defaults;
    change_parse(hint->retry ? hint->retry : reasons[reason].by_default, &defaults, why_not);
    *change = options->given[option] ? *options_change(options, option) : defaults;
    if (!change->resumes)
        add_defaults(change, &defaults);
    /* Whatever --retry-oom asks for, more memory is no cure for reserved-memory. */
    if (defaults.watches && verdict->reason == REASON_OOM)
        change->growth[RESOURCE_MEM] = (struct growth){GROW_NOT};
    if (change->never && options->given[option])
        return report->policy.retry_is_default == 1
                   ? FAIL(why_not, "the site does not retry a job that %s",
                          reason_phrases[verdict->reason])
                   : FAIL(why_not, "--%s is never", option_specs[option].name);
    if (change->never)
        return FAIL(why_not, "%s (--%s=same tries anyway)",
                    hint->repeats ? "it would only repeat"
                                  : "a failure of the program itself is not retried by default",
                    option_specs[option].name);
    /* If a second node's GPU is as unusable, the cause is more likely the job. */
    bool retries_once =
        hint->retries_once || (verdict->hint == HINT_GPU_FAULT && !verdict->certain &&
                               report->output.kind == OUTPUT_GPU_UNUSABLE);
    return !retries_once || options->given[option] ||
           strcmp(report->policy.last_hint, hint->name) != 0 ||
           FAIL(why_not, "it has now failed in this way twice");
}

/* A slice that was too short to reach a checkpoint may be given more time instead. */
static bool resumes_by_default(const struct report *report, const struct verdict *verdict,
                               const struct options *options)
{
    bool needs_longer = verdict->reason == REASON_TIMEOUT &&
                        progress_of(EVIDENCE_OF(report)) != PROGRESS_MADE &&
                        change_grows(options_change(options, OPTION_RETRY_TIMEOUT));
    return ends_a_slice(report, verdict) && !needs_longer;
}

static bool choose_change(const struct report *report, const struct verdict *verdict,
                          const struct options *options, struct change *change,
                          struct error *why_not)
{
    if (find_rule(report, verdict, options, change) &&
        report->outcome.slurm_state != STATE_REQUEUED)
        return !change->never || FAIL(why_not, "--retry-on says never");
    *change = (struct change){.resumes = true};
    if (resumes_by_default(report, verdict, options))
        return true;
    if (verdict->reason == REASON_PREEMPTED || report->outcome.slurm_state == STATE_REQUEUED ||
        report->outcome.slurm_state == STATE_PREEMPTED || report->outcome.preempted == 1)
        return FAIL(why_not, "a job that is preempted or requeued is left to Slurm");
    return choose_by_reason(report, verdict, options, change, why_not);
}

static bool has_retry_left(const struct report *report, const struct options *options, int64_t used,
                           struct error *why_not)
{
    int64_t budget = options->given[OPTION_RETRY] ? options->retries : RETRIES_DEFAULT;
    bool is_sites =
        report->policy.site_max_retries != UNSET && report->policy.site_max_retries < budget;
    budget = is_sites ? report->policy.site_max_retries : budget;
    if (used < budget)
        return is_within_restarts(report, budget, why_not);
    return FAIL(why_not, "it has used the %" PRId64 " retr%s that %s allows", budget,
                budget == 1 ? "y" : "ies",
                is_sites || report->policy.retry_is_default == 1 ? "the site" : "--retry");
}

static bool has_its_gres(const struct job_request *request, const struct change *change)
{
    struct gres_request changed;
    struct error said_later;
    return change->gres[0] && gres_replace(&request->gres, change->gres, &changed, &said_later) &&
           !gres_is_changed(&changed);
}

bool policy_for(const struct report *report, const struct verdict *verdict,
                const struct options *options, int64_t retries_used, struct policy *policy,
                struct error *why_not)
{
    if (report->job.het_job_id != UNSET)
        return FAIL(why_not, "a heterogeneous job's components cannot be changed one by one");
    if (report->job.is_cron == 1)
        return FAIL(why_not, "each run of a scrontab entry stands alone");
    if (report->outcome.slurm_state == STATE_CANCELLED)
        return FAIL(why_not, "it was cancelled");
    if (!choose_change(report, verdict, options, &policy->change, why_not))
        return false;
    if (verdict->hint == HINT_GPU_MEMORY && has_its_gres(&report->request, &policy->change))
        return FAIL(why_not, "it ran out of GPU memory on %s too", policy->change.gres);
    /* At a time limit, a snapshot loses no work and repeats no failure, so it uses no retry. */
    enum snapshot_cause cause = report->checkpoint.snapshot.saved_for;
    policy->restores = cause != SNAPSHOT_NONE;
    policy->change.resumes |= cause == SNAPSHOT_TIME;
    bool resumes = policy->change.resumes;
    policy->used = resumes || gives_retries_back(EVIDENCE_OF(report)) ? 0 : retries_used;
    policy->change.has_delay |= resumes;
    memcpy(policy->site_max, report->policy.site_max, sizeof policy->site_max);
    return resumes ? may_resume(report, why_not)
                   : has_retry_left(report, options, policy->used, why_not);
}

bool policy_place(const struct job_request *request, const struct policy *policy,
                  struct next_attempt *next, struct error *why_not)
{
    const struct change *change = &policy->change;
    *next = next_attempt_unchanged(request);
    next->watches = change->watches && request->guard_mb > 0 && request->guard_mode != GUARD_WATCH;
    next->resumes = change->resumes ? 1 : UNSET;
    next->restores = policy->restores ? 1 : UNSET;
    next->keeps_files = change->keeps_files ? 1 : UNSET;
    if (change->partition[0])
        TEXT_COPY(next->place.partition, change->partition);
    if (change->qos[0])
        TEXT_COPY(next->place.qos, change->qos);
    if (!gres_replace(&request->gres, change->gres, &next->gres, why_not))
        return false;
    return features_combine(next->place.constraint, sizeof next->place.constraint,
                            change->constraint) ||
           FAIL(why_not, "its constraint would grow too long");
}
