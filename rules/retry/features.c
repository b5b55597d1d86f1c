#include "rules/retry/features.h"

#include "common/text.h"

#include <string.h>

#define NESTING_MAX 8

static bool has_term(const char *list, const char *separators, const char *term, size_t length)
{
    for (const char *item = list; *item; item += *item != '\0') {
        size_t item_length = strcspn(item, separators);
        if (strncmp(item, term, length) == 0 && strchr(separators, item[length]))
            return true;
        item += item_length;
    }
    return false;
}

/* From left to right, as Slurm reads it. */
bool features_satisfy(const char *features, const char *constraint)
{
    struct level {
        bool value;
        bool is_or;
    } levels[NESTING_MAX] = {{true, false}};
    struct level *level = levels;
    for (const char *next = constraint; *next; next++) {
        if (strchr("&,|", *next)) {
            level->is_or = *next == '|';
            continue;
        }
        if (strchr("([", *next)) {
            if (++level == levels + NESTING_MAX)
                return true;
            *level = (struct level){true, false};
            continue;
        }
        bool closes = strchr(")]", *next) != NULL;
        size_t length = closes ? 1 : strcspn(next + 1, "&,|()[]*") + 1;
        bool value = closes ? level->value : has_term(features, ",", next, length);
        level -= closes && level > levels;
        /* "a*2" asks only that two of the job's nodes have it. */
        value |= next[length] == '*';
        next += length + strspn(next + length, next[length] == '*' ? "*0123456789" : "") - 1;
        level->value = level->is_or ? level->value || value : level->value && value;
    }
    return levels[0].value;
}

/* Older Slurms take no brackets within brackets, but read from left to right all the same. */
static void append_term(char *constraint, size_t size, const char *term)
{
    bool needs_brackets = strchr(term, '|') && !strpbrk(term, "([");
    text_append(constraint, size, needs_brackets ? "(%s)" : "%s", term);
}

bool features_combine(char *constraint, size_t size, const char *added)
{
    char term[256] = "";
    char combined[2048] = "";
    append_term(term, sizeof term, added);
    size_t length = strlen(constraint);
    bool ends_with_it = length > strlen(term) && constraint[length - strlen(term) - 1] == '&' &&
                        strcmp(constraint + length - strlen(term), term) == 0;
    bool requires_it = !strchr(constraint, '|') && has_term(constraint, "&", added, strlen(added));
    if (!*added || ends_with_it || requires_it || strcmp(constraint, added) == 0)
        return true;
    if (*constraint) {
        append_term(combined, sizeof combined, constraint);
        TEXT_APPEND(combined, "&%s", term);
    } else {
        TEXT_COPY(combined, added);
    }
    if (strlen(combined) >= size)
        return false;
    text_copy(constraint, size, combined);
    return true;
}
