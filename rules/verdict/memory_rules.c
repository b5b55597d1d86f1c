#include "rules/verdict/memory_rules.h"

#include "common/options/guard.h"
#include "common/text.h"
#include "rules/verdict/activity.h"
#include "rules/verdict/advice.h"

#include <inttypes.h>
#include <signal.h>

static int guard_mode(const struct report *report)
{
    return TEXT_FIND(report->guard_mode, guard_mode_names);
}

static bool guard_refuses(const struct report *report)
{
    return guard_mode(report) == GUARD_ULIMIT || guard_mode(report) == GUARD_VMEM;
}

static bool reaches(int64_t amount_kb, int64_t percent, int64_t limit_mb)
{
    return limit_mb > 0 && amount_kb / KIB * 100 >= limit_mb * percent;
}

static void cite_aftermath(const struct report *report, struct verdict *verdict)
{
    if (report->stalled_s > 0)
        verdict_cite(verdict, "The job then hung, until --stall-limit stopped it.");
    else if (report->stopped_by[0])
        verdict_cite(verdict, "--mem-guard then stopped the whole job.");
    else if (state_is(report, "TIMEOUT"))
        verdict_cite(verdict, "The job then ran on until its time limit.");
    else if (report->exit_code == 0)
        verdict_cite(verdict, "It still exited with code 0, so its results may be incomplete.");
}

bool killed_by_kernel(const struct report *report, struct verdict *verdict)
{
    if (report->oom_kills > 0)
        verdict_cite(verdict,
                     "The kernel killed %" PRId64 " process%s of step %s on %s for memory.",
                     report->oom_kills, report->oom_kills == 1 ? "" : "es", report->oom_step,
                     report->cause_node[0] ? report->cause_node : report->node);
    else if (state_is(report, "OUT_OF_MEMORY"))
        verdict_cite(verdict, "Slurm recorded the job as out of memory.");
    else
        return false;
    cite_peak(report, verdict);

    if (report->oom_at_limit == 0 && report->mem_mb > 0 &&
        !reaches(report->peak_kb, 90, report->mem_mb)) {
        verdict_cite(verdict, "The job was within its limit: the whole node ran out of memory.");
        cite_aftermath(report, verdict);
        advise_other_node(report, "More --mem will not help.", verdict);
        return conclude(verdict, REASON_NODE_FAIL, true, "node-memory");
    }
    bool is_shared = report->peak_shared_kb > 0 && report->peak_shared_kb * 2 >= report->peak_kb;
    if (is_shared)
        verdict_cite(verdict, "%s of that was shared memory, such as files in /dev/shm.",
                     format_size(divide_up(report->peak_shared_kb, KIB)).text);
    cite_aftermath(report, verdict);
    advise_memory(report, guard_mode(report) == GUARD_CGROUP ? LIMIT_GUARD : LIMIT_ALLOCATION,
                  UNSET, verdict);
    return conclude(verdict, REASON_OOM, true, is_shared ? "shared-memory" : NULL);
}

/* Slurm records this kill as it does scancel, and says why only in the job's stderr. */
bool killed_by_polling(const struct report *report, struct verdict *verdict)
{
    bool said_so = signatures_kind(report) == OUTPUT_SLURM_MEMORY;
    bool fits = report->signal == SIGKILL && reaches(report->peak_kb, 100, report->mem_mb);
    if (report->slurm_polls_memory != 1 || !(said_so || fits))
        return false;
    verdict_cite(verdict, "Slurm polls memory on this site, and kills what is over its limit.");
    if (said_so)
        cite_output(report, verdict);
    else
        cite_exit(report, verdict);
    cite_peak(report, verdict);
    cite_aftermath(report, verdict);
    advise_memory(report, LIMIT_ALLOCATION, UNSET, verdict);
    return conclude(verdict, REASON_OOM, false, NULL);
}

/* Without the hub, all that is known of another node is what srun printed. */
bool killed_on_other_node(const struct report *report, struct verdict *verdict)
{
    if (report->node_count <= 1 || signatures_kind(report) != OUTPUT_SLURM_MEMORY)
        return false;
    cite_output(report, verdict);
    cite_aftermath(report, verdict);
    advise_memory(report, LIMIT_ALLOCATION, UNSET, verdict);
    return conclude(verdict, REASON_OOM, false, NULL);
}

/* Text can be mere data, so it counts only where a refusal was seen, or at least was possible. */
static bool output_shows_refusal(const struct report *report, enum output_kind kind)
{
    if (kind != OUTPUT_MEMORY && kind != OUTPUT_MEMORY_MAYBE)
        return false;
    /* The output also holds what ran on other nodes, which this witness did not see. */
    if (report->refusals > 0 || (report->refusals == 0 && report->node_count <= 1))
        return report->refusals > 0;
    if (kind == OUTPUT_MEMORY_MAYBE)
        return guard_refuses(report) && reaches(report->process_peak_kb, 40, report->guard_mb);
    return guard_refuses(report) || reaches(report->output_asked_kb, 100, report->mem_mb);
}

