#include "rules/verdict/fatal_refusal.h"

#include "common/text.h"
#include "rules/verdict/cause.h"

#include <string.h>

/* Lists end with NULL. A line with none of these words costs no regular expression. */
static const char *const subjects[] = {"memory", "alloc", "thread", "map", "reserve", "pigz", NULL};
/* Words that show, on the same line or the next, that the program has recovered. */
static const char *const recoveries[] = {"caught",    "retrying", "falling back",
                                         "fall back", "fallback", "recover",
                                         "smaller",   "instead",  NULL};
static const char *const asides[] = {"warn",     "ignor",      "continu",      "going on",
                                     "skipping", "will retry", "trying again", NULL};
/* Python prints these before a traceback that does not end the process. */
static const char *const catchers[] = {"ERROR", "WARN", "Exception ignored", "Exception in thread",
                                       NULL};

static bool has_any(const char *text, const char *const *words,
                    char *(*find)(const char *, const char *))
{
    while (*words && !find(text, *words))
        words++;
    return *words;
}

/* A caught exception's traceback starts below the module's level, or follows a logger's line. */
static bool ends_process(const struct line *before, const struct line *first_frame)
{
    return !has_any(before->text, catchers, strstr) &&
           (strstr(first_frame->text, ", in <module>") ||
            strstr(first_frame->text, "_run_module_as_main") ||
            strstr(first_frame->text, ", in _bootstrap") ||
            strstr(before->text, "above exception"));
}

static bool is_last_words(const struct signature *signature, const char *line, const char *rest,
                          bool follows_fatal_traceback)
{
    if (signature->kind != OUTPUT_MEMORY && signature->kind != OUTPUT_MEMORY_MAYBE &&
        signature->kind != OUTPUT_THREAD && signature->kind != OUTPUT_MAPPING)
        return false;
    char found[8];
    if (pattern_capture("^[A-Za-z_.]*(Memory|OS|Import|Runtime)Error", line, found, sizeof found) ||
        text_starts_with(line, "[Errno") || strstr(line, "for an array with shape"))
        return follows_fatal_traceback;
    /* R prints the same line for an error that try() has caught. */
    if (strcmp(signature->source, "R") == 0 && signature->kind == OUTPUT_MEMORY)
        return strstr(rest, "Execution halted");
    /* Such words are often data, unless they are all that a program has to say. */
    return signature->kind != OUTPUT_MEMORY_MAYBE ||
           pattern_capture("(^|: )([Oo]ut of|[Nn]ot enough) [Mm]emory[.!]?$", line, found,
                           sizeof found);
}

/* Does more output follow? A stack trace or R's "Execution halted" does not count. */
static bool has_later_line(const char *rest)
{
    for (struct line line; (rest = line_take_first(rest, &line));)
        if (!strchr(" \t#", line.text[0]) && !text_starts_with(line.text, "Calls: ") &&
            !text_starts_with(line.text, "Execution halted"))
            return true;
    return false;
}

bool fatal_refusal_find(const char *text, const struct signature *site_signatures,
                        struct job_output *output)
{
    __attribute__((cleanup(matcher_free))) struct matcher sites = {0};
    struct line line;
    struct line before = {""};
    bool is_in_traceback = false;
    bool is_in_warnings = false;
    matcher_add(&sites, site_signatures);
    for (const char *rest = text; (rest = line_take_first(rest, &line)); before = line) {
        struct line next = {""};
        bool follows_fatal_traceback = is_in_traceback;
        /* R lists its warnings under a heading, with numbers that read as task labels. */
        is_in_warnings =
            strstr(before.text, "Warning message") ||
            (is_in_warnings &&
             (line.text[0] == ' ' || (line.rank[0] && strcmp(line.rank, before.rank) != 0)));
        is_in_traceback &= line.text[0] == ' ';
        if (strstr(line.text, "Traceback (most recent call last):"))
            is_in_traceback = line_take_first(rest, &next) && ends_process(&before, &next);
        if (line.text[0] == ' ' && follows_fatal_traceback)
            continue;
        const struct signature *signature = has_any(line.text, subjects, strcasestr)
                                                ? cause_classify(&sites, &line, text)
                                                : matcher_find(&sites, line.text, text);
        if (!signature || !is_last_words(signature, line.text, rest, follows_fatal_traceback))
            continue;
        line_take_first(rest, &next);
        if (is_in_warnings || has_any(line.text, asides, strcasestr) ||
            has_any(line.text, recoveries, strcasestr) ||
            has_any(next.text, recoveries, strcasestr))
            continue;
        output->kind = signature->kind;
        output->is_fatal = 1;
        output->lines_after = has_later_line(rest);
        output->asked_kb = signature->kind == OUTPUT_MEMORY ? size_named_kb(line.text) : UNSET;
        TEXT_COPY(output->source, signature->source);
        TEXT_COPY(output->advice, signature->advice);
        TEXT_COPY(output->line, text_trim(line.text));
    }
    return output->is_fatal == 1;
}
