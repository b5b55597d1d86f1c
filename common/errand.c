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
    NUMBER(uid),
    NUMBER(gid),
    NUMBER(groups),
    OUTPUT(0),
    OUTPUT(1),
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
