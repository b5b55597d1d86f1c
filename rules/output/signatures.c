#include "rules/output/signatures.h"

#include "common/text.h"

#include <glib.h>
#include <string.h>

/* Of the part of a pattern that ends here. */
static bool is_optional(const char *end)
{
    return strspn(end, "*?{+") > strspn(end, "+");
}

/*
 * Has the line the plain words that a match needs? Compiling all the patterns would take far longer
 * than the rest of a search. Reads the pattern up to the end of its group.
 */
/* NOLINTNEXTLINE(misc-no-recursion): no deeper than a pattern is long */
static bool has_literals(const char **pattern, const char *line, size_t length)
{
    bool has_any = false;
    bool has_all = true;
    for (const char *at = *pattern;;) {
        size_t run = strcspn(at, "\\[(){|*+?.^$");
        size_t needed = run - (run > 0 && is_optional(at + run));
        has_all = has_all && memmem(line, length, at, needed);
        at += run;
        if (!*at || *at == ')') {
            *pattern = at + (*at == ')');
            return has_any || has_all;
        }
        char sign = *at++;
        if (sign == '(') {
            has_all &= has_literals(&at, line, has_all ? length : 0) || is_optional(at);
        } else if (sign == '|') {
            has_any |= has_all;
            has_all = true;
        } else if (sign == '[') {
            /* A "]" does not end the list if it comes first, or ends a class such as [:space:]. */
            at += *at == '^';
            for (at += *at == ']'; *at && *at != ']'; at++)
                at = text_starts_with(at, "[:") && strstr(at, ":]") ? strstr(at, ":]") + 1 : at;
            at += *at != '\0';
        } else if (sign == '{' || sign == '\\') {
            at += sign == '{' ? strcspn(at, "}") : 0;
            at += *at != '\0';
        }
    }
}

static bool matches(struct matcher *matcher, size_t index, const char *line)
{
    const char *pattern = matcher->signatures[index].pattern;
    regex_t **compiled = &matcher->compiled[index];
    const char *rest = pattern;
    /* A bracket that closes no group is a plain letter, after which more may follow. */
    if (!has_literals(&rest, line, strlen(line)) && !*rest)
        return false;
    if (!*compiled && regcomp(*compiled = g_new0(regex_t, 1), pattern, REG_EXTENDED | REG_NOSUB))
        g_clear_pointer(compiled, g_free);
    return *compiled && regexec(*compiled, line, 0, NULL, 0) == 0;
}

const struct signature *matcher_find(struct matcher *matcher, const char *line, const char *text)
{
    for (size_t i = 0; matcher->signatures[i].pattern[0]; i++) {
        const struct signature *signature = &matcher->signatures[i];
        if (signature->kind < OUTPUT_FATAL && matches(matcher, i, line) &&
            (strstr(line, signature->context) || strstr(text, signature->context)))
            return signature;
    }
    return NULL;
}

bool matcher_marks(struct matcher *matcher, enum output_kind mark, const char *line)
{
    for (size_t i = 0; matcher->signatures[i].pattern[0]; i++)
        if (matcher->signatures[i].kind == mark && matches(matcher, i, line))
            return true;
    return false;
}

/* "cannot allocate vector of size 7.5 Gb", "allocation of 8589934592 bytes failed", "763. MiB". */
int64_t size_named_kb(const char *line)
{
    regex_t size;
    regmatch_t parts[4];
    if (regcomp(&size, "([0-9]+(\\.[0-9]+)?)\\.? ?(bytes|[KMGTP]i?B)", REG_EXTENDED | REG_ICASE) !=
        0)
        return UNSET;
    bool found = regexec(&size, line, ARRAY_LENGTH(parts), parts, 0) == 0;
    regfree(&size);
    double kb;
    char number[32] = "";
    if (found)
        TEXT_APPEND(number, "%.*s", (int)(parts[1].rm_eo - parts[1].rm_so), line + parts[1].rm_so);
    if (!scan_decimal(number, &kb))
        return UNSET;
    kb /= 1024;
    for (const char *unit = "bkmgtp"; *unit != (line[parts[3].rm_so] | 0x20); unit++)
        kb *= 1024;
    return kb < (double)FIELD_NUMBER_MAX ? (int64_t)kb : FIELD_NUMBER_MAX;
}

bool pattern_capture(const char *pattern, const char *line, char *text, size_t size)
{
    regex_t compiled;
    regmatch_t parts[2];
    if (regcomp(&compiled, pattern, REG_EXTENDED) != 0)
        return false;
    bool found =
        regexec(&compiled, line, ARRAY_LENGTH(parts), parts, 0) == 0 && parts[1].rm_so >= 0;
    regfree(&compiled);
    if (found)
        text_copy(text, (size_t)min64((int64_t)size, parts[1].rm_eo - parts[1].rm_so + 1),
                  line + parts[1].rm_so);
    return found;
}
