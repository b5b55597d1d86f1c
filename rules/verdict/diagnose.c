#include "rules/verdict/diagnose.h"

#include "common/text.h"
#include "rules/verdict/activity.h"
#include "rules/verdict/advice.h"
#include "rules/verdict/file_rules.h"
#include "rules/verdict/gpu_rules.h"
#include "rules/verdict/memory_rules.h"
#include "rules/verdict/program_rules.h"
#include "rules/verdict/slice_rules.h"

#include <inttypes.h>
#include <signal.h>

#define SHORTEST_STILLNESS_MS (30 * SECOND_MS)

static const struct {
    enum slurm_state state;
    enum reason reason;
    const char *evidence;
} slurm_endings[] = {
    {STATE_CANCELLED, REASON_CANCELLED, "Slurm recorded the job as cancelled."},
    {STATE_PREEMPTED, REASON_PREEMPTED, "Slurm preempted the job."},
    {STATE_REQUEUED, REASON_PREEMPTED, "The job was put back in the queue while it ran."},
    {STATE_NODE_FAIL, REASON_NODE_FAIL, "Slurm recorded that one of its nodes failed."},
    {STATE_BOOT_FAIL, REASON_NODE_FAIL, "Slurm recorded that one of its nodes did not boot."},
    {STATE_DEADLINE, REASON_TIMEOUT, "It reached its --deadline."},
};

static bool lost_its_node(const struct evidence *evidence, struct verdict *verdict)
{
    if (!evidence->outcome->failed_node[0])
        return false;
    verdict_cite(verdict, "Its node %s went down while it ran.", evidence->outcome->failed_node);
    advise(verdict, "The job did nothing wrong.");
    advise_other_node(evidence, verdict);
    return conclude(verdict, REASON_NODE_FAIL, true);
}

static bool left_no_trace(const struct evidence *evidence, struct verdict *verdict)
{
    if (evidence->outcome->never_started == 1 && evidence->outcome->is_unreported == 1) {
        verdict_cite(verdict,
                     "Slurm put it back in the queue, and no node saw it begin, as after a "
                     "failed PrologSlurmctld.");
        return conclude(verdict, REASON_PREEMPTED, false);
    }
    if (evidence->outcome->never_started == 1) {
        verdict_cite(verdict, "Slurm put it back in the queue before its script began, as it does "
                              "after a failed prolog or launch.");
        return conclude(verdict, REASON_PREEMPTED, true);
    }
    if (evidence->outcome->is_unreported != 1)
        return false;
    verdict_cite(verdict, "Slurm restarted it, and no node reported this attempt.");
    verdict_cite(verdict,
                 "A node went down at about that time, but nothing shows that it ran there.");
    return conclude(verdict, REASON_NODE_FAIL, false);
}

/* Under a grace time, the job's steps get SIGTERM while it still counts as running. */
static bool made_way(const struct evidence *evidence, struct verdict *verdict)
{
    const struct outcome *outcome = evidence->outcome;
    bool lost_a_step =
        outcome->preempted_ms != UNSET && evidence->usage->step_end_ms >= outcome->preempted_ms;
    if (outcome->preempted != 1 || outcome->slurm_state == STATE_CANCELLED ||
        !(has_failed(evidence) || lost_a_step || outcome->slurm_state == STATE_TIMEOUT ||
          outcome->slurm_state == STATE_PREEMPTED))
        return false;
    verdict_cite(verdict, "Slurm had told the job to make way for another.");
    if (outcome->exit_code == 0)
        verdict_cite(verdict, "It still exited with code 0, so its results may be incomplete.");
    return conclude(verdict, REASON_PREEMPTED, true);
}

static bool ended_by_slurm(const struct evidence *evidence, struct verdict *verdict)
{
    for (size_t i = 0; i < ARRAY_LENGTH(slurm_endings); i++) {
        if (evidence->outcome->slurm_state == slurm_endings[i].state) {
            verdict_cite(verdict, "%s", slurm_endings[i].evidence);
            return conclude(verdict, slurm_endings[i].reason, true);
        }
    }
    return false;
}

static const char *network_advice(const struct evidence *evidence)
{
    return last_words(evidence) == OUTPUT_OFFLINE ? hints[HINT_OFFLINE].advice
                                                  : "It kept trying to connect, so more time will "
                                                    "not help. Check that the other end is up.";
}

