#include "common/records/observation.h"

/* Its keys begin with "observed.", which is the path of its members here. */
struct prefixed {
    struct observation observed;
};

#define NUMBER(member, ...) NUMBER_FIELD(struct prefixed, observed.member, __VA_ARGS__)
#define TEXT(member, ...) TEXT_FIELD(struct prefixed, observed.member, __VA_ARGS__)

const struct field observation_fields[] = {
    NUMBER(is_observed, ANYONE),
    WORD_FIELD(struct prefixed, observed.guard_mode, guard_mode_names, ANYONE),
    NUMBER(guard_mb, ANYONE),
    NUMBER(guard_stops, ANYONE),
    NUMBER(capped_kb, ANYONE),
    NUMBER(stall_limit_ms, ANYONE),
    NUMBER(stalled_ms, ANYONE),
    NUMBER(extension_s, ANYONE),
    TEXT(retry_options, OWNER),
    TEXT(retry, ANYONE),
    {NULL},
};
