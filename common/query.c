#include "common/query.h"

#define NUMBER(member) NUMBER_FIELD(struct query, member)
#define TEXT(member) TEXT_FIELD(struct query, member)

const struct field query_fields[] = {
    NUMBER(job_id),
    NUMBER(family_id),
    NUMBER(member),
    NUMBER(uid),
    TEXT(name),
    TEXT(reason),
    TEXT(key),
    TEXT(node),
    NUMBER(since_ms),
    NUMBER(limit),
    NUMBER(before_end_ms),
    NUMBER(before_id),
    NUMBER(as_is),
    NUMBER(is_clean_success),
    NUMBER(is_failure),
    TEXT(account),
    TEXT(partition),
    {NULL},
};

json_t *query_to_request(const char *op, const struct query *query)
{
    json_t *request = fields_to_json(query_fields, query);
    json_object_set_new(request, "op", json_string(op));
    return request;
}

bool row_report(const json_t *row, struct report *report, struct error *error)
{
    return report_from_json(json_object_get(row, "report"), report, error);
}

int64_t row_number(const json_t *row, const char *key)
{
    const json_t *value = json_object_get(json_object_get(row, "report"), key);
    return value ? json_integer_value(value) : UNSET;
}
