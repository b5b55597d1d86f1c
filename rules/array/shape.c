#include "rules/array/shape.h"

#include "common/text.h"

#include <ctype.h>
#include <string.h>

#define LAST_PART ((shape_parts)1 << 63)
#define LONGEST_EXTENSION 5

struct part {
    const char *start; /* NULL if there are no more */
    size_t length;
    const char *stand_in;
};

static bool is_in_word(char letter)
{
    return isalnum((unsigned char)letter) || letter & 0x80 || (letter && strchr("_-./~+", letter));
}

/* As in liver.fq.gz. A class such as json.JSONDecodeError has capitals, or is longer. */
static bool has_extension(const char *word, size_t length)
{
    const char *dot = memrchr(word, '.', length);
    size_t letters = dot ? (size_t)(word + length - dot) - 1 : 0;
    return letters > 0 && letters <= LONGEST_EXTENSION && dot > word &&
           islower((unsigned char)dot[1]);
}

static const char *stand_in_for(const char *word, size_t length)
{
    if ((memchr(word, '/', length) && length > strlen("I/O")) || has_extension(word, length))
        return "PATH";
    for (size_t i = 0; i < length; i++)
        if (isdigit((unsigned char)word[i]))
            return "N";
    return NULL;
}

/* Of one word between quotes, such as the key of a KeyError; or 0. */
static size_t quoted_length(const char *text)
{
    size_t length = *text == '\'' || *text == '"' ? strcspn(text + 1, "'\" ") : 0;
    return length > 0 && is_in_word(text[1]) && text[length + 1] == *text ? length : 0;
}

static struct part next_part(const char *text)
{
    while (*text) {
        size_t length = quoted_length(text);
        if (length > 0)
            return (struct part){
                text + 1, length,
                memchr(text, '/', length) || has_extension(text + 1, length) ? "PATH" : "NAME"};
        while (is_in_word(text[length]))
            length++;
        size_t whole = length;
        /* A full stop ends the sentence, and not the name. */
        while (length > 0 && text[length - 1] == '.')
            length--;
        const char *stand_in = stand_in_for(text, length);
        if (stand_in)
            return (struct part){text, length, stand_in};
        text += whole ? whole : 1;
    }
    return (struct part){NULL};
}

static shape_parts next_bit(shape_parts bit)
{
    return bit == LAST_PART ? bit : bit << 1;
}

struct shape shape_of(const char *line, shape_parts parts)
{
    struct shape shape = {""};
    shape_parts bit = 1;
    for (struct part part; (part = next_part(line)).start; bit = next_bit(bit)) {
        bool is_replaced = parts & bit;
        size_t kept = (size_t)(part.start - line) + (is_replaced ? 0 : part.length);
        TEXT_APPEND(shape.text, "%.*s%s", (int)kept, line, is_replaced ? part.stand_in : "");
        line = part.start + part.length;
    }
    TEXT_APPEND(shape.text, "%s", line);
    return shape;
}

shape_parts shape_differences(const char *line, const char *other)
{
    shape_parts parts = 0;
    for (shape_parts bit = 1;; bit = next_bit(bit)) {
        struct part one = next_part(line);
        struct part two = next_part(other);
        if (!one.start || !two.start)
            return parts;
        if (one.length != two.length || memcmp(one.start, two.start, one.length) != 0)
            parts |= bit;
        line = one.start + one.length;
        other = two.start + two.length;
    }
}
