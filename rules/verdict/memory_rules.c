#include "rules/verdict/memory_rules.h"

#include "common/exit_status.h"
#include "common/options/guard.h"
#include "common/text.h"
#include "rules/output/signatures.h"
#include "rules/verdict/activity.h"
#include "rules/verdict/advice.h"

#include <inttypes.h>
#include <signal.h>
#include <string.h>

static bool guard_refuses(const struct evidence *evidence)
{
    return has_rlimit(evidence) || evidence->request->guard_mode == GUARD_AUTO;
}

/* Does more memory raise the ulimit that the job has set for itself? */
static bool own_limit_follows_memory(const struct evidence *evidence)
{
    int64_t limit_mb = evidence->usage->own_limit_kb / KIB;
    return evidence->submission->script_caps_memory == 1 ||
           (limit_mb > 0 && (limit_mb == evidence->request->mem_mb ||
                             limit_mb == evidence->request->mem_per_cpu_mb));
}

static bool reaches(int64_t amount_kb, int64_t percent, int64_t limit_mb)
{
    return limit_mb > 0 && amount_kb / KIB * 100 >= limit_mb * percent;
}

static void cite_aftermath(const struct evidence *evidence, struct verdict *verdict)
{
    if (evidence->usage->stalled_s > 0)
        verdict_cite(verdict, "The job then hung, until %s stopped it.",
                     stall_limit_name(evidence));
    else if (evidence->usage->stopped_by[0])
        verdict_cite(verdict, "%s then stopped the whole job.",
                     evidence->request->guard_is_default == 1 ? "The site's memory guard"
                                                              : "--mem-guard");
    else if (evidence->outcome->slurm_state == STATE_TIMEOUT)
        verdict_cite(verdict, "The job then ran on until its time limit.");
    else if (evidence->outcome->exit_code == 0)
        verdict_cite(verdict, "It still exited with code 0, so its results may be incomplete.");
}

bool killed_by_kernel(const struct evidence *evidence, struct verdict *verdict)
{
    if (evidence->usage->oom_kills > 0)
        verdict_cite(
            verdict, "The kernel killed %" PRId64 " process%s of step %s on %s for memory.",
            evidence->usage->oom_kills, evidence->usage->oom_kills == 1 ? "" : "es",
            evidence->usage->oom_step,
            evidence->usage->cause_node[0] ? evidence->usage->cause_node : evidence->job->node);
    else if (evidence->outcome->slurm_state == STATE_OUT_OF_MEMORY)
        verdict_cite(verdict, "Slurm recorded the job as out of memory.");
    else
        return false;
    if (evidence->usage->killed_program[0])
        verdict_cite(verdict, "The first to be killed was %s.", evidence->usage->killed_program);
    cite_peak(evidence, verdict);

    if (evidence->usage->oom_at_limit == 0 && evidence->request->mem_mb > 0 &&
        !reaches(evidence->usage->peak_kb, 90, evidence->request->mem_mb)) {
        verdict_cite(verdict, "The job was within its limit: the whole node ran out of memory.");
        cite_aftermath(evidence, verdict);
        conclude_with_hint(verdict, HINT_NODE_MEMORY, true);
        advise_other_node(evidence, verdict);
        return true;
    }
    bool is_shared = evidence->usage->peak_shared_kb > 0 &&
                     evidence->usage->peak_shared_kb * 2 >= evidence->usage->peak_kb;
    if (is_shared)
        verdict_cite(verdict, "%s of that was shared memory, such as files in /dev/shm.",
                     format_size(divide_up(evidence->usage->peak_shared_kb, KIB)).text);
    cite_aftermath(evidence, verdict);
    advise_memory(evidence,
                  evidence->request->guard_mode == GUARD_CGROUP ? LIMIT_GUARD : LIMIT_ALLOCATION,
                  UNSET, verdict);
    if (evidence->usage->peak_kb > 0 &&
        evidence->usage->oom_step_mem_mb >= evidence->request->mem_mb &&
        evidence->request->guard_mode != GUARD_CGROUP &&
        !reaches(evidence->usage->peak_kb, 50, evidence->request->mem_mb))
        advise(verdict, "The peak that is shown is the highest that was sampled. It grew past its "
                        "limit between two samples.");
    return is_shared ? conclude_with_hint(verdict, HINT_SHARED_MEMORY, true)
                     : conclude(verdict, REASON_OOM, true);
}

bool may_be_cancelled_for_memory(const struct evidence *evidence)
{
    return evidence->request->slurm_cancels == 1 &&
           evidence->outcome->slurm_state == STATE_CANCELLED;
}

