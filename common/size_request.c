#include "common/size_request.h"

const struct field size_request_fields[] = {
    TEXT_FIELD(struct size_request, retries),
    TEXT_FIELD(struct size_request, key),
    TEXT_FIELD(struct size_request, name),
    TEXT_FIELD(struct size_request, account),
    PLACE_FIELDS(struct size_request, place),
    NUMBER_FIELD(struct size_request, sizes),
    NUMBER_FIELD(struct size_request, own),
    NUMBER_FIELD(struct size_request, own_mem_per_cpu_mb),
    NUMBER_FIELD(struct size_request, site_max),
    {NULL},
};

const struct field size_answer_fields[] = {
    NUMBER_FIELD(struct size_answer, amounts),
    NUMBER_FIELD(struct size_answer, mem_per_cpu_mb),
    TEXT_FIELD(struct size_answer, message),
    {NULL},
};
