#include "common/fields.h"

#include "common/text.h"

#include <string.h>

static size_t capacity_of(const struct field *field)
{
    return field->size / sizeof(int64_t);
}

void fields_clear(const struct field *fields, void *record)
{
    for (; fields->name; fields++) {
        /* UNSET is all ones. */
        memset((char *)record + fields->offset, fields->type == FIELD_IS_NUMBERS ? 0xff : 0,
               fields->size);
    }
}

static void add_list(const int64_t *numbers, size_t capacity, const char *key, json_t *object)
{
    if (numbers[0] < 0)
        return;
    json_t *list = json_array();
    for (size_t i = 0; i < capacity && numbers[i] >= 0; i++)
        json_array_append_new(list, json_integer(min64(numbers[i], FIELD_NUMBER_MAX)));
    json_object_set_new_nocheck(object, key, list);
}

static void add_field(const struct field *field, const void *member, json_t *object)
{
    const int64_t *numbers = member;
    size_t capacity = capacity_of(field);
    if (field->type == FIELD_IS_TEXT) {
        if (*(const char *)member)
            json_object_set_new_nocheck(object, field->name, json_string(member));
    } else if (field->type == FIELD_IS_WORD) {
        int index = *(const int *)member;
        if (index > 0 && (size_t)index < field->word_count)
            json_object_set_new_nocheck(object, field->name, json_string(field->words[index]));
    } else if (capacity > 1) {
        add_list(numbers, capacity, field->name, object);
    } else if (*numbers >= 0) {
        json_object_set_new_nocheck(object, field->name,
                                    json_integer(min64(*numbers, FIELD_NUMBER_MAX)));
    }
}

void fields_add_to_json(const struct field *fields, const void *record, json_t *object)
{
    for (; fields->name; fields++)
        add_field(fields, (const char *)record + fields->offset, object);
}

json_t *fields_to_json(const struct field *fields, const void *record)
{
    json_t *object = json_object();
    fields_add_to_json(fields, record, object);
    return object;
}

static bool read_number(const json_t *value, int64_t *number)
{
    *number = json_integer_value(value);
    return json_is_integer(value) && *number >= 0 && *number <= FIELD_NUMBER_MAX;
}

static bool read_numbers(const struct field *field, const json_t *value, int64_t *numbers)
{
    size_t capacity = capacity_of(field);
    if (capacity == 1)
        return read_number(value, numbers);
    for (size_t i = 0; i < json_array_size(value) && i < capacity; i++)
        if (!read_number(json_array_get(value, i), &numbers[i]))
            return false;
    return json_is_array(value);
}

static bool read_field(const struct field *field, const json_t *object, void *member,
                       struct error *error)
{
    const json_t *value = json_object_get(object, field->name);
    if (!value || json_is_null(value))
        return true;
    if (field->type == FIELD_IS_NUMBERS)
        return read_numbers(field, value, member) ||
               FAIL(error, "'%s' takes whole numbers from 0 to 2^53", field->name);
    if (field->type == FIELD_IS_WORD) {
        if (!json_is_string(value))
            return FAIL(error, "'%s' takes a word", field->name);
        *(int *)member =
            (int)max64(0, text_find(json_string_value(value), field->words, field->word_count));
        return true;
    }
    if (!json_is_string(value) || json_string_length(value) >= field->size)
        return FAIL(error, "'%s' takes text of under %zu bytes", field->name, field->size);
    text_copy(member, field->size, json_string_value(value));
    return true;
}

bool fields_from_json(const struct field *fields, const json_t *object, void *record,
                      struct error *error)
{
    fields_clear(fields, record);
    if (!json_is_object(object))
        return FAIL(error, "a JSON object is expected");
    for (; fields->name; fields++)
        if (!read_field(fields, object, (char *)record + fields->offset, error))
            return false;
    return true;
}
