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

enum field_type {
    FIELD_IS_NUMBERS,
    FIELD_IS_TEXT
};

struct field {
    const char *name;
    enum field_type type;
    size_t offset;
    size_t size;
};

#define FIELD(owner, member, type)                                                \
    {                                                                             \
        (#member), type, offsetof(owner, member), sizeof(((owner *)NULL)->member) \
    }
/* An int64_t, or an array of them. */
#define NUMBER_FIELD(owner, member) FIELD(owner, member, FIELD_IS_NUMBERS)
#define TEXT_FIELD(owner, member) FIELD(owner, member, FIELD_IS_TEXT)

/* Tables end with an entry that has no name. */
void fields_clear(const struct field *fields, void *record);
json_t *fields_to_json(const struct field *fields, const void *record);
bool fields_from_json(const struct field *fields, const json_t *object, void *record,
                      struct error *error);
