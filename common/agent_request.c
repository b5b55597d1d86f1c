#include "common/agent_request.h"

const char *const agent_verb_names[AGENT_VERB_COUNT] = {
    "",
    "brief",
    "describe",
    "share",
    "stall",
    "stop",
    "explain",
    "time-limit",
    "close",
    "epilog",
    "resume",
    "node-failure",
    "look-for-crash",
    "move-limits",
    "first-look",
    "look-at-files",
    "sample-gpus",
    "warn",
};

#define NUMBER(member) NUMBER_FIELD(struct agent_request, member)
#define TEXT(member) TEXT_FIELD(struct agent_request, member)
#define OF_OWNER(member) FIELD_NAMED(#member, struct agent_request, owner.member, FIELD_IS_NUMBERS)
#define OUTPUT(index) \
    TEXT(outputs[index].path), NUMBER(outputs[index].inode), NUMBER(outputs[index].start)

const struct field agent_request_fields[] = {
    WORD_FIELD(struct agent_request, verb, agent_verb_names),
    NUMBER(job_id),
    NUMBER(step_id),
    NUMBER(deadline_ms),
    NUMBER(ended_by_itself),
    NUMBER(is_part),
    NUMBER(has_script),
    NUMBER(stall_limit_ms),
    NUMBER(submission),
    NUMBER(array_job_id),
    NUMBER(rate.interval_us),
    TEXT(rate.pool),
    NUMBER(longest_wait_ms),
    NUMBER(warning.signal),
    NUMBER(warning.lead_s),
    NUMBER(warning.is_for_script),
    NUMBER(cap_mb),
    NUMBER(pids),
    NUMBER(limits_mb),
    OF_OWNER(uid),
    OF_OWNER(gid),
    OF_OWNER(groups),
    OUTPUT(0),
    OUTPUT(1),
    TEXT(secrets.values),
    NUMBER(secrets.is_incomplete),
    TEXT(checkpoint),
    TEXT(watched_file),
    NUMBER(watches_output),
    NUMBER(tells_failure),
    TEXT(config_path),
    {NULL},
};

#define ANSWER(member) NUMBER_FIELD(struct agent_answer, member)

const struct field agent_answer_fields[] = {
    ANSWER(time_limit_s),
    ANSWER(mem_mb),
    ANSWER(mem_per_cpu_mb),
    GRES_FIELDS("", struct agent_answer, gres),
    ANSWER(come_back_ms),
    ANSWER(is_stalled),
    ANSWER(runs_again),
    ANSWER(shows_nothing),
    ANSWER(has_hub),
    FIELD_NAMED("turn_wait_ms", struct agent_answer, slot_wait_ms, FIELD_IS_NUMBERS),
    FIELD_NAMED("turn_is_far", struct agent_answer, slot_is_far, FIELD_IS_NUMBERS),
    FIELD_NAMED("preemptions", struct agent_answer, free_restarts, FIELD_IS_NUMBERS),
    LISTING_FIELDS(struct agent_answer, listing),
    ANSWER(signs_digest),
    TEXT_FIELD(struct agent_answer, failure),
    EARLIER_SLICES_FIELDS(struct agent_answer, slices),
    ANSWER(has_heard_hub),
    ANSWER(failed_launches),
    ANSWER(last_used_retry),
    ANSWER(last_time_limit_s),
    ANSWER(last_restart_count),
    TEXT_FIELD(struct agent_answer, last_reason),
    TEXT_FIELD(struct agent_answer, last_hint),
    ANSWER(watches),
    ANSWER(first_restart_count),
    ANSWER(first_mem_mb),
    TEXT_FIELD(struct agent_answer, first_excluded),
    {NULL},
};

void agent_request_init(struct agent_request *request, enum agent_verb verb, int64_t job_id)
{
    fields_clear(agent_request_fields, request);
    request->verb = verb;
    request->job_id = job_id;
}
