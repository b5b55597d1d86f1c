#include "rules/output/deaths.h"

#include "common/text.h"
#include "rules/output/blocks.h"
#include "rules/output/cause.h"

#include <string.h>

#define SETUP_LINES 300
#define KNOWN_SHAPES 64
/* A runtime may say that it ends before it says why. */
#define LINES_AFTER_DEATH 2

/* Lists end with NULL. These words show, on its line or the next, that a program has recovered. */
static const char *const recoveries[] = {"caught",    "retrying", "falling back",
                                         "fall back", "fallback", "recover",
                                         "smaller",   "instead",  NULL};
/* Python prints these before a traceback that does not end the process. */
static const char *const catchers[] = {"ERROR", "WARN", "Exception ignored", "Exception in thread",
                                       NULL};
/* One that a program has caught and printed begins below its first line. */
static const char *const first_frames[] = {", in <module>", "_run_module_as_main",
                                           ", in _bootstrap", NULL};

static bool has_any(const char *text, const char *const *words)
{
    while (*words && !strstr(text, *words))
        words++;
    return *words;
}

static bool has_recovered(const struct line *line)
{
    g_autofree char *lower = g_ascii_strdown(line->text, -1);
    return has_any(lower, recoveries);
}

struct reader {
    const char *rest;
    struct line line, before;
    bool is_caught;       /* the last traceback, and those that are chained to it */
    bool is_in_traceback; /* that ends its process */
    bool is_exception;    /* the line ends such a traceback */
    bool is_frame;
    int64_t known_shapes[KNOWN_SHAPES];
};

static bool read_line(struct reader *reader)
{
    struct line frame;
    reader->before = reader->line;
    if (!(reader->rest = line_take_first(reader->rest, &reader->line)))
        return false;
    reader->is_frame &= reader->line.text[0] == ' ';
    reader->is_exception = reader->is_in_traceback && !reader->is_frame;
    reader->is_in_traceback &= reader->is_frame;
    if (!opens_traceback(reader->line.text))
        return true;
    if (!strstr(reader->before.text, "above exception"))
        reader->is_caught = has_any(reader->before.text, catchers);
    reader->is_frame = true;
    reader->is_in_traceback = !reader->is_caught && line_take_first(reader->rest, &frame) &&
                              has_any(frame.text, first_frames);
    return true;
}

/* Most lines of a long output are of a few shapes, and each needs matching only once. */
static bool is_new_shape(struct reader *reader)
{
    int64_t shape = line_shape(reader->line.text);
    bool is_new = reader->known_shapes[shape % KNOWN_SHAPES] != shape + 1;
    reader->known_shapes[shape % KNOWN_SHAPES] = shape + 1;
    return is_new && !reader->is_frame && !text_starts_with(reader->line.text, "retryd: ");
}

/* A stack trace, or what R and Node print after an error. */
static bool is_trailer(const char *line)
{
    return strchr(" \t#}", line[0]) || text_starts_with(line, "Calls: ") ||
           text_starts_with(line, "Execution halted") || text_starts_with(line, "Node.js v");
}

/* Returns where the report of the first death ends, or NULL. */
static const char *find_first_death(const char *text, struct matcher *matcher)
{
    struct reader reader = {text};
    struct line next;
    bool is_of_pipe = false;
    while (read_line(&reader)) {
        is_of_pipe = line_tells_of_closed_pipe(reader.line.text) ||
                     (is_of_pipe && is_trailer(reader.line.text));
        if (is_of_pipe)
            continue;
        /* A KeyboardInterrupt is of a helper that its script has ended. */
        bool has_died =
            reader.is_exception
                ? !text_starts_with(reader.line.text, "KeyboardInterrupt")
                : is_new_shape(&reader) && matcher_marks(matcher, OUTPUT_FATAL, reader.line.text);
        const char *end = has_died ? line_take_first(reader.rest, &next) : NULL;
        if (!has_died || (end && reader.is_exception &&
                          (strstr(next.text, "above exception") || has_recovered(&next))))
            continue;
        for (int i = 0; i < LINES_AFTER_DEATH && (end = line_take_first(reader.rest, &next)) &&
                        (next.text[0] == ' ' || g_str_has_suffix(reader.line.text, ":"));
             i++)
            read_line(&reader);
        return reader.rest;
    }
    return NULL;
}