/*
 * Slurm's "Exceeded job memory limit" can refer to an earlier attempt's limit. If the job was ended
 * for another cause, believe it only when the peak reached --mem.
 */
static bool slurm_says_it_killed(const struct evidence *evidence)
{
    enum slurm_state state = evidence->outcome->slurm_state;
    bool was_ended = evidence->outcome->signal > 0 || evidence->usage->stopped_by[0] ||
                     state == STATE_TIMEOUT || state == STATE_CANCELLED || state == STATE_PREEMPTED;
    return evidence->output->kind == OUTPUT_SLURM_MEMORY &&
           (!was_ended || may_be_cancelled_for_memory(evidence) ||
            !strstr(evidence->output->line, SLURM_MEMORY_NOTICE) ||
            reaches(evidence->usage->peak_kb, 100, evidence->request->mem_mb));
}

/* The very last sample may have been taken when its processes were already dying. */
static bool ended_over_its_limit(const struct evidence *evidence)
{
    const struct timeline *timeline = &evidence->usage->timeline;
    int count = timeline_slot_count(timeline);
    for (int i = (int)max64(0, count - 2); i < count; i++)
        if (reaches(timeline->slots[SERIES_MEMORY_KB][i], 100, evidence->request->mem_mb))
            return true;
    return false;
}

/*
 * Slurm records this kill as it does scancel, and says why only in the job's stderr. Even that
 * notice is lost if the cancel overtakes it.
 */
bool killed_by_polling(const struct evidence *evidence, struct verdict *verdict)
{
    bool said_so = slurm_says_it_killed(evidence);
    int64_t mapped_kb = polled_peak_kb(evidence) - evidence->usage->peak_kb;
    bool fits = (evidence->outcome->signal == SIGKILL &&
                 reaches(polled_peak_kb(evidence), 100, evidence->request->mem_mb)) ||
                (may_be_cancelled_for_memory(evidence) && ended_over_its_limit(evidence));
    if (evidence->request->slurm_polls_memory != 1 || !(said_so || fits))
        return false;
    verdict_cite(verdict, "Slurm polls memory on this site, and kills what is over its limit.");
    if (said_so)
        cite_output(evidence, verdict);
    else
        cite_exit(evidence, verdict);
    /*
     * With several nodes, a peak below --mem may only mean that the killed node has not reported
     * yet.
     */
    if (evidence->request->node_count <= 1 ||
        reaches(evidence->usage->peak_kb, 100, evidence->request->mem_mb))
        cite_peak(evidence, verdict);
    if (mapped_kb >= KIB && !reaches(evidence->usage->peak_kb, 100, evidence->request->mem_mb))
        verdict_cite(verdict, "Slurm also counts its %s of mapped files.",
                     format_size(mapped_kb / KIB).text);
    cite_aftermath(evidence, verdict);
    advise_memory(evidence, LIMIT_ALLOCATION, UNSET, verdict);
    return conclude(verdict, REASON_OOM, false);
}

/* Without the hub, all that is known of another node is what srun printed. */
bool killed_on_other_node(const struct evidence *evidence, struct verdict *verdict)
{
    if (evidence->request->node_count <= 1 || evidence->outcome->has_heard_nodes == 1 ||
        evidence->output->kind != OUTPUT_SLURM_MEMORY ||
        !text_starts_with(evidence->output->line, "srun: "))
        return false;
    cite_output(evidence, verdict);
    cite_aftermath(evidence, verdict);
    advise_memory(evidence, LIMIT_ALLOCATION, UNSET, verdict);
    return conclude(verdict, REASON_OOM, false);
}

static bool is_about_memory(enum output_kind kind)
{
    return kind == OUTPUT_MEMORY || kind == OUTPUT_MEMORY_MAYBE || kind == OUTPUT_THREAD ||
           kind == OUTPUT_MAPPING || kind == OUTPUT_WORKER_FAILED;
}

/*
 * pthread_create() fails with EAGAIN for both ulimit -u and the guard, so work out which of the two
 * its stacks would reach first.
 */
static bool runs_out_of_processes_first(const struct evidence *evidence)
{
    const struct job_usage *usage = evidence->usage;
    return usage->max_processes != UNSET && usage->stack_kb > 0 &&
           (double)usage->max_processes * (double)usage->stack_kb <
               (double)evidence->request->guard_mb * KIB;
}

/*
 * Did RLIMIT_DATA refuse memory that was only reserved? Not asked under --mem-guard=ulimit, where
 * the user has chosen to count it.
 */