static bool stalled(const struct evidence *evidence, struct verdict *verdict)
{
    if (evidence->usage->stalled_s <= 0)
        return false;
    const struct job_usage *usage = evidence->usage;
    struct label limit =
        format_duration(min64(usage->stalled_s, MAX_DURATION_MS / SECOND_MS) * SECOND_MS);
    if (usage->still_signs[0])
        verdict_cite(verdict, "Nothing changed in %s for %s, so %s stopped it.", usage->still_signs,
                     limit.text, stall_limit_name(evidence));
    else
        verdict_cite(verdict, "%s made no CPU%s or I/O progress for %s, so %s stopped it.",
                     usage->stopped_by[0] ? "It" : "One of its steps",
                     usage->gpu.sampled_ms > 0 ? ", GPU" : "", limit.text,
                     stall_limit_name(evidence));
    if (usage->busy[0])
        verdict_cite(verdict, "Busy were: %s.", usage->busy);
    if (usage->waiting_on[0])
        verdict_cite(verdict, "Waiting were: %s.", usage->waiting_on);
    if (kind_is_of_network(last_words(evidence)))
        cite_output(evidence, verdict);
    advise(verdict, waited_for_network(evidence) ? network_advice(evidence)
                    : usage->busy[0]
                        ? "A busy process may have been polling for another, or in an endless loop."
                        : "Check what it was waiting on.");
    return conclude(verdict, REASON_STALL, true);
}

/* Cites what held the job up, and says what to ask for. */
static void explain_slowness(const struct evidence *evidence, struct activity activity,
                             struct verdict *verdict)
{
    struct label span = format_duration(activity.span_ms);
    switch (activity.kind) {
    case HINT_CPU_BOUND:
        verdict_cite(verdict, "For its last %s it was busy on %.1f of its %" PRId64 " CPU%s.",
                     span.text, activity.busy_cpus, max64(1, evidence->request->cpus),
                     evidence->request->cpus > 1 ? "s" : "");
        advise_time(evidence, verdict);
        break;
    case HINT_TOO_FEW_CPUS:
        verdict_cite(verdict,
                     "For its last %s, %.0f threads wanted to run on its %" PRId64 " CPU%s.",
                     span.text, activity.runnable_threads, evidence->request->cpus,
                     evidence->request->cpus > 1 ? "s" : "");
        advise_cpus(evidence, activity.runnable_threads, verdict);
        break;
    case HINT_IO_WAIT:
        verdict_cite(verdict,
                     "For its last %s it mostly waited for I/O, and moved %.1f MiB a second.",
                     span.text, activity.io_kb_per_s / 1024);
        advise_time(evidence, verdict);
        break;
    case HINT_MEMORY_PRESSURE:
        verdict_cite(
            verdict,
            "For its last %s it was short of memory, and went to disk for it %.0f times a second.",
            span.text, activity.faults_per_s);
        cite_peak(evidence, verdict);
        advise_memory(evidence, LIMIT_ALLOCATION, UNSET, verdict);
        break;
    case HINT_IDLE:
        verdict_cite(verdict, "For its last %s it used almost no CPU and did almost no I/O.",
                     span.text);
        advise_time(evidence, verdict);
        break;
    default:
        advise_time(evidence, verdict);
        break;
    }
}

static void cite_limit(const struct job_request *request, int64_t elapsed_s,
                       struct verdict *verdict)
{
    struct label limit = format_clock(request->time_limit_s);
    /* Slurm checks limits twice a minute, and never ends a job early for its own. */
    if (request->reservation[0] && elapsed_s + 60 < request->time_limit_s)
        verdict_cite(verdict, "It was ended before its time limit of %s, with its reservation %s.",
                     limit.text, request->reservation);
    else if (request->time_min_s > 0 && request->asked_time_s > request->time_limit_s)
        verdict_cite(verdict,
                     "It reached its time limit of %s, to which --time-min let Slurm cut its %s.",
                     limit.text, format_clock(request->asked_time_s).text);
    else
        verdict_cite(verdict, "It reached its time limit of %s.", limit.text);
}

