#include "cli/filters.h"

#include "common/clock.h"
#include "common/reasons.h"
#include "common/text.h"

#include <pwd.h>
#include <string.h>
#include <strings.h>
#include <time.h>

static bool set_user(const char *name, struct query *query, struct error *error)
{
    const struct passwd *entry = getpwnam(name);
    if (entry)
        query->uid = entry->pw_uid;
    return entry || parse_count(name, UINT32_MAX, &query->uid, error) ||
           FAIL(error, "there is no user '%.60s'", name);
}

static bool set_reason(const char *word, struct query *query, struct error *error)
{
    int reason = TEXT_FIND(word, reason_names);
    if (reason >= 0) {
        TEXT_COPY(query->reason, reason_names[reason]);
        return true;
    }
    error_set(error, "there is no reason '%.60s'; there are", word);
    for (reason = 0; reason < REASON_COUNT; reason++)
        TEXT_APPEND(error->text, " %s", reason_names[reason]);
    return false;
}

bool filter_set(enum filter filter, const char *value, struct query *query, struct error *error)
{
    if (!*value)
        return FAIL(error, "an option's value is empty");
    switch (filter) {
    case FILTER_USER:
        return set_user(value, query, error);
    case FILTER_REASON:
        return set_reason(value, query, error);
    case FILTER_SINCE:
        return since_parse(value, wall_ms(), &query->since_ms, error);
    case FILTER_LIMIT:
        return parse_count(value, INT32_MAX, &query->limit, error) ||
               FAIL(error, "--limit: %s", error->text);
    case FILTER_KEY:
        TEXT_COPY(query->key, value);
        return true;
    case FILTER_NAME:
        TEXT_COPY(query->name, value);
        return true;
    case FILTER_ACCOUNT:
        TEXT_COPY(query->account, value);
        return true;
    case FILTER_PARTITION:
        TEXT_COPY(query->partition, value);
        return true;
    default:
        TEXT_COPY(query->node, value);
        return true;
    }
}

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
