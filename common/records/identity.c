#include "common/records/identity.h"

#include "common/text.h"

#include <inttypes.h>

#define NUMBER(member, ...) NUMBER_FIELD(struct job_identity, member, __VA_ARGS__)
#define TEXT(member, ...) TEXT_FIELD(struct job_identity, member, __VA_ARGS__)

const struct field identity_fields[] = {
    TEXT(cluster, ANYONE),
    NUMBER(job_id, ANYONE),
    TEXT(node, ANYONE),
    NUMBER(start_ms, ANYONE),
    NUMBER(batch, ANYONE),
    NUMBER(sole_step, ANYONE),
    NUMBER(is_cron, ANYONE),
    NUMBER(restart_count, ANYONE),
    NUMBER(array_job_id, ANYONE),
    NUMBER(array_task_id, ANYONE),
    NUMBER(het_job_id, ANYONE),
    NUMBER(het_offset, ANYONE),
    NUMBER(uid, ANYONE),
    TEXT(name, ANYONE),
    {NULL},
};

struct label job_label(const struct job_identity *job)
{
    struct label label = {""};
    if (job->array_job_id != UNSET)
        TEXT_APPEND(label.text, "%" PRId64 "_%" PRId64, job->array_job_id, job->array_task_id);
    else if (job->het_job_id != UNSET)
        TEXT_APPEND(label.text, "%" PRId64 "+%" PRId64, job->het_job_id, job->het_offset);
    else
        TEXT_APPEND(label.text, "%" PRId64, job->job_id);
    return label;
}

int64_t array_or_job_id(const struct job_identity *job)
{
    return job->array_job_id == UNSET ? job->job_id : job->array_job_id;
}

int64_t attempt_number(const struct job_identity *job)
{
    return job->is_cron == 1 ? 1 : max64(0, job->restart_count) + 1;
}
