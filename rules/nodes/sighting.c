#include "rules/nodes/sighting.h"

#include "common/text.h"
#include "rules/verdict/xid.h"

#include <inttypes.h>
#include <string.h>

uint64_t sighting_hash(uint64_t state, const char *text)
{
    return hash_bytes(state ^ HASH_START, text, strlen(text));
}

/* A retry that only keeps off a node is the same job. */
static uint64_t hash_size(const struct job_request *request)
{
    char text[4 * GRES_LIST_SIZE] = "";
    for (enum resource resource = 0; resource < RESOURCE_COUNT; resource++)
        TEXT_APPEND(text, "%" PRId64 " ", request_amount(request, resource));
    for (size_t scope = 0; scope < GRES_SCOPE_COUNT; scope++)
        TEXT_APPEND(text, "%s ", request->gres.lists[scope]);
    return sighting_hash(sighting_hash(sighting_hash(0, text), request->place.partition),
                         request->place.constraint);
}

/* SYMPTOM_COUNT if it shows nothing. */
static enum symptom symptom_of(const struct report *report, const struct verdict *verdict)
{
    const struct gpu_usage *gpu = &report->usage.gpu;
    if (gpu->fault == GPU_FAULT_LOST ||
        (gpu->fault == GPU_FAULT_XID && xid_find(gpu->fault_xid)->blame == XID_LASTING_FAULT))
        return SYMPTOM_GPU_BROKEN;
    if (gpu->fault != GPU_FAULT_NONE)
        return SYMPTOM_GPU_SEEN;
    if (verdict->hint == HINT_GPU_FAULT)
        return report->output.kind == OUTPUT_GPU_UNUSABLE ? SYMPTOM_GPU_UNUSABLE : SYMPTOM_GPU_SAID;
    if (report->outcome.is_unreported == 1 && !report->outcome.failed_node[0])
        return SYMPTOM_COUNT;
    if (verdict->reason == REASON_NODE_FAIL)
        return SYMPTOM_NODE;
    if (report->outcome.never_started == 1)
        return SYMPTOM_PROLOG;
    if (verdict->reason == REASON_OK || verdict->hint == HINT_RESUMED)
        return SYMPTOM_NONE;
    /* The node is sound, and only of another kind than the program was built for. */
    if (verdict->hint == HINT_ILLEGAL_INSTRUCTION)
        return SYMPTOM_COUNT;
    if (verdict->reason == REASON_STALL)
        return SYMPTOM_STALL;
    return verdict->reason == REASON_ERROR || verdict->reason == REASON_NETWORK ? SYMPTOM_FAILURE
                                                                                : SYMPTOM_COUNT;
}

bool sighting_of(const struct report *report, const struct verdict *verdict,
                 struct sighting *sighting)
{
    const struct gpu_usage *gpu = &report->usage.gpu;
    *sighting = (struct sighting){symptom_of(report, verdict),
                                  report->job.uid,
                                  report->job.job_id,
                                  job_label(&report->job),
                                  sighting_hash(0, report->job.name),
                                  hash_size(&report->request),
                                  report->job.start_ms,
                                  max64(report->job.start_ms, report->outcome.end_ms)};
    if (gpu->fault != GPU_FAULT_NONE) {
        sighting->gpu = gpu_fault_describe(gpu);
        TEXT_COPY(sighting->node, gpu->fault_node[0] ? gpu->fault_node : report->job.node);
    } else if (report->request.node_count <= 1 || sighting->symptom == SYMPTOM_NODE) {
        TEXT_COPY(sighting->node, blamed_node(EVIDENCE_OF(report)));
    }
    return sighting->symptom != SYMPTOM_COUNT;
}
