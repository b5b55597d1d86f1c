#include "common/options/rate.h"

#include "common/text.h"

#include <ctype.h>
#include <string.h>
#include <strings.h>

#define SHORTEST_INTERVAL_US 100

static bool parse_interval(const char *text, int64_t *interval_us, struct error *error)
{
    double count;
    const char *rest = scan_decimal(text, &count);
    if (!rest || (*rest && *rest != '/'))
        return FAIL(error, "'%.60s' is not a number of starts and a time, such as 10/s", text);
    int64_t period_ms = SECOND_MS;
    if (*rest) {
        char period[64] = "";
        rest += 1 + strspn(rest + 1, " \t");
        TEXT_APPEND(period, "%s%s", isalpha((unsigned char)*rest) ? "1" : "", rest);
        if (!parse_duration_ms(period, SECOND_MS, &period_ms, error))
            return FAIL(error, "'%.60s' is not s, m, h or a duration", rest);
    }
    double period_us = (double)period_ms * 1000;
    if (count * LONGEST_INTERVAL_US < period_us || count * SHORTEST_INTERVAL_US > period_us ||
        count == 0)
        return FAIL(error, "'%.60s' is not from 1/h to 10000/s; 'off' sets no rate", text);
    *interval_us = (int64_t)(period_us / count);
    return true;
}

static bool parse_pool(const char *text, char pool[POOL_NAME_SIZE], struct error *error)
{
    for (const char *letter = text; *letter; letter++)
        if (!isalnum((unsigned char)*letter) && !strchr("_-./", *letter))
            return FAIL(error, "a pool's name has letters, digits and _-./ only, not '%.60s'",
                        text);
    text_copy(pool, POOL_NAME_SIZE, text);
    /* Words ignore case. */
    for (char *letter = pool; *letter; letter++)
        *letter = (char)tolower((unsigned char)*letter);
    return strlen(text) < POOL_NAME_SIZE ||
           FAIL(error, "a pool's name has at most %d characters", POOL_NAME_SIZE - 1);
}

bool rate_option_parse(const char *text, struct rate_option *rate, struct error *error)
{
    AUTO_FREE char *copy = strdup(text);
    if (!copy)
        return FAIL(error, "%m");
    char *pool = text_trim(copy);
    *rate = (struct rate_option){0};
    if (strcasecmp(pool, "off") == 0)
        return true;
    if (!parse_interval(strsep(&pool, ","), &rate->interval_us, error))
        return false;
    pool = pool ? text_trim(pool) : NULL;
    if (pool && isdigit((unsigned char)*pool) && strchr(pool, '/'))
        return FAIL(error, "'%.60s' is no pool (a fraction takes a point: 0.5/s)", pool);
    return !pool || parse_pool(pool, rate->pool, error);
}
