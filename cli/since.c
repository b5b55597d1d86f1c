#include "cli/since.h"

#include "common/text.h"

#include <string.h>
#include <strings.h>
#include <time.h>

static const char *const date_formats[] = {
    "%Y-%m-%d", "%Y-%m-%dT%H:%M", "%Y-%m-%dT%H:%M:%S", "%Y-%m-%d %H:%M", "%Y-%m-%d %H:%M:%S",
};

static const char *const days_ago[] = {"today", "yesterday"};

static bool parse_date(const char *text, int64_t *seconds)
{
    for (size_t i = 0; i < ARRAY_LENGTH(date_formats); i++) {
        struct tm date = {.tm_isdst = -1};
        const char *rest = strptime(text, date_formats[i], &date);
        if (!rest || (*rest && strcasecmp(rest, "Z") != 0))
            continue;
        int day = date.tm_mday;
        *seconds = *rest ? timegm(&date) : mktime(&date);
        return date.tm_mday == day && *seconds >= 0;
    }
    return false;
}

bool since_parse(const char *text, int64_t now_ms, int64_t *since_ms, struct error *error)
{
    char copy[64];
    TEXT_COPY(copy, text);
    const char *word = text_trim(copy);
    int64_t seconds;
    int64_t ago_ms;
    if (TEXT_FIND(word, days_ago) >= 0) {
        time_t now = now_ms / SECOND_MS;
        struct tm day;
        localtime_r(&now, &day);
        day = (struct tm){.tm_year = day.tm_year,
                          .tm_mon = day.tm_mon,
                          .tm_mday = day.tm_mday - TEXT_FIND(word, days_ago),
                          .tm_isdst = -1};
        *since_ms = mktime(&day) * SECOND_MS;
    } else if (parse_date(word, &seconds)) {
        *since_ms = seconds * SECOND_MS;
    } else if (parse_duration_ms(word, MINUTE_MS, &ago_ms, error)) {
        *since_ms = max64(0, now_ms - ago_ms);
    } else {
        return FAIL(error, "'%s' is not a time; write 2h, 3d, today or 2026-03-01T14:30", word);
    }
    return true;
}
