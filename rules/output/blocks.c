#include "rules/output/blocks.h"

#include "common/text.h"
#include "common/units.h"

#include <string.h>

#define LINES_READ 1000
#define BLOCK_LINES 30
#define FOOTER_LINES 8
/* A program is at work while it prints lines of a shape that it has printed so many times. */
#define WORK_REPEATS 3
#define VAGUE_WORDS 6

enum output_kind line_kind(const struct scored_line *line)
{
    return line->signature ? line->signature->kind : OUTPUT_IGNORE;
}

bool opens_traceback(const char *line)
{
    return strstr(line, "Traceback (most recent call last)");
}

static size_t indent_of(const struct scored_line *line)
{
    return strspn(line->line.text, " \t");
}

static bool is_border(const struct scored_line *line)
{
    const char *text = line->line.text + indent_of(line);
    return strlen(text) >= 10 && !text[strspn(text, "-=*%#_!+~ ")];
}

/* As in "ValueError: ..." or "java.io.IOException". A log's plain "Error:" is none. */
static bool names_exception(const char *text)
{
    for (const char *at = text; (at = strchr(at, 'E')); at++)
        if (at > text && g_ascii_isalpha(at[-1]) &&
            (text_starts_with(at, "Error") || text_starts_with(at, "Exception")))
            return true;
    return false;
}

/* "ERROR: the job failed" only sums up. */
static bool is_vague(const struct scored_line *line)
{
    const char *text = line->line.text;
    size_t count = 0;
    for (const char *at = text; *at; at++)
        count += g_ascii_isalpha(*at) && (at == text || at[-1] == ' ');
    return !(line->words & WORDS_FAULT) && count <= VAGUE_WORDS &&
           (count <= 1 || strcasestr(text, "fail") || strcasestr(text, "abort") ||
            strcasestr(text, "terminat") || strcasestr(text, "exit") || strstr(text, "errors"));
}

static int score_by_signature(const struct scored_line *line)
{
    static const int scores[OUTPUT_KIND_COUNT] = {
        [OUTPUT_SLURM_MEMORY] = SCORE_DECISIVE + 1,
        [OUTPUT_GPU_FAULT] = SCORE_DECISIVE,
        /* R's mclapply() only warns, and the error comes when its results are used. */
        [OUTPUT_WORKER_FAILED] = SCORE_KNOWN + 10,
        [OUTPUT_COLLECTIVE_TIMEOUT] = SCORE_KNOWN - 2,
        [OUTPUT_MEMORY_MAYBE] = SCORE_ERROR + 1,
        [OUTPUT_CRASH] = SCORE_FAULT + 9,
        [OUTPUT_AFTERMATH] = SCORE_FAULT + 6,
        [OUTPUT_LAUNCHER] = SCORE_NOTICE,
    };
    enum output_kind kind = line_kind(line);
    bool is_thrown = names_exception(line->line.text);
    /* A program that dies closes its connections, and its libraries and its peers then say so. */
    if (kind_is_lost_peer(kind))
        return is_thrown && !line->line.rank[0] ? SCORE_THROWN - 5 : SCORE_LOST_PEER;
    if (kind != OUTPUT_ERROR || line->signature->source[0])
        return scores[kind] ? scores[kind] : SCORE_KNOWN;
    return is_thrown ? SCORE_THROWN : is_vague(line) ? SCORE_VAGUE : SCORE_ERROR;
}

static int score_of(const struct scored_line *line)
{
    enum output_kind kind = line_kind(line);
    bool is_aside = line->words & (WORDS_ASIDE | WORDS_RESCUE);
    if (line->is_noise || line->is_usual || kind == OUTPUT_NORMAL || kind == OUTPUT_CHAIN)
        return 0;
    if (line->signature)
        return score_by_signature(line) -
               (is_aside && !names_exception(line->line.text) ? SCORE_SETBACK : 0);
    if (!(line->words & (WORDS_FAULT | WORDS_ERROR)))
        return 0;
    if (is_aside)
        return SCORE_ASIDE;
    return line->words & WORDS_FAULT ? SCORE_FAULT + (line->words & WORDS_ERROR ? 5 : 0)
                                     : SCORE_FAILURE;
}

static const char *last_lines_of(const char *text, int count)
{
    const char *at = text + strlen(text);
    for (; at > text && count > 0; at--)
        count -= (at[-1] == '\n' || at[-1] == '\r') && *at && !strchr("\r\n", *at);
    return at;
}

static bool is_among(int64_t shape, const int64_t *usual)
{
    for (size_t i = 0; usual && i < OUTPUT_USUAL_SHAPES; i++)
        if (usual[i] == shape)
            return true;
    return false;
}

static void score_line(struct scored_line *line, struct matcher *matcher, const char *text,
                       bool is_in_traceback)
{
    const char *words = line->line.text;
    /* A traceback quotes the program's source, which may have any words. */
    bool is_frame = opens_traceback(words) || (is_in_traceback && indent_of(line) > 0);
    line->is_work = line->repeats >= WORK_REPEATS - 1 && !is_frame;
    line->signature = is_frame || line->is_work ? NULL : matcher_find(matcher, words, text);
    line->words = is_frame ? 0 : line_words(words);
    line->is_noise = is_frame || is_border(line) || (line->signature && !line_kind(line));
    line->is_usual &= !is_in_traceback;
    line->score = MIN(score_of(line), line->is_work ? SCORE_REPEATED : INT_MAX);
    /* What ends a traceback is an exception, whatever its name. */
    if (is_in_traceback && !is_frame && !line->signature)
        line->score = SCORE_THROWN;
}

