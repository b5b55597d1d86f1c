#include "common/records/policy.h"

#define NUMBER(member) NUMBER_FIELD(struct retry_policy, member)
#define TEXT(member) TEXT_FIELD(struct retry_policy, member)

const struct field policy_fields[] = {
    TEXT(retry_key),
    TEXT(key_pattern),
    TEXT(retry_options),
    NUMBER(retry_is_default),
    FIELD_NAMED("preemptions", struct retry_policy, free_restarts, FIELD_IS_NUMBERS),
    NUMBER(known_restarts),
    TEXT(last_hint),
    NUMBER(keeps_output),
    NUMBER(may_keep_stdout),
    NUMBER(knows_own_excluded),
    TEXT(own_excluded),
    NUMBER(site_max_retries),
    AMOUNTS_FIELD(struct retry_policy, site_max),
    NUMBER(site_retry_rate),
    {NULL},
};
