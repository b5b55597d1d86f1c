/*
 * Carries a flat struct to and from a JSON object, driven by a table of its fields. A field that
 * is UNSET or "" is left out, and an unknown key is ignored, so releases can add fields freely.
 */
#pragma once

#include "common/units.h"

#include <jansson.h>
#include <stddef.h>

/* The largest number that JSON readers agree on. */
#define FIELD_NUMBER_MAX (INT64_C(1) << 53)

/*
 * The first release refuses a list of more than three amounts of resources. Any further ones go
 * under the key NAME.more, which it ignores.
 */
#define FIELD_FIRST_AMOUNTS 3

enum field_type {
    FIELD_IS_NUMBERS,
    FIELD_IS_AMOUNTS,
    FIELD_IS_TEXT,
    FIELD_IS_WORD
};

struct field {
    const char *name;
    enum field_type type;
    size_t offset;
    size_t size;
    const char *const *words;
    size_t word_count;
};

#define FIELD_NAMED(key, owner, member, type)                               \
    {                                                                       \
        key, type, offsetof(owner, member), sizeof(((owner *)NULL)->member) \
    }
/* An int64_t, or an array of them. */
#define NUMBER_FIELD(owner, member) FIELD_NAMED(#member, owner, member, FIELD_IS_NUMBERS)
/* An array with an amount for each resource. */
#define AMOUNTS_FIELD(owner, member) FIELD_NAMED(#member, owner, member, FIELD_IS_AMOUNTS)
#define TEXT_FIELD(owner, member) FIELD_NAMED(#member, owner, member, FIELD_IS_TEXT)
/* An enum, as its word in a table. Its 0 is left out, and an unknown word reads as 0. */
#define WORD_FIELD(owner, member, table)                                                           \
    {                                                                                              \
        (#member), FIELD_IS_WORD, offsetof(owner, member), sizeof(int), table, ARRAY_LENGTH(table) \
    }

/* Tables end with an entry that has no name. */
void fields_clear(const struct field *fields, void *record);
void fields_add_to_json(const struct field *fields, const void *record, json_t *object);
json_t *fields_to_json(const struct field *fields, const void *record);
bool fields_from_json(const struct field *fields, const json_t *object, void *record,
                      struct error *error);
