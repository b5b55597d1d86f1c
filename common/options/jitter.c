#include "common/options/jitter.h"

#include "common/text.h"

#include <string.h>
#include <strings.h>

static bool parse_window(char *text, struct jitter_option *jitter, struct error *error)
{
    /* The dash always parts MIN from MAX, so Slurm's D-H form has no place here. */
    char *dash = *text ? strchr(text + 1, '-') : NULL;
    if (dash) {
        *dash = '\0';
        if (!parse_duration_ms(text, SECOND_MS, &jitter->min_ms, error))
            return false;
    }
    const char *max = dash ? dash + 1 : text;
    if (dash && strchr(max, '-'))
        return FAIL(error, "a window has one dash, between MIN and MAX");
    if (!parse_duration_ms(max, SECOND_MS, &jitter->max_ms, error))
        return false;
    if (jitter->min_ms > jitter->max_ms)
        return FAIL(error, "the window ends (%.60s) before it begins (%.60s)", max, text);
    return true;
}

bool jitter_option_parse(const char *text, struct jitter_option *jitter, struct error *error)
{
    AUTO_FREE char *copy = strdup(text);
    if (!copy)
        return FAIL(error, "%m");
    char *rest = text_trim(copy);
    *jitter = (struct jitter_option){0};
    if (strcasecmp(rest, "off") == 0)
        return true;
    bool has_window = false;
    while (rest) {
        char *word = text_trim(strsep(&rest, ","));
        if (strcasecmp(word, "random") == 0) {
            jitter->random = true;
        } else if (*word && has_window) {
            return FAIL(error, "only 'random' may follow the window, not '%.60s'", word);
        } else if (*word) {
            if (!parse_window(word, jitter, error))
                return false;
            has_window = true;
        }
    }
    return has_window || FAIL(error, "the longest delay is missing");
}

bool jitter_clip(struct jitter_option *jitter, int64_t limit_ms)
{
    if (jitter->max_ms <= limit_ms)
        return false;
    jitter->min_ms = (int64_t)((double)jitter->min_ms / (double)jitter->max_ms * (double)limit_ms);
    jitter->max_ms = limit_ms;
    return true;
}

uint64_t jitter_even_place(uint64_t serial)
{
    /* 2^64 over the golden ratio: each multiple falls in the widest gap that is left. */
    return serial * UINT64_C(0x9e3779b97f4a7c15);
}

int64_t jitter_delay_ms(const struct jitter_option *jitter, uint64_t place)
{
    double fraction = (double)(place >> 11) / (double)(UINT64_C(1) << 53);
    return jitter->min_ms + (int64_t)(fraction * (double)(jitter->max_ms - jitter->min_ms));
}
