#include "common/errand.h"

#include "common/text.h"

#define NUMBER(member) NUMBER_FIELD(struct errand, member)
#define OUTPUT(index)                                                             \
    TEXT_FIELD(struct errand, outputs[index].path), NUMBER(outputs[index].inode), \
        NUMBER(outputs[index].start)

static const struct field errand_fields[] = {
    TEXT_FIELD(struct errand, verb),
    NUMBER(job_id),
    NUMBER(step_id),
    NUMBER(patience_ms),
    NUMBER(is_part),
    NUMBER(has_script),
    NUMBER(stall_limit_ms),
    NUMBER(submission),
    NUMBER(array_job_id),
    NUMBER(rate.interval_us),
    TEXT_FIELD(struct errand, rate.pool),
    NUMBER(longest_wait_ms),
    NUMBER(uid),
    NUMBER(gid),
    NUMBER(groups),
    OUTPUT(0),
    OUTPUT(1),
    {NULL},
};

#define ANSWER(member) NUMBER_FIELD(struct errand_answer, member)

const struct field errand_answer_fields[] = {
    ANSWER(time_limit_s),
    ANSWER(come_back_ms),
    ANSWER(is_stalled),
    ANSWER(has_hub),
    ANSWER(turn_wait_ms),
    ANSWER(turn_is_far),
    ANSWER(preemptions),
    ANSWER(last_restart_count),
    TEXT_FIELD(struct errand_answer, last_reason),
    ANSWER(first_restart_count),
    ANSWER(first_mem_mb),
    TEXT_FIELD(struct errand_answer, first_excluded),
    {NULL},
};

void errand_init(struct errand *errand, const char *verb, int64_t job_id)
{
    fields_clear(errand_fields, errand);
    TEXT_COPY(errand->verb, verb);
    errand->job_id = job_id;
}

char *errand_encode(const struct errand *errand)
{
    json_auto_t *object = fields_to_json(errand_fields, errand);
    return json_dumps(object, JSON_COMPACT);
}

bool errand_decode(const char *text, struct errand *errand, struct error *error)
{
    json_auto_t *object = json_loads(text, 0, NULL);
    return fields_from_json(errand_fields, object, errand, error);
}