static bool is_held_by_reserve(const struct evidence *evidence)
{
    const struct job_usage *usage = evidence->usage;
    int64_t cap_mb = evidence->request->guard_mb;
    enum output_kind kind = evidence->output->kind;
    int64_t asked_kb = max64(usage->refused_kb, evidence->output->asked_kb);
    int64_t used_kb = max64(0, usage->process_peak_kb);
    if (!has_rlimit(evidence) || evidence->request->guard_is_auto != 1 ||
        reaches(used_kb, 80, cap_mb))
        return false;
    if (kind == OUTPUT_THREAD || kind == OUTPUT_MAPPING)
        return true;
    return asked_kb > 0 ? !reaches(used_kb + asked_kb, 80, cap_mb)
                        : reaches(usage->uncovered_kb, 25, cap_mb) &&
                              reaches(usage->process_capped_kb, 75, cap_mb);
}

/*
 * A message about memory may be data that the job prints. Believe it only if eBPF saw a refusal, or
 * a limit could have caused one.
 */
static bool output_shows_refusal(const struct evidence *evidence, enum output_kind kind)
{
    if (!is_about_memory(kind))
        return false;
    /* eBPF sees only this node, so a count of 0 proves nothing for a job on several. */
    if (evidence->usage->refusals > 0 ||
        (evidence->usage->refusals == 0 && evidence->request->node_count <= 1))
        return evidence->usage->refusals > 0;
    if (kind == OUTPUT_WORKER_FAILED)
        return false;
    if (kind == OUTPUT_THREAD)
        return has_rlimit(evidence) && !runs_out_of_processes_first(evidence);
    if (kind == OUTPUT_MEMORY_MAYBE && !is_held_by_reserve(evidence))
        return guard_refuses(evidence) &&
               reaches(evidence->usage->process_peak_kb, 40, evidence->request->guard_mb);
    return guard_refuses(evidence) || own_limit_follows_memory(evidence) ||
           reaches(evidence->output->asked_kb, 100, evidence->request->mem_mb);
}

/*
 * One death after a refusal is not blamed on memory if the program's last message names another
 * cause.
 */
static bool witness_shows_death(const struct evidence *evidence)
{
    enum output_kind kind = last_words(evidence);
    bool names_other_cause = kind == OUTPUT_DISK_FULL || kind == OUTPUT_GPU_MEMORY ||
                             kind == OUTPUT_OPEN_FILES ||
                             (kind == OUTPUT_ERROR && evidence->output->source[0]);
    return evidence->usage->refusal_deaths > (names_other_cause ? 1 : 0);
}

/* With neither an eBPF event nor an error message, a peak of 95% of the rlimit is taken as OOM. */
static bool died_at_the_guard(const struct evidence *evidence)
{
    return evidence->usage->refusals == UNSET && has_rlimit(evidence) &&
           (last_words(evidence) == OUTPUT_IGNORE || last_words(evidence) == OUTPUT_CRASH) &&
           reaches(evidence->usage->process_peak_kb, 95, evidence->request->guard_mb);
}

static void advise_watch(const struct job_request *request, struct verdict *verdict)
{
    struct guard_option watch = request_guard(request);
    watch.mode = GUARD_WATCH;
    verdict->ask.guard =
        guard_with_size(&watch, request->guard_fixed == 1 ? request->guard_mb : UNSET);
}

static void explain_refusal(const struct evidence *evidence, bool is_reserve,
                            struct verdict *verdict)
{
    char under[192] = "";
    if (evidence->usage->cause_node[0])
        TEXT_APPEND(under, " on %s", evidence->usage->cause_node);
    if (guard_refuses(evidence))
        TEXT_APPEND(under, " under the %s guard", format_size(evidence->request->guard_mb).text);
    else if (own_limit_follows_memory(evidence))
        TEXT_APPEND(under, " under the script's own ulimit, which follows its memory");
    enum output_kind kind = evidence->output->kind;
    bool has_words = is_about_memory(kind);
    if (evidence->usage->refusals > 0)
        verdict_cite(verdict, "The kernel refused %s an allocation of %s%s%s.",
                     evidence->usage->refused_program,
                     format_size(max64(1, evidence->usage->refused_kb / KIB)).text, under,
                     evidence->usage->refusal_failures > 0 ? ", and it failed" : "");
    else if (has_words)
        verdict_cite(verdict, "An allocation was refused%s.", under);
    else
        verdict_cite(verdict, "It failed just as a process reached the %s guard.",
                     format_size(evidence->request->guard_mb).text);
    if (has_words)
        cite_output(evidence, verdict);
    cite_peak(evidence, verdict);
    cite_aftermath(evidence, verdict);
    if (is_reserve) {
        advise_watch(evidence->request, verdict);
        return;
    }
    if (has_words)
        TEXT_COPY(verdict->advice, evidence->output->advice);
    int64_t refused_kb =
        max64(evidence->usage->refused_kb, has_words ? evidence->output->asked_kb : UNSET);
    advise_memory(evidence, LIMIT_GUARD, refused_kb, verdict);
    if (!guard_refuses(evidence) ||
        reaches(evidence->usage->peak_kb, 50, evidence->request->guard_mb))
        return;
    if (refused_kb > 0)
        TEXT_APPEND(
            verdict->advice,
            "%sIts peak is low because the %s that it asked for at once never came to be used.",
            verdict->advice[0] ? " " : "", format_size(max64(1, refused_kb / KIB)).text);
    else
        advise(verdict, "Its peak is low because what it asked for at once never came to be used.");
    advise(verdict, "If it would touch little of that, --mem-guard=watch lets it through.");
}