static GArray *read_lines(const char *text, struct matcher *matcher, const int64_t *usual)
{
    GArray *lines = g_array_sized_new(FALSE, FALSE, sizeof(struct scored_line), 1);
    g_autoptr(GHashTable) latest_of_shape = g_hash_table_new(NULL, NULL);
    struct scored_line line;
    bool is_in_traceback = false;
    for (const char *rest = last_lines_of(text, LINES_READ);
         (rest = line_take_first(rest, &line.line));) {
        line.shape = line_shape(line.line.text);
        /* NOLINTBEGIN(performance-no-int-to-ptr): GLib's way to keep a number */
        guint latest =
            GPOINTER_TO_UINT(g_hash_table_lookup(latest_of_shape, GUINT_TO_POINTER(line.shape)));
        const struct scored_line *twin =
            latest ? &g_array_index(lines, struct scored_line, latest - 1) : NULL;
        line.repeats = twin ? twin->repeats + 1 : 0;
        line.first_of_shape = twin ? twin->first_of_shape : lines->len;
        line.is_usual = is_among(line.shape, usual);
        score_line(&line, matcher, text, is_in_traceback);
        is_in_traceback =
            opens_traceback(line.line.text) || (is_in_traceback && indent_of(&line) > 0);
        g_array_append_val(lines, line);
        if (!line.is_noise && (!line.signature || line_kind(&line) == OUTPUT_NORMAL))
            g_hash_table_insert(latest_of_shape, GUINT_TO_POINTER(line.shape),
                                GUINT_TO_POINTER(lines->len));
        /* NOLINTEND(performance-no-int-to-ptr) */
    }
    return lines;
}

static bool ends_with_colon(const struct scored_line *line)
{
    return g_str_has_suffix(line->line.text, ":");
}

/* Does the line go on with the message that the heading begins? */
static bool is_detail(const struct scored_line *heading, const struct scored_line *line)
{
    bool is_bare =
        line == heading + 1 && line_kind(heading) == OUTPUT_ERROR && heading->score < SCORE_FAULT;
    return is_bare || ends_with_colon(line - 1) || indent_of(line) > indent_of(heading);
}

static struct scored_line *end_of_message(struct scored_line *heading,
                                          const struct scored_line *end)
{
    bool is_warning = heading->words & WORDS_ASIDE && heading->score <= SCORE_ASIDE;
    struct scored_line *line = heading + 1;
    for (int count = 0; line < end && count < BLOCK_LINES; count += !line->is_noise, line++) {
        bool is_part = is_detail(heading, line);
        bool is_own_block = opens_traceback(line->line.text) || is_border(line) ||
                            (line->is_work && line->score <= SCORE_ASIDE);
        if (is_own_block ||
            !(is_part || line->is_noise || (line->score > SCORE_ASIDE && !is_warning)))
            break;
        if (is_warning && !line->signature)
            line->score = MIN(line->score, SCORE_ASIDE);
        /* The detail of an error may say what kind of error it is. */
        if (is_part && heading->score >= SCORE_FAULT && kind_is_lost_peer(line_kind(line)))
            line->score = SCORE_KNOWN + 1;
    }
    return line;
}

/* Returns where the block ends that begins with that line, or the next line if none does. */
static struct scored_line *end_of_block(struct scored_line *first, const struct scored_line *end)
{
    struct scored_line *line = first + 1;
    if (is_border(first)) {
        while (line < end && line < first + BLOCK_LINES && !is_border(line) &&
               !opens_traceback(line->line.text))
            line++;
        if (line == end || !is_border(line))
            return first + 1;
        /* A launcher explains at length what may have gone wrong. */
        for (struct scored_line *prose = first + 1;
             prose < line && line_kind(first + 1) == OUTPUT_LAUNCHER; prose++)
            prose->score = prose->signature ? prose->score : MIN(prose->score, SCORE_ASIDE);
        return line;
    }
    if (!opens_traceback(first->line.text))
        return first->score > 0 || first->words & WORDS_ASIDE ||
                       (ends_with_colon(first) && !first->is_noise)
                   ? end_of_message(first, end)
                   : line;
    while (line < end && line->is_noise)
        line++;
    return line < end ? end_of_message(line, end) : line;
}

struct blocks blocks_split(const char *text, struct matcher *matcher, const int64_t *usual)
{
    GArray *lines = read_lines(text, matcher, usual);
    struct scored_line *first = &g_array_index(lines, struct scored_line, 0);
    struct blocks split = {lines, first, first + lines->len,
                           g_array_new(FALSE, FALSE, sizeof(struct block))};
    while (first < split.end) {
        struct block block = {first, end_of_block(first, split.end), first,
                              opens_traceback(first->line.text)};
        for (struct scored_line *line = first; line < block.end; line++)
            block.headline = line->score > block.headline->score ? line : block.headline;
        if (block.headline->score > 0)
            g_array_append_val(split.blocks, block);
        first = block.end;
    }
    return split;
}

void blocks_free(struct blocks *blocks)
{
    g_array_unref(blocks->lines);
    g_array_unref(blocks->blocks);
}

void blocks_sketch(const char *text, int64_t usual[OUTPUT_USUAL_SHAPES])
{
    const char *footer = last_lines_of(text, FOOTER_LINES);
    int64_t last_shape = UNSET;
    size_t count = 0;
    struct line line;
    while (count < OUTPUT_USUAL_SHAPES && usual[count] != UNSET)
        count++;
    for (text = last_lines_of(text, LINES_READ); (text = line_take_first(text, &line));) {
        int64_t shape = line_shape(line.text);
        if (shape != last_shape && !is_among(shape, usual) &&
            (text > footer || line_words(line.text) & (WORDS_FAULT | WORDS_ERROR)))
            usual[count++ % OUTPUT_USUAL_SHAPES] = shape;
        last_shape = shape;
    }
}
