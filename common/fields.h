/*
 * Carries a flat struct to and from a JSON object, driven by a table of its fields. A field that
 * is UNSET or "" is left out, and a key that is not in the table is ignored.
 */
#pragma once

#include "common/units.h"

#include <jansson.h>
#include <stddef.h>

/* The largest number that JSON readers agree on. */
#define FIELD_NUMBER_MAX (INT64_C(1) << 53)

enum field_type {
    FIELD_IS_NUMBERS,
    FIELD_IS_TEXT,
    FIELD_IS_WORD
};

/* Who may see a field of a job that is not theirs. Each includes those before it. */
enum audience {
    OWNER,  /* and root. A field that names no audience is theirs alone */
    ADMINS, /* the members of admin-group */
    ANYONE  /* where the history is open */
};

/*
 * Whose value stands, of a job's several nodes. rules/merge.c says which node each group is from.
 */
enum merge_rule {
    MERGE_NEVER, /* that of the node that speaks for the job */
    MERGE_MAX,
    FROM_FIRST_CAUSE,
    FROM_FIRST_FAILED_STEP,
    FROM_FIRST_CRASH,
    FROM_FIRST_STOP,
    FROM_FIRST_GPU_FAULT,
    FROM_LONGEST_STALL,
    FROM_BUSIEST_CPUS,
    FROM_BUSIEST_GPUS,
    FROM_FULLEST_GPU,
    MERGE_RULE_COUNT
};

struct field {
    const char *name;
    enum field_type type;
    size_t offset;
    size_t size;
    const char *const *words;
    size_t word_count;
    enum audience audience;
    enum merge_rule merge;
};

/* In each of these, the audience and the merge rule may follow. */
#define FIELD_NAMED(key, owner, member, type, ...)                                                \
    {                                                                                             \
        key, type, offsetof(owner, member), sizeof(((owner *)NULL)->member), NULL, 0, __VA_ARGS__ \
    }
/* An int64_t, or an array of them. */
#define NUMBER_FIELD(owner, member, ...) \
    FIELD_NAMED(#member, owner, member, FIELD_IS_NUMBERS, __VA_ARGS__)
#define TEXT_FIELD(owner, member, ...) \
    FIELD_NAMED(#member, owner, member, FIELD_IS_TEXT, __VA_ARGS__)
/* An enum, as its word in a table. Its 0 is left out, and an unknown word reads as 0. */
#define WORD_FIELD(owner, member, table, ...)                                  \
    {                                                                          \
        (#member), FIELD_IS_WORD, offsetof(owner, member), sizeof(int), table, \
            ARRAY_LENGTH(table), __VA_ARGS__                                   \
    }

/* Tables end with an entry that has no name. */
void fields_clear(const struct field *fields, void *record);
void fields_add_to_json(const struct field *fields, const void *record, json_t *object);
json_t *fields_to_json(const struct field *fields, const void *record);
bool fields_from_json(const struct field *fields, const json_t *object, void *record,
                      struct error *error);
