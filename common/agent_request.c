#include "common/agent_request.h"

#include "common/text.h"

#define NUMBER(member) NUMBER_FIELD(struct agent_request, member)
#define OUTPUT(index)                                                                    \
    TEXT_FIELD(struct agent_request, outputs[index].path), NUMBER(outputs[index].inode), \
        NUMBER(outputs[index].start)

static const struct field agent_request_fields[] = {
    TEXT_FIELD(struct agent_request, verb),
    NUMBER(job_id),
    NUMBER(step_id),
    NUMBER(timeout_ms),
    NUMBER(is_part),
    NUMBER(has_script),
    NUMBER(stall_limit_ms),
    NUMBER(submission),
    NUMBER(array_job_id),
    NUMBER(rate.interval_us),
    TEXT_FIELD(struct agent_request, rate.pool),
    NUMBER(longest_wait_ms),
    NUMBER(uid),
    NUMBER(gid),
    NUMBER(groups),
    OUTPUT(0),
    OUTPUT(1),
    {NULL},
};

#define ANSWER(member) NUMBER_FIELD(struct agent_answer, member)

const struct field agent_answer_fields[] = {
    ANSWER(time_limit_s),
    ANSWER(come_back_ms),
    ANSWER(is_stalled),
    ANSWER(has_hub),
    ANSWER(slot_wait_ms),
    ANSWER(slot_is_far),
    ANSWER(preemptions),
    ANSWER(last_restart_count),
    TEXT_FIELD(struct agent_answer, last_reason),
    ANSWER(first_restart_count),
    ANSWER(first_mem_mb),
    TEXT_FIELD(struct agent_answer, first_excluded),
    {NULL},
};

void agent_request_init(struct agent_request *agent_request, const char *verb, int64_t job_id)
{
    fields_clear(agent_request_fields, agent_request);
    TEXT_COPY(agent_request->verb, verb);
    agent_request->job_id = job_id;
}

char *agent_request_encode(const struct agent_request *agent_request)
{
    json_auto_t *object = fields_to_json(agent_request_fields, agent_request);
    return json_dumps(object, JSON_COMPACT);
}

bool agent_request_decode(const char *text, struct agent_request *agent_request,
                          struct error *error)
{
    json_auto_t *object = json_loads(text, 0, NULL);
    return fields_from_json(agent_request_fields, object, agent_request, error);
}
