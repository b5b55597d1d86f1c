#include "rules/verdict/signatures.h"

#include "common/text.h"

#include <regex.h>
#include <string.h>

#define LINES_SCANNED 300
#define LINE_BYTES_MATCHED 600
#define SIGNATURES_MAX 256

struct matcher {
    size_t count;
    const struct signature *signatures[SIGNATURES_MAX];
    regex_t compiled[SIGNATURES_MAX];
};

static void matcher_add(struct matcher *matcher, const struct signature *table)
{
    for (; table->pattern && matcher->count < SIGNATURES_MAX; table++)
        if (regcomp(&matcher->compiled[matcher->count], table->pattern, REG_EXTENDED | REG_NOSUB) ==
            0)
            matcher->signatures[matcher->count++] = table;
}

static void matcher_free(struct matcher *matcher)
{
    for (size_t i = 0; i < matcher->count; i++)
        regfree(&matcher->compiled[i]);
}

static const struct signature *match(const struct matcher *matcher, const char *line,
                                     const char *earlier)
{
    for (size_t i = 0; i < matcher->count; i++) {
        const struct signature *signature = matcher->signatures[i];
        if (regexec(&matcher->compiled[i], line, 0, NULL, 0) == 0 &&
            (!signature->context || strstr(line, signature->context) ||
             strstr(earlier, signature->context)))
            return signature;
    }
    return NULL;
}

/* "cannot allocate vector of size 7.5 Gb", "allocation of 8589934592 bytes failed", "763. MiB". */
static int64_t size_named_kb(const char *line)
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

/* Cuts the last line off the text, without trailing space or the rank that srun --label adds. */
static void take_last_line(char *text, size_t *length, char line[LINE_BYTES_MATCHED])
{
    size_t start = *length;
    while (start > 0 && text[start - 1] != '\n' && text[start - 1] != '\r')
        start--;
    const char *rest = text + start + strspn(text + start, " ");
    size_t digits = strspn(rest, "0123456789");
    bool has_label = digits > 0 && text_starts_with(rest + digits, ": ");
    text_copy(line, LINE_BYTES_MATCHED, has_label ? rest + digits + 2 : text + start);
    if (!*text_trim(line))
        line[0] = '\0';
    *length = start > 0 ? start - 1 : 0;
    text[*length] = '\0';
}

bool signatures_scan(char *text, const struct signature *site_signatures, bool has_several_nodes,
                     struct job_output *output)
{
    /* Kept, as they take far longer to compile than to match. */
    static struct matcher known;
    if (known.count == 0)
        matcher_add(&known, known_signatures);
    __attribute__((cleanup(matcher_free))) struct matcher sites = {0};
    matcher_add(&sites, site_signatures);
    size_t length = strlen(text);
    int64_t lines_after = 0;
    bool has_found = false;
    for (int scanned = 0; length > 0 && scanned < LINES_SCANNED; scanned++) {
        char line[LINE_BYTES_MATCHED];
        take_last_line(text, &length, line);
        if (!line[0])
            continue;
        const struct signature *signature = match(&sites, line, text);
        if (!signature)
            signature = match(&known, line, text);
        lines_after += !signature && !has_found;
        if (!signature || signature->kind == OUTPUT_IGNORE)
            continue;
        if (has_found && signature->kind != OUTPUT_MEMORY && signature->kind != OUTPUT_SLURM_MEMORY)
            continue;
        output->kind = signature->kind;
        TEXT_COPY(output->source, signature->source);
        TEXT_COPY(output->advice, signature->advice);
        TEXT_COPY(output->line, text_trim(line));
        output->lines_after = lines_after;
        output->asked_kb = signature->kind == OUTPUT_MEMORY ? size_named_kb(line) : UNSET;
        has_found = true;
        /* A rank loses its connection when its peer on another node has died of something else. */
        if (signature->kind != OUTPUT_NETWORK || !has_several_nodes)
            break;
    }
    return has_found;
}