static bool blame_own_limit(const struct evidence *evidence, struct verdict *verdict)
{
    const struct job_usage *usage = evidence->usage;
    cite_cause(evidence, verdict);
    verdict_cite(verdict, "The kernel refused %s an allocation of %s, as its ulimit %s was %s.",
                 usage->refused_program, format_size(max64(1, usage->refused_kb / KIB)).text,
                 usage->own_limit, format_size(max64(1, usage->own_limit_kb / KIB)).text);
    cite_peak(evidence, verdict);
    TEXT_APPEND(verdict->advice,
                "More --mem will not help. Raise ulimit %s: the script sets it, or Slurm passed it "
                "on from where the job was submitted.",
                usage->own_limit);
    return conclude(verdict, REASON_ERROR, true);
}

bool may_hide_refusal(const struct evidence *evidence)
{
    const struct job_usage *usage = evidence->usage;
    /* If only an srun step is guarded, the script sees that step fail and may choose to go on. */
    bool may_go_on = request_guard(evidence->request).keep_going ||
                     (evidence->request->guard_spares_job == 1 &&
                      (usage->failed_step[0] || usage->has_killed_step == 1));
    bool went_on =
        evidence->outcome->exit_code == 0 || evidence->outcome->slurm_state == STATE_TIMEOUT;
    return went_on && guard_refuses(evidence) && !usage->own_limit[0] && !may_go_on &&
           (usage->refusals != 0 || evidence->request->node_count > 1);
}

bool refusal_was_hidden(const struct evidence *evidence)
{
    const struct job_usage *usage = evidence->usage;
    if (!may_hide_refusal(evidence))
        return false;
    bool all_ended_well =
        usage->bad_exits == 0 && usage->crash_signal <= 0 && evidence->request->node_count <= 1;
    return usage->refusal_deaths > 0 ||
           (evidence->output->crash_line[0] && died_at_the_guard(evidence)) ||
           (evidence->output->is_fatal == 1 && !all_ended_well &&
            output_shows_refusal(evidence, evidence->output->kind));
}

bool failed_on_refusal(const struct evidence *evidence, struct verdict *verdict)
{
    const struct job_usage *usage = evidence->usage;
    bool timed_out = evidence->outcome->slurm_state == STATE_TIMEOUT;
    bool has_hung = usage->stalled_s > 0 || (timed_out && activity_of(evidence).kind == HINT_IDLE);
    bool was_ended = timed_out || usage->stalled_s > 0;
    /*
     * A process that died of a refusal is treated like an OOM kill, whatever the script did
     * afterwards.
     */
    bool is_as_kill = usage->refusal_deaths > 0 &&
                      (usage->crowded_deaths > 0 || (usage->stopped_by[0] && !was_ended));
    bool is_hidden = refusal_was_hidden(evidence);
    if (!was_ended && !has_failed(evidence) && !is_as_kill && !is_hidden)
        return false;
    bool has_words =
        (has_hung || !was_ended) && output_shows_refusal(evidence, last_words(evidence));
    bool has_death = witness_shows_death(evidence) || is_as_kill;
    if (!has_words && !has_death && !is_hidden && (was_ended || !died_at_the_guard(evidence)))
        return false;
    if (usage->own_limit[0] && !is_as_kill && !own_limit_follows_memory(evidence))
        return blame_own_limit(evidence, verdict);
    explain_refusal(evidence, is_held_by_reserve(evidence), verdict);
    /*
     * On a busy node a process may exit too long after its refusal for eBPF to link the two. Its
     * error message then does.
     */
    bool is_certain = has_death || (has_words && usage->refusal_failures > 0);
    if (is_held_by_reserve(evidence))
        return conclude_with_hint(verdict, HINT_RESERVED_MEMORY, false);
    return conclude_with_hint(verdict, HINT_REFUSED_ALLOCATION, is_certain);
}

