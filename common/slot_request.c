#include "common/slot_request.h"

const struct field slot_request_fields[] = {
    NUMBER_FIELD(struct slot_request, uid),
    NUMBER_FIELD(struct slot_request, job_id),
    TEXT_FIELD(struct slot_request, pool),
    NUMBER_FIELD(struct slot_request, interval_us),
    NUMBER_FIELD(struct slot_request, longest_wait_ms),
    {NULL},
};