/* A rank that hangs while it polls is as busy as one that works, but it writes nothing. */
static void cite_stillness(const struct evidence *evidence, struct verdict *verdict)
{
    int64_t ran_ms = evidence->usage->timeline.length_ms;
    int64_t still_ms = min64(ran_ms, evidence->outcome->end_ms - evidence->usage->written_ms);
    bool is_explained =
        verdict->hint != HINT_NONE && verdict->hint != HINT_CPU_BOUND && verdict->hint != HINT_IDLE;
    if (evidence->usage->written_ms == UNSET || is_explained ||
        still_ms < max64(SHORTEST_STILLNESS_MS, ran_ms / 3))
        return;
    verdict_cite(verdict, "Its output%s had been still for its last %s.",
                 evidence->request->node_count > 1 ? "" : " and its files",
                 format_duration(still_ms / SECOND_MS * SECOND_MS).text);
    if (verdict->hint != HINT_IDLE)
        advise(verdict, "If it should have been writing, it hung, and more time will not help: "
                        "first add --stall-limit=TIME,output to stop it early.");
}

static void cite_count(const struct evidence *evidence, struct verdict *verdict)
{
    const struct job_usage *usage = evidence->usage;
    verdict_quote(verdict, usage->is_stuck == 1 ? "It got no further than" : "It had got to",
                  usage->progress_line);
    if (usage->needed_s > evidence->outcome->elapsed_s)
        verdict_cite(verdict, "At that rate it needs about %s in all.",
                     format_clock(usage->needed_s).text);
    if (evidence->checkpoint->likely_path[0])
        verdict_cite(verdict,
                     "It seems to save checkpoints. If it loads them as it starts, it can go on "
                     "from there with --retry-from=%s",
                     evidence->checkpoint->likely_path);
}

static void cite_extension(const struct evidence *evidence, struct verdict *verdict)
{
    const struct outcome *outcome = evidence->outcome;
    if (outcome->extended_s > 0)
        verdict_cite(verdict, "As nobody was waiting, its limit of %s was raised to %s in place.",
                     format_clock(evidence->request->time_limit_s - outcome->extended_s).text,
                     format_clock(evidence->request->time_limit_s).text);
    if (outcome->not_extended[0] && verdict->reason == REASON_TIMEOUT)
        verdict_cite(verdict, "It got no more time in place: %s.", outcome->not_extended);
}

static bool explain_timeout(const struct evidence *evidence, struct verdict *verdict)
{
    if (waited_for_network(evidence)) {
        cite_output(evidence, verdict);
        advise(verdict, network_advice(evidence));
        return conclude(verdict, REASON_TIMEOUT, true);
    }
    struct activity activity = activity_of(evidence);
    if (gpu_worked_to_the_end(evidence)) {
        verdict_cite(verdict, "Its GPU was at work until the end.");
        activity.kind = activity.kind == HINT_IDLE ? HINT_NONE : activity.kind;
    }
    if (activity.kind == HINT_NONE)
        conclude(verdict, REASON_TIMEOUT, true);
    else
        conclude_with_hint(verdict, activity.kind, true);
    explain_slowness(evidence, activity, verdict);
    cite_count(evidence, verdict);
    cite_stillness(evidence, verdict);
    return true;
}

static bool timed_out(const struct evidence *evidence, struct verdict *verdict)
{
    if (evidence->outcome->slurm_state != STATE_TIMEOUT)
        return false;
    cite_limit(evidence->request, evidence->outcome->elapsed_s, verdict);
    return explain_timeout(evidence, verdict);
}

static bool was_taken_away(const struct evidence *evidence)
{
    for (size_t i = 0; i < ARRAY_LENGTH(slurm_endings); i++)
        if (evidence->outcome->slurm_state == slurm_endings[i].state)
            return true;
    return false;
}

