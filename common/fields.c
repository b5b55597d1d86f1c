#include "common/fields.h"

#include "common/text.h"

#include <string.h>

void fields_clear(const struct field *fields, void *record)
{
    /* UNSET is all ones. */
    for (; fields->name; fields++)
        memset((char *)record + fields->offset, fields->type == FIELD_IS_TEXT ? 0 : 0xff,
               fields->size);
}

static json_t *numbers_to_json(const int64_t *numbers, size_t capacity)
{
    if (numbers[0] < 0)
        return NULL;
    if (capacity == 1)
        return json_integer(min64(numbers[0], FIELD_NUMBER_MAX));
    json_t *array = json_array();
    for (size_t i = 0; i < capacity && numbers[i] >= 0; i++)
        json_array_append_new(array, json_integer(min64(numbers[i], FIELD_NUMBER_MAX)));
    return array;
}

json_t *fields_to_json(const struct field *fields, const void *record)
{
    json_t *object = json_object();
    for (; fields->name; fields++) {
        const void *member = (const char *)record + fields->offset;
        json_t *value = NULL;
        if (fields->type == FIELD_IS_NUMBERS)
            value = numbers_to_json(member, fields->size / sizeof(int64_t));
        else if (*(const char *)member)
            value = json_string(member);
        if (value)
            json_object_set_new(object, fields->name, value);
    }
    return object;
}

static bool number_from_json(const json_t *value, int64_t *number)
{
    *number = json_integer_value(value);
    return json_is_integer(value) && *number >= 0 && *number <= FIELD_NUMBER_MAX;
}

static bool numbers_from_json(const json_t *value, int64_t *numbers, size_t capacity)
{
    if (capacity == 1)
        return number_from_json(value, numbers);
    if (!json_is_array(value) || json_array_size(value) > capacity)
        return false;
    for (size_t i = 0; i < json_array_size(value); i++)
        if (!number_from_json(json_array_get(value, i), &numbers[i]))
            return false;
    return true;
}

bool fields_from_json(const struct field *fields, const json_t *object, void *record,
                      struct error *error)
{
    fields_clear(fields, record);
    if (!json_is_object(object))
        return FAIL(error, "a JSON object is expected");
    for (; fields->name; fields++) {
        const json_t *value = json_object_get(object, fields->name);
        void *member = (char *)record + fields->offset;
        if (!value || json_is_null(value))
            continue;
        if (fields->type == FIELD_IS_NUMBERS) {
            if (!numbers_from_json(value, member, fields->size / sizeof(int64_t)))
                return FAIL(error, "'%s' takes whole numbers from 0 to 2^53", fields->name);
        } else if (json_is_string(value) && json_string_length(value) < fields->size) {
            text_copy(member, fields->size, json_string_value(value));
        } else {
            return FAIL(error, "'%s' takes text of under %zu bytes", fields->name, fields->size);
        }
    }
    return true;
}
