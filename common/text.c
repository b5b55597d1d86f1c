#include "common/text.h"

#include <ctype.h>
#include <stdarg.h>
#include <stdint.h>
#include <string.h>
#include <strings.h>

/*
 * Returns the length of the UTF-8 character at text, or 0. The C library's decoder follows the
 * locale, which belongs to the Slurm program that we are loaded into.
 */
static size_t decode(const char *text, uint32_t *code)
{
    static const uint32_t smallest[] = {0, 0, 0x80, 0x800, 0x10000};
    const unsigned char *bytes = (const unsigned char *)text;
    *code = bytes[0];
    if (*code < 0x80)
        return 1;
    if (*code < 0xc0 || *code > 0xf4)
        return 0;
    size_t length = *code >= 0xf0 ? 4 : *code >= 0xe0 ? 3 : 2;
    *code &= 0x7fU >> length;
    for (size_t i = 1; i < length; i++) {
        if ((bytes[i] & 0xc0) != 0x80)
            return 0;
        *code = *code << 6 | (bytes[i] & 0x3fU);
    }
    bool surrogate = *code >= 0xd800 && *code <= 0xdfff;
    return *code < smallest[length] || *code > 0x10ffff || surrogate ? 0 : length;
}

static bool steers_terminal(uint32_t code)
{
    bool control = code < 0x20 || (code >= 0x7f && code <= 0x9f);
    bool reorders = (code >= 0x2028 && code <= 0x202e) || (code >= 0x2066 && code <= 0x2069);
    return control || reorders;
}

/* The copy is never longer than the source, so the two may be the same. */
static void copy_characters(char *to, size_t size, const char *from, bool defang)
{
    size_t used = 0;
    while (*from) {
        uint32_t code;
        size_t length = decode(from, &code);
        bool keep = length > 0 && !(defang && steers_terminal(code));
        size_t written = keep ? length : 1;
        if (used + written >= size)
            break;
        memmove(to + used, keep ? from : *from == '\t' ? " " : "?", written);
        used += written;
        from += length ? length : 1;
    }
    to[used] = '\0';
}

void text_copy(char *to, size_t size, const char *from)
{
    copy_characters(to, size, from ? from : "", false);
}

void text_append(char *to, size_t size, const char *format, ...)
{
    size_t used = strlen(to);
    va_list arguments;
    va_start(arguments, format);
    vsnprintf(to + used, size - used, format, arguments);
    va_end(arguments);
    copy_characters(to + used, size - used, to + used, false);
}

char *text_defang(char *text)
{
    copy_characters(text, strlen(text) + 1, text, true);
    return text;
}

char *text_trim(char *text)
{
    while (isspace((unsigned char)*text))
        text++;
    size_t length = strlen(text);
    while (length > 0 && isspace((unsigned char)text[length - 1]))
        text[--length] = '\0';
    return text;
}

bool text_starts_with(const char *text, const char *prefix)
{
    return strncmp(text, prefix, strlen(prefix)) == 0;
}

int text_find(const char *word, const char *const *table, size_t count)
{
    for (size_t i = 0; i < count; i++)
        if (table[i] && strcasecmp(word, table[i]) == 0)
            return (int)i;
    return -1;
}

char *text_unquote(char *value)
{
    value = text_trim(value);
    size_t length = strlen(value);
    if (length < 2 || !strchr("\"'", value[0]) || value[length - 1] != value[0])
        return value;
    value[length - 1] = '\0';
    return value + 1;
}

uint64_t hash_bytes(uint64_t state, const void *data, size_t size)
{
    for (size_t i = 0; i < size; i++)
        state = (state ^ ((const unsigned char *)data)[i]) * UINT64_C(1099511628211);
    return state;
}