/* A program may catch a refusal, and fail a moment later for a cause that it names. */
static bool witness_shows_death(const struct report *report)
{
    enum output_kind kind = last_words(report);
    bool names_other_cause = kind == OUTPUT_DISK_FULL || kind == OUTPUT_GPU_MEMORY ||
                             (kind == OUTPUT_ERROR && report->output_source[0]);
    return report->refusal_deaths > (names_other_cause ? 1 : 0);
}

/* With no witness and no words: a process had all but filled the guard, which none can pass. */
static bool died_at_the_guard(const struct report *report)
{
    return report->refusals == UNSET && guard_refuses(report) &&
           last_words(report) == OUTPUT_IGNORE &&
           reaches(report->process_peak_kb, 95, report->guard_mb);
}

static void explain_refusal(const struct report *report, struct verdict *verdict)
{
    char under[192] = "";
    if (report->cause_node[0])
        TEXT_APPEND(under, " on %s", report->cause_node);
    if (guard_refuses(report))
        TEXT_APPEND(under, " under the %s guard", format_size(report->guard_mb).text);
    enum output_kind kind = signatures_kind(report);
    bool has_words = kind == OUTPUT_MEMORY || kind == OUTPUT_MEMORY_MAYBE;
    if (report->refusals > 0)
        verdict_cite(verdict, "The kernel refused %s an allocation of %s%s%s.",
                     report->refused_program, format_size(max64(1, report->refused_kb / KIB)).text,
                     under, report->refusal_failures > 0 ? ", and it failed" : "");
    else if (has_words)
        verdict_cite(verdict, "An allocation was refused%s.", under);
    else
        verdict_cite(verdict, "It failed just as a process reached the %s guard.",
                     format_size(report->guard_mb).text);
    if (has_words)
        cite_output(report, verdict);
    cite_peak(report, verdict);
    cite_aftermath(report, verdict);
    if (has_words)
        TEXT_COPY(verdict->advice, report->output_advice);
    advise_memory(report, LIMIT_GUARD,
                  max64(report->refused_kb, has_words ? report->output_asked_kb : UNSET), verdict);
}

bool failed_on_refusal(const struct report *report, struct verdict *verdict)
{
    bool timed_out = state_is(report, "TIMEOUT");
    bool has_hung =
        report->stalled_s > 0 || (timed_out && activity_of(report).kind == ACTIVITY_IDLE);
    bool was_ended = timed_out || report->stalled_s > 0;
    if (!was_ended && !has_failed(report))
        return false;
    bool has_words = (has_hung || !was_ended) && output_shows_refusal(report, last_words(report));
    bool has_death = witness_shows_death(report);
    if (!has_words && !has_death && (was_ended || !died_at_the_guard(report)))
        return false;
    explain_refusal(report, verdict);
    /* On a crowded node a program is slow even to die, and then its words tie the two together. */
    bool is_certain = has_death || (has_words && report->refusal_failures > 0);
    return conclude(verdict, REASON_OOM, is_certain, "refused-allocation");
}

bool filled_own_heap(const struct report *report, struct verdict *verdict)
{
    if (!has_failed(report) || last_words(report) != OUTPUT_HEAP)
        return false;
    cite_output(report, verdict);
    if (report->heap_limit_mb > 0)
        verdict_cite(verdict, "Its heap was fixed at %s.", format_size(report->heap_limit_mb).text);
    cite_peak(report, verdict);
    TEXT_COPY(verdict->advice, report->output_advice);

    /* Left to itself, a JVM takes a quarter of the memory that it sees. */
    bool needs_more =
        report->heap_limit_mb > 0
            ? report->heap_limit_mb * 2 > report->mem_mb
            : reaches(report->peak_kb, report->heap_limit_mb == 0 ? 25 : 50, report->mem_mb);
    if (needs_more && report->mem_mb > 0) {
        advise_memory(report, LIMIT_GUARD, UNSET, verdict);
        return conclude(verdict, REASON_OOM, false, "heap-limit");
    }
    TEXT_APPEND(verdict->advice, "%sMore --mem alone will not help.",
                verdict->advice[0] ? " " : "");
    return conclude(verdict, REASON_ERROR, false, "heap-limit");
}

bool succeeded_despite_refusal(const struct report *report, struct verdict *verdict)
{
    /* A witness that saw every refused process end well knows that the words were of a recovery. */
    bool saw_all = report->refusals != UNSET && report->node_count <= 1;
    bool has_failure = report->refusal_failures > 0 ||
                       (!saw_all && output_shows_refusal(report, signatures_kind(report)));
    if (report->exit_code != 0 || !guard_refuses(report) || !has_failure)
        return false;
    explain_refusal(report, verdict);
    return conclude(verdict, REASON_OK, report->refusal_failures > 0, "refused-allocation");
}
