#include "daemon/query.h"

#define NUMBER(member) NUMBER_FIELD(struct query, member)
#define TEXT(member) TEXT_FIELD(struct query, member)

const struct field query_fields[] = {
    NUMBER(job_id), NUMBER(family_id),     NUMBER(member),    NUMBER(uid),
    TEXT(name),     TEXT(reason),          TEXT(node),        NUMBER(since_ms),
    NUMBER(limit),  NUMBER(before_end_ms), NUMBER(before_id), {NULL},
};