/* As a Dask worker is, once it has handed the MemoryError to its client. It is never retried. */
bool cancelled_after_refusal(const struct evidence *evidence, struct verdict *verdict)
{
    if (evidence->outcome->slurm_state != STATE_CANCELLED || !guard_refuses(evidence) ||
        evidence->usage->own_limit[0] ||
        !(witness_shows_death(evidence) || output_shows_refusal(evidence, last_words(evidence))))
        return false;
    /*
     * A buffer that is not filled yet looks like memory that was only reserved, and a cancelled
     * job gets no retry that would show which it was. So advise more memory, which cures both.
     */
    explain_refusal(evidence, false, verdict);
    verdict_cite(verdict, "The job was then cancelled.");
    return conclude_with_hint(verdict, HINT_REFUSED_ALLOCATION, false);
}

bool may_have_met_reserve(const struct evidence *evidence, struct verdict *verdict)
{
    const struct outcome *outcome = evidence->outcome;
    int64_t signal =
        outcome->signal > 0 ? outcome->signal : signal_of_exit_code(outcome->exit_code);
    bool is_chosen = signal > 0 && signal_is_sent_on_purpose(signal);
    for (size_t i = 0; i < SCRIPT_EXITS_MAX; i++)
        is_chosen |=
            outcome->exit_code > 0 && evidence->submission->script_exits[i] == outcome->exit_code;
    if (!may_be_the_guard(evidence) || evidence->request->guard_is_auto != 1 || is_chosen ||
        reaches(evidence->usage->process_peak_kb, 80, evidence->request->guard_mb))
        return false;
    cite_cause(evidence, verdict);
    cite_exit(evidence, verdict);
    cite_peak(evidence, verdict);
    TEXT_APPEND(verdict->advice,
                "No cause is in sight, and the guard of %s may be it: on this node it counts "
                "memory that is reserved and never used.",
                format_size(evidence->request->guard_mb).text);
    advise_watch(evidence->request, verdict);
    verdict->hint = HINT_RESERVED_MEMORY;
    return conclude(verdict, REASON_ERROR, false);
}

bool filled_own_heap(const struct evidence *evidence, struct verdict *verdict)
{
    if (!has_failed(evidence) || last_words(evidence) != OUTPUT_HEAP)
        return false;
    cite_output(evidence, verdict);
    if (evidence->usage->heap_limit_mb > 0)
        verdict_cite(verdict, "Its heap was fixed at %s.",
                     format_size(evidence->usage->heap_limit_mb).text);
    cite_peak(evidence, verdict);
    TEXT_COPY(verdict->advice, evidence->output->advice);

    /* Left to itself, a JVM takes a quarter of the memory that it sees. */
    bool needs_more =
        evidence->usage->heap_limit_mb > 0
            ? evidence->usage->heap_limit_mb * 2 > evidence->request->mem_mb
            : reaches(evidence->usage->peak_kb, evidence->usage->heap_limit_mb == 0 ? 25 : 50,
                      evidence->request->mem_mb);
    if (needs_more && evidence->request->mem_mb > 0) {
        advise_memory(evidence, LIMIT_GUARD, UNSET, verdict);
        return conclude_with_hint(verdict, HINT_HEAP_LIMIT, false);
    }
    advise(verdict, "More --mem alone will not help.");
    verdict->hint = HINT_HEAP_LIMIT;
    return conclude(verdict, REASON_ERROR, false);
}

bool succeeded_despite_refusal(const struct evidence *evidence, struct verdict *verdict)
{
    /*
     * If eBPF saw every refused process exit 0, a message about memory came from one that
     * recovered.
     */
    bool saw_all = evidence->usage->refusals != UNSET && evidence->request->node_count <= 1;
    bool has_failure = evidence->usage->refusal_failures > 0 ||
                       (!saw_all && output_shows_refusal(evidence, evidence->output->kind));
    if (evidence->outcome->exit_code != 0 || !guard_refuses(evidence) || !has_failure)
        return false;
    explain_refusal(evidence, is_held_by_reserve(evidence), verdict);
    verdict->hint = HINT_REFUSED_ALLOCATION;
    return conclude(verdict, REASON_OK, evidence->usage->refusal_failures > 0);
}
