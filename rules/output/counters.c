#include "rules/output/counters.h"

#include "common/text.h"
#include "rules/output/lines.h"

#include <glib.h>
#include <string.h>

#define SHORTEST_STOP_MS (30 * SECOND_MS)
/* Past this, a count that stands still has more likely ended than hung. */
#define NEARLY_DONE 0.9

#define LABEL "(?<label>[a-z]*)[^a-z0-9]{0,4}"
#define PERCENT "(?<![\\w.])(?<done>\\d{1,3}(\\.\\d+)?) ?%"
#define FINISHED "(complete|done|finished|processed)"

/* A bare percentage is mostly a result or a load, so it needs a bar or a word beside it. */
static const char pattern[] =
    "\\b" LABEL "(?<![\\w./-])(?<!\\d:)(?<done>\\d{1,12}) ?(/|(out )?of) ?(?<total>\\d{1,12})"
    "(?![\\w/]|[.:,]\\d)"
    "|(?<label>progress|" FINISHED "|^|[\\[\\]|])\\w{0,2}[ :=]*" PERCENT "|" PERCENT
    "(?=\\|| *\\[[ =#>-]|\\)? " FINISHED ")";

/* A count after one of these is a score or a size. */
static const char *const not_work[] = {"acc*",  "correct", "score",  "*mem*", "ram",
                                       "gpu",   "rank",    "loss",   "disk",  "err*",
                                       "fail*", "retry*",  "attempt"};

static bool counts_work(const char *label)
{
    for (size_t i = 0; i < ARRAY_LENGTH(not_work); i++)
        if (g_pattern_match_simple(not_work[i], label))
            return false;
    return true;
}

/* With no entry free, the one that says least makes room. */
static struct counter *entry_for(struct counters *counters, uint64_t key)
{
    struct counter *least = counters->entries;
    for (struct counter *entry = least; entry < counters->entries + COUNTERS_MAX; entry++) {
        if (entry->key == key)
            return entry;
        if (entry->has_risen != least->has_risen ? least->has_risen
                                                 : entry->changed_ms < least->changed_ms)
            least = entry;
    }
    *least = (struct counter){0};
    return least;
}

static void take_value(struct counter *counter, uint64_t key, double done, const char *line,
                       int64_t now_ms)
{
    if (!counter->key)
        *counter = (struct counter){key, done, done, now_ms, now_ms};
    if (done > counter->done) {
        counter->has_risen = true;
        counter->longest_gap_ms = max64(counter->longest_gap_ms, now_ms - counter->changed_ms);
        counter->changed_ms = now_ms;
    }
    counter->has_fallen |= done < counter->done;
    counter->done = done;
    /* Only a look gives a time, so the rate counts from the last value of the first. */
    if (now_ms == counter->first_ms)
        counter->first_done = done;
    TEXT_COPY(counter->line, line);
}

static double number_in(const GMatchInfo *match, const char *name, double if_absent)
{
    g_autofree char *text = g_match_info_fetch_named(match, name);
    return text && *text ? g_ascii_strtod(text, NULL) : if_absent;
}

static void read_line(struct counters *counters, const char *line, int64_t now_ms)
{
    static GRegex *regex;
    if (!regex)
        regex = g_regex_new(
            pattern, G_REGEX_CASELESS | G_REGEX_RAW | G_REGEX_DUPNAMES | G_REGEX_OPTIMIZE, 0, NULL);
    g_autoptr(GMatchInfo) match = NULL;
    for (g_regex_match(regex, line, 0, &match); g_match_info_matches(match);
         g_match_info_next(match, NULL)) {
        g_autofree char *word = g_match_info_fetch_named(match, "label");
        g_autofree char *label = g_ascii_strdown(word ? word : "", -1);
        double total = number_in(match, "total", 100);
        double done = number_in(match, "done", 0);
        uint64_t key =
            hash_bytes(hash_bytes(HASH_START, label, strlen(label)), &total, sizeof total) | 1;
        if (total > 1 && done <= total && counts_work(label))
            take_value(entry_for(counters, key), key, done / total, line, now_ms);
    }
}

void counters_read(struct counters *counters, const char *text, int64_t now_ms)
{
    while (*text) {
        /* A bar is drawn again after a carriage return, or after backspaces. */
        size_t length = strcspn(text, "\r\n\b");
        char raw[COUNTER_LINE_SIZE];
        struct line line;
        snprintf(raw, sizeof raw, "%.*s", (int)min64((int64_t)length, sizeof raw), text);
        text += length + strspn(text + length, "\r\n\b");
        /* A line that is cut short could lose the name by which a secret in it is known. */
        if (length < sizeof raw && (strpbrk(raw, "/%") || strstr(raw, " of ")) &&
            line_take_first(raw, &line))
            read_line(counters, text_trim(line.text), now_ms);
    }
}

static int64_t needed_s(const struct counter *counter)
{
    double gained = counter->done - counter->first_done;
    if (gained <= 0 || counter->done >= 1)
        return UNSET;
    double left_ms =
        (1 - counter->done) / gained * (double)(counter->changed_ms - counter->first_ms);
    return left_ms < (double)MAX_DURATION_MS
               ? divide_up(counter->changed_ms + (int64_t)left_ms, SECOND_MS)
               : UNSET;
}

struct estimate counters_estimate(const struct counters *counters, int64_t written_ms,
                                  int64_t now_ms)
{
    struct estimate best = {"", UNSET};
    struct estimate stuck = best;
    for (const struct counter *counter = counters->entries;
         counter < counters->entries + COUNTERS_MAX; counter++) {
        if (!counter->has_risen || counter->has_fallen)
            continue;
        bool has_stopped =
            now_ms - counter->changed_ms > max64(SHORTEST_STOP_MS, 3 * counter->longest_gap_ms);
        if (!has_stopped && (!best.line[0] || needed_s(counter) > best.needed_s))
            best = (struct estimate){counter->line, needed_s(counter)};
        if (has_stopped && counter->done < NEARLY_DONE && needed_s(counter) != UNSET &&
            written_ms <= counter->changed_ms + SHORTEST_STOP_MS / 2)
            stuck = (struct estimate){counter->line, UNSET, true};
    }
    return best.line[0] ? best : stuck;
}