static bool ended_for_snapshot(const struct evidence *evidence, struct verdict *verdict)
{
    const struct snapshot *snapshot = &evidence->checkpoint->snapshot;
    const struct job_request *request = evidence->request;
    bool is_for_time = snapshot->saved_for == SNAPSHOT_TIME;
    if (snapshot->saved_for == SNAPSHOT_NONE || was_taken_away(evidence))
        return false;
    verdict_cite(verdict, "As it neared its %s of %s, its processes were saved: %s in %s.",
                 is_for_time ? "time limit" : "memory limit",
                 is_for_time ? format_clock(request->time_limit_s).text
                             : format_size(request->mem_mb).text,
                 format_size(divide_up(max64(0, snapshot->bytes), MIB)).text,
                 format_duration(snapshot->took_ms).text);
    if (is_for_time)
        return explain_timeout(evidence, verdict);
    cite_peak(evidence, verdict);
    advise_memory(evidence, LIMIT_ALLOCATION, UNSET, verdict);
    return conclude(verdict, REASON_OOM, true);
}

static bool was_not_restored(const struct evidence *evidence, struct verdict *verdict)
{
    const struct snapshot *snapshot = &evidence->checkpoint->snapshot;
    if (snapshot->was_restored != 0 || evidence->outcome->exit_code == 0 ||
        was_taken_away(evidence))
        return false;
    verdict_cite(verdict, "Its snapshot could not be restored%s%s.",
                 snapshot->failure[0] ? ": " : "", snapshot->failure);
    return conclude_with_hint(verdict, HINT_NOT_RESTORED, true);
}

static void cite_snapshot(const struct snapshot *snapshot, struct verdict *verdict)
{
    if (snapshot->was_restored == 1)
        verdict_cite(verdict, "It went on from the snapshot of the attempt before.");
    if (snapshot->was_restored != 0 && snapshot->failure[0] &&
        (verdict->reason == REASON_TIMEOUT || verdict->reason == REASON_OOM))
        verdict_cite(verdict, "No snapshot was taken: %s.", snapshot->failure);
}

/* Slurm sends these signals for a time limit and for scancel alike. */
static bool controller_was_silent(const struct evidence *evidence, struct verdict *verdict)
{
    bool may_be_slurms =
        evidence->outcome->signal == SIGTERM || evidence->outcome->signal == SIGKILL;
    if (evidence->outcome->slurm_state != STATE_UNKNOWN || !may_be_slurms)
        return false;
    cite_exit(evidence, verdict);
    verdict_cite(verdict, "The controller could not be asked why.");
    return conclude(verdict, REASON_UNKNOWN, false);
}

static bool succeeded(const struct evidence *evidence, struct verdict *verdict)
{
    if (evidence->outcome->exit_code != 0)
        return false;
    cite_exit(evidence, verdict);
    return conclude(verdict, REASON_OK, evidence->outcome->slurm_state != STATE_UNKNOWN);
}

/* In order of cause: the first that holds is the verdict. */
static bool (*const rules[])(const struct evidence *evidence, struct verdict *verdict) = {
    ended_for_snapshot,
    killed_by_kernel,
    killed_by_polling,
    killed_on_other_node,
    was_not_restored,
    lost_its_node,
    left_no_trace,
    made_way,
    requeued_itself,
    cancelled_after_refusal,
    ended_by_slurm,
    never_launched,
    lost_its_gpu,
    failed_on_refusal,
    stalled,
    timed_out,
    controller_was_silent,
    filled_own_heap,
    failed_on_leftover,
    named_its_failure,
    ended_on_warning,
    lacks_its_result,
    lost_a_connection,
    may_have_met_reserve,
    failed_by_itself,
    succeeded_on_leftover,
    succeeded_despite_refusal,
    hid_a_failure,
    succeeded,
};

void diagnose(const struct evidence *evidence, struct verdict *verdict)
{
    *verdict = (struct verdict){.reason = REASON_UNKNOWN};
    size_t i = 0;
    while (i < ARRAY_LENGTH(rules) && !rules[i](evidence, verdict))
        i++;
    if (i == ARRAY_LENGTH(rules))
        verdict_cite(verdict, "No node saw how the job ended.");
    cite_extension(evidence, verdict);
    cite_snapshot(&evidence->checkpoint->snapshot, verdict);
    add_slice_to_verdict(evidence, verdict);
    add_files_to_verdict(evidence, verdict);
    add_gpus_to_verdict(evidence, verdict);
    if (evidence->output->missing_folder[0])
        verdict_cite(verdict, "It ran in /tmp, as Slurm could not enter its working folder '%s.",
                     evidence->output->missing_folder);
}
