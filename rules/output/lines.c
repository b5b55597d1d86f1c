#include "rules/output/lines.h"

#include "common/text.h"
#include "common/units.h"

#include <ctype.h>
#include <glib.h>
#include <string.h>

#define DIGITS "0123456789"
#define LINE_ENDS "\r\n\b"
#define CUT " ... "

/* What stands before and after the number in each launcher's label. */
static const struct {
    const char *before, *after, *noun;
} labels[] = {
    {"", ": ", "task"},            /* srun --label */
    {"[default", "]:", "rank"},    /* torchrun --tee */
    {"[rank", "]:", "rank"},       /* PyTorch itself */
    {"[1,", "]<stderr>:", "rank"}, /* mpirun --tag-output */
    {"[1,", "]<stdout>:", "rank"},
};

static void remove_colours(char *text)
{
    char *kept = text;
    while (*text) {
        if (text[0] == '\033' && text[1] == '[') {
            text += 2 + strspn(text + 2, DIGITS ";?");
            text += *text != '\0';
        } else {
            *kept++ = *text++;
        }
    }
    *kept = '\0';
}

static const char *skip_labels(const char *text, struct line *line)
{
    for (size_t i = 0; i < ARRAY_LENGTH(labels); i++) {
        const char *start = text + (labels[i].before[0] ? 0 : strspn(text, " "));
        if (!text_starts_with(start, labels[i].before))
            continue;
        const char *number = start + strlen(labels[i].before);
        size_t digits = strspn(number, DIGITS);
        if (digits == 0 || digits > 7 || !text_starts_with(number + digits, labels[i].after))
            continue;
        line->rank[0] = '\0';
        TEXT_APPEND(line->rank, "%s %.*s", labels[i].noun, (int)digits, number);
        text = number + digits + strlen(labels[i].after);
        text += labels[i].before[0] && *text == ' ';
    }
    return text;
}

/* A progress bar ends no line, so the next message begins on the same one. */
static const char *skip_progress_bar(const char *text)
{
    static const char *const bars[] = {"%|", "it/s]", "s/it]", "[==", "=>.", "ETA", "...."};
    static const char *const openings[] = {"Traceback (most",  "slurmstepd", "srun: ", "[rank",
                                           "terminate called", "ERROR",      "Error"};
    const char *bar = NULL;
    for (size_t i = 0; i < ARRAY_LENGTH(bars) && !bar; i++)
        bar = strstr(text, bars[i]);
    const char *end = bar && *bar == '%' ? strchr(bar, ']') : NULL;
    if (end && end[1] && end[1] != ' ')
        return end + 1;
    for (size_t i = 0; i < ARRAY_LENGTH(openings) && bar; i++) {
        const char *opening = strstr(bar, openings[i]);
        if (opening && !isalpha((unsigned char)opening[-1]) && opening[-1] != ' ')
            return opening;
    }
    return text;
}

static const char *from_whole_character(const char *text)
{
    while ((*text & 0xc0) == 0x80)
        text++;
    return text;
}

static bool set_line(const char *start, size_t length, struct line *line)
{
    char raw[LINE_BYTES_MATCHED];
    size_t half = sizeof raw / 2;
    text_copy(raw, length < sizeof raw ? length + 1 : half, start);
    if (length >= sizeof raw)
        TEXT_APPEND(raw, CUT "%.*s", (int)(half - sizeof CUT), start + length - half + sizeof CUT);
    remove_colours(raw);
    line->rank[0] = '\0';
    TEXT_COPY(line->text, skip_labels(skip_progress_bar(raw), line));
    for (size_t end = strlen(line->text); end > 0 && isspace((unsigned char)line->text[end - 1]);)
        line->text[--end] = '\0';
    return line->text[0];
}

const char *line_take_first(const char *text, struct line *line)
{
    while (*text) {
        size_t length = strcspn(text, LINE_ENDS);
        bool has_text = length > 0 && set_line(text, length, line);
        text += length + (text[length] != '\0');
        if (has_text)
            return text;
    }
    return NULL;
}

int64_t line_shape(const char *line)
{
    uint64_t hash = HASH_START;
    for (size_t length; *(line += strspn(line, " \t")); line += length) {
        length = strcspn(line, " \t");
        size_t plain = strcspn(line, " \t/" DIGITS);
        hash = plain < length ? hash_bytes(hash, line[plain] == '/' ? "/" : "0", 1)
                              : hash_bytes(hash, line, length);
    }
    return (int64_t)(hash >> 40);
}

static const struct {
    enum words meaning;
    const char *stems; /* in lower case, and parted by "|" */
} vocabulary[] = {
    {WORDS_FAULT, "fail to|failed to|cannot|can't|can not|could not|couldn't|unable "
                  "to|invalid|unexpected|missing|"
                  "not found|no such|denied|corrupt|truncated|illegal|unknown|unrecogni|undefined|"
                  "must |should |does not|do not|doesn't|did not|is not|are not|not a |not in |"
                  "not enough|insufficient|exceed|too many|too few|too large|too long|too small|"
                  "refus|bad |wrong|incorrect|expected|mismatch|inconsistent|unsupported|"
                  "timed out|out of range|out of bound|out of mem|ran out|is required|is empty|is "
                  "locked|already |connection"},
    {WORDS_ERROR, "error|exception|fatal|fail|abort|died|stop|killed|terminat|halted|crash|"
                  "segmentation|usage:"},
    {WORDS_ASIDE, "warn|deprecat|note:|notice|info:|info]| info |debug:|debug]| debug "},
    {WORDS_RESCUE, "retrying|will retry|trying again|fall back|falling back|fallback|ignor|"
                   "continuing|going on|skipping|recover|caught error|caught:"},
};

static const char *find_stem(const char *lower_line, const char *stems)
{
    size_t line_length = strlen(lower_line);
    for (size_t length; *stems; stems += length + (stems[length] == '|')) {
        length = strcspn(stems, "|");
        const char *found = memmem(lower_line, line_length, stems, length);
        if (found)
            return found;
    }
    return NULL;
}

unsigned line_words(const char *line)
{
    g_autofree char *lower = g_ascii_strdown(line, -1);
    unsigned words = 0;
    for (size_t i = 0; i < ARRAY_LENGTH(vocabulary); i++)
        words |= find_stem(lower, vocabulary[i].stems) ? vocabulary[i].meaning : 0;
    return words;
}

bool line_tells_of_closed_pipe(const char *line)
{
    return strstr(line, "BrokenPipeError") || strstr(line, "ignoring SIGPIPE") ||
           strstr(line, "EPIPE");
}

void line_shorten(char *to, size_t size, const char *line)
{
    line += strspn(line, " \t");
    size_t length = strlen(line);
    size_t part = size / 3 - sizeof CUT;
    text_copy(to, length < size ? size : part, line);
    if (length < size)
        return;
    /* A long error begins with what was being done, and ends with why that failed. */
    g_autofree char *lower = g_ascii_strdown(line, -1);
    const char *fault = find_stem(lower + part * 3 / 4, vocabulary[0].stems);
    size_t middle =
        MIN(MAX(fault ? (size_t)(fault - lower) - part / 2 : 0, strlen(to)), length - 2 * part);
    middle =
        middle > strlen(to) && middle + part / 4 > length - 2 * part ? length - 2 * part : middle;
    const char *rest = from_whole_character(line + middle);
    text_append(to, size, "%s%.*s%s%s", middle > strlen(to) ? CUT : "",
                (int)(line + middle + part - rest), rest, middle < length - 2 * part ? CUT : "",
                line + length - part);
}
