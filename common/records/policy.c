#include "common/records/policy.h"

#define NUMBER(member, ...) NUMBER_FIELD(struct retry_policy, member, __VA_ARGS__)
#define TEXT(member, ...) TEXT_FIELD(struct retry_policy, member, __VA_ARGS__)

const struct field policy_fields[] = {
    TEXT(retry_key, ADMINS),
    TEXT(key_pattern, ADMINS),
    TEXT(retry_options, OWNER),
    NUMBER(retry_is_default, ANYONE),
    FIELD_NAMED("preemptions", struct retry_policy, free_restarts, FIELD_IS_NUMBERS, ANYONE),
    NUMBER(known_restarts, OWNER),
    TEXT(last_hint, ANYONE),
    NUMBER(keeps_output, OWNER),
    NUMBER(may_keep_stdout, OWNER),
    NUMBER(knows_own_excluded, ANYONE),
    TEXT(own_excluded, ANYONE),
    NUMBER(site_max_retries, ANYONE),
    NUMBER_FIELD(struct retry_policy, site_max, ANYONE),
    NUMBER(site_retry_rate, ANYONE),
    NUMBER_FIELD(struct retry_policy, fail_fast, ANYONE),
    NUMBER_FIELD(struct retry_policy, is_given_up, ANYONE),
    NUMBER_FIELD(struct retry_policy, scout, ANYONE),
    TEXT_FIELD(struct retry_policy, cancelled_tasks, ANYONE),
    {NULL},
};
