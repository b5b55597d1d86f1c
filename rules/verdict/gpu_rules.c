#include "rules/verdict/gpu_rules.h"

#include "common/text.h"
#include "rules/verdict/advice.h"
#include "rules/verdict/xid.h"

#include <inttypes.h>

/* A job that went on for this long after a fault, and then named a bug of its own, survived it. */
#define SURVIVAL_MS (5 * MINUTE_MS)
#define LAST_WORK_MS (15 * SECOND_MS)
/* A shorter job may only have been starting, and one that fails at its start never gets to its GPU.
 */
#define SHORTEST_IDLE_MS (20 * SECOND_MS)
#define SHORTEST_IDLE_FAILURE_MS (5 * MINUTE_MS)

struct gpu_fault_text gpu_fault_describe(const struct gpu_usage *gpu)
{
    static const char *const phrases[GPU_FAULT_COUNT] = {
        [GPU_FAULT_NONE] = "",
        [GPU_FAULT_SILENT] = "had a driver that stopped answering",
        [GPU_FAULT_ECC] = "counted an uncorrectable memory error",
        [GPU_FAULT_LOST] = "was lost to its driver",
        [GPU_FAULT_XID] = "logged Xid",
    };
    struct gpu_fault_text words = {""};
    TEXT_APPEND(words.text, "%s %s", gpu->fault_gpu, phrases[gpu->fault]);
    if (gpu->fault == GPU_FAULT_XID)
        TEXT_APPEND(words.text, " %" PRId64 ", %s", gpu->fault_xid,
                    xid_find(gpu->fault_xid)->meaning);
    return words;
}

static void cite_fault(const struct evidence *evidence, struct verdict *verdict)
{
    const struct gpu_usage *gpu = &evidence->usage->gpu;
    verdict_cite(verdict, "While it ran on %s, its %s.",
                 gpu->fault_node[0] ? gpu->fault_node : evidence->job->node,
                 gpu_fault_describe(gpu).text);
}

static bool has_survived(const struct evidence *evidence)
{
    const struct gpu_usage *gpu = &evidence->usage->gpu;
    bool has_own_error = last_words(evidence) == OUTPUT_ERROR && evidence->output->source[0];
    bool went_on = evidence->outcome->end_ms - gpu->fault_ms > SURVIVAL_MS;
    /* NVML is only one of a driver's clients, so the job's own word counts for more. */
    return has_own_error && (went_on || gpu->fault == GPU_FAULT_SILENT);
}

bool lost_its_gpu(const struct evidence *evidence, struct verdict *verdict)
{
    const struct gpu_usage *gpu = &evidence->usage->gpu;
    bool has_hung =
        evidence->usage->stalled_s > 0 || evidence->outcome->slurm_state == STATE_TIMEOUT;
    bool is_seen = gpu->fault != GPU_FAULT_NONE && !has_survived(evidence);
    /* A program that runs into a fault of the hardware may call it anything. */
    bool is_said =
        last_words(evidence) == OUTPUT_GPU_FAULT || last_words(evidence) == OUTPUT_GPU_UNUSABLE;
    if ((!has_failed(evidence) && !has_hung) || (!is_seen && !is_said))
        return false;
    if (is_seen)
        cite_fault(evidence, verdict);
    if (has_failed(evidence) && output_is_cause(evidence->output))
        cite_output(evidence, verdict);
    if (has_hung)
        verdict_cite(verdict, "It did not end by itself, and was stopped.");
    else
        cite_exit(evidence, verdict);
    conclude_with_hint(verdict, HINT_GPU_FAULT, is_seen && gpu->fault != GPU_FAULT_SILENT);
    if (!is_seen && last_words(evidence) == OUTPUT_GPU_UNUSABLE)
        TEXT_COPY(verdict->advice,
                  "That is commonly one node's fault. If it happens on others too, check whether "
                  "your processes share an exclusive GPU, or bring their own driver libraries.");
    if (is_seen || evidence->request->node_count <= 1)
        advise_other_node(evidence, verdict);
    return true;
}

bool gpu_worked_to_the_end(const struct evidence *evidence)
{
    int64_t worked_ms = evidence->usage->gpu.worked_ms;
    return worked_ms != UNSET && evidence->usage->gpu.answered_ms - worked_ms < LAST_WORK_MS;
}

static void cite_idleness(const struct gpu_usage *gpu, struct verdict *verdict)
{
    bool has_crashed = verdict->reason == REASON_ERROR || verdict->reason == REASON_OOM ||
                       verdict->reason == REASON_NETWORK;
    if (gpu->idle_count <= 0 || verdict->reason == REASON_NODE_FAIL ||
        verdict->reason == REASON_STALL ||
        gpu->sampled_ms < (has_crashed ? SHORTEST_IDLE_FAILURE_MS : SHORTEST_IDLE_MS))
        return;
    struct label span = format_duration(gpu->sampled_ms / SECOND_MS * SECOND_MS);
    if (gpu_count(gpu) == 1)
        verdict_cite(verdict, "It held a GPU for %s, and hardly used it.", span.text);
    else
        verdict_cite(verdict,
                     "It held %" PRId64 " GPUs for %s, and hardly used %" PRId64 " of them.",
                     gpu_count(gpu), span.text, gpu->idle_count);
    /* An OK with advice and no hint is a slice of a longer run. */
    if (verdict->hint != HINT_NONE || (verdict->reason == REASON_OK && verdict->advice[0]))
        return;
    verdict->hint = HINT_IDLE_GPU;
    advise(verdict, hints[HINT_IDLE_GPU].advice);
}

void add_gpus_to_verdict(const struct evidence *evidence, struct verdict *verdict)
{
    const struct gpu_usage *gpu = &evidence->usage->gpu;
    if (gpu->fault > GPU_FAULT_SILENT && verdict->hint != HINT_GPU_FAULT)
        cite_fault(evidence, verdict);
    if (gpu->other_xid != UNSET && verdict->reason == REASON_ERROR)
        verdict_cite(verdict, "Its GPU logged Xid %" PRId64 ", %s%s.", gpu->other_xid,
                     xid_find(gpu->other_xid)->meaning,
                     xid_find(gpu->other_xid)->blame == XID_PROGRAM
                         ? ", which a program's bug can cause"
                         : "");
    if (verdict->hint == HINT_GPU_MEMORY && gpu->peak_mb > 0)
        verdict_cite(verdict, "Its %s has %s, of which %s was seen in use.", gpu->model,
                     format_size(gpu->total_mb).text, format_size(gpu->peak_mb).text);
    cite_idleness(gpu, verdict);
}