bool death_find(char *text, struct matcher *matcher, bool is_at_end, struct job_output *output)
{
    struct job_output found;
    const char *end = find_first_death(text, matcher);
    if (end)
        text[end - text] = '\0';
    else if (!is_at_end || !cause_ends_output(text, matcher))
        return false;
    fields_clear(output_fields, &found);
    cause_find(text, matcher, (struct cause_clues){NULL}, &found);
    const char *const lines[] = {found.line, found.likely_line, found.launcher_line,
                                 found.last_lines[0]};
    for (size_t i = ARRAY_LENGTH(lines); i-- > 0;)
        if (lines[i][0])
            TEXT_COPY(output->crash_line, lines[i]);
    TEXT_COPY(output->crash_source, found.source);
    TEXT_COPY(output->other_line, found.line[0] ? found.likely_line : "");
    memcpy(output->details, found.details, sizeof found.details);
    return true;
}

static bool has_later_line(const char *rest)
{
    for (struct line line; (rest = line_take_first(rest, &line));)
        if (!is_trailer(line.text))
            return true;
    return false;
}

bool death_ends_log(char *text, struct matcher *matcher, struct job_output *output)
{
    const char *start = text;
    const char *end = text;
    for (const char *next; (next = find_first_death(end, matcher)); end = next)
        start = end;
    return !has_later_line(end) && end != text &&
           death_find(text + (start - text), matcher, false, output);
}

void death_find_in_setup(const char *text, struct matcher *matcher, struct job_output *output)
{
    struct reader reader = {text};
    for (int i = 0; i < SETUP_LINES && read_line(&reader); i++) {
        const char *line = reader.line.text;
        if (strstr(line, "going to /tmp instead"))
            pattern_capture("chdir to .(.*): going to", line, output->missing_folder,
                            sizeof output->missing_folder);
        if (matcher && !output->setup_line[0] && is_new_shape(&reader) &&
            matcher_marks(matcher, OUTPUT_SETUP, line))
            line_shorten(output->setup_line, sizeof output->setup_line, line);
    }
}

/* Most lines are ruled out by these few kinds, at less cost than by all. */
static const struct signature *find_refusal(struct matcher *matcher, const char *line,
                                            const char *text)
{
    static const enum output_kind kinds[] = {OUTPUT_MEMORY, OUTPUT_MEMORY_MAYBE, OUTPUT_THREAD,
                                             OUTPUT_MAPPING};
    for (size_t i = 0; i < ARRAY_LENGTH(kinds); i++) {
        const struct signature *signature =
            matcher_marks(matcher, kinds[i], line) ? matcher_find(matcher, line, text) : NULL;
        if (signature && signature->kind == kinds[i])
            return signature;
    }
    return NULL;
}

static bool is_last_words(const struct signature *signature, const struct reader *reader)
{
    const char *line = reader->line.text;
    char found[8];
    if (pattern_capture("^[A-Za-z_.]*(Memory|OS|Import|Runtime)Error", line, found, sizeof found) ||
        text_starts_with(line, "[Errno") || strstr(line, "for an array with shape"))
        return reader->is_exception;
    /* R prints the same line for an error that try() has caught. */
    if (strcmp(signature->source, "R") == 0 && signature->kind == OUTPUT_MEMORY)
        return strstr(reader->rest, "Execution halted");
    /* Such words are often data, unless they are all that a program has to say. */
    return signature->kind != OUTPUT_MEMORY_MAYBE ||
           pattern_capture("(^|: )([Oo]ut of|[Nn]ot enough) [Mm]emory[.!]?$", line, found,
                           sizeof found);
}

bool death_find_refusal(const char *text, struct matcher *matcher, struct job_output *output)
{
    struct reader reader = {text};
    const struct line *line = &reader.line;
    bool is_in_warnings = false;
    while (read_line(&reader)) {
        /* R lists its warnings under a heading, with numbers that read as task labels. */
        is_in_warnings =
            strstr(reader.before.text, "Warning message") ||
            (is_in_warnings && (line->text[0] == ' ' ||
                                (line->rank[0] && strcmp(line->rank, reader.before.rank) != 0)));
        const struct signature *signature =
            is_new_shape(&reader) ? find_refusal(matcher, line->text, text) : NULL;
        if (signature)
            memset(reader.known_shapes, 0, sizeof reader.known_shapes);
        if (!signature || !is_last_words(signature, &reader))
            continue;
        struct line next = {""};
        line_take_first(reader.rest, &next);
        if (is_in_warnings || strcasestr(line->text, "warn") ||
            line_words(line->text) & WORDS_RESCUE || has_recovered(line) || has_recovered(&next))
            continue;
        output->kind = signature->kind;
        output->is_fatal = 1;
        output->lines_after = has_later_line(reader.rest);
        output->asked_kb = signature->kind == OUTPUT_MEMORY ? size_named_kb(line->text) : UNSET;
        TEXT_COPY(output->source, signature->source);
        TEXT_COPY(output->advice, signature->advice);
        line_shorten(output->line, sizeof output->line, line->text);
    }
    return output->is_fatal == 1;
}
