/*
 * sizing FILE...: replays each trace through estimate_next(), and through a baseline. A trace is
 * tab-separated, with a header that names its columns: name, requested_mb, peak_mb and seconds.
 */
#include "common/text.h"
#include "common/units.h"
#include "rules/sizing/estimate.h"

#include <jansson.h>
#include <string.h>

#define COLUMNS_MAX 64
#define BASELINE_RUNS 3
#define BASELINE_FACTOR 1.15

enum column {
    NAME,
    REQUESTED_MB,
    PEAK_MB,
    SECONDS,
    COLUMN_COUNT
};

static const char *const column_names[COLUMN_COUNT] = {"name", "requested_mb", "peak_mb",
                                                       "seconds"};

struct score {
    double waste_mb_s;
    long failures;
};

struct replay {
    json_t *peaks; /* for each name */
    int place[COLUMN_COUNT];
    long tasks;
    struct score ours;
    struct score baseline;
};

static void run_task(struct score *score, double size_mb, const double task[COLUMN_COUNT])
{
    score->failures += size_mb < task[PEAK_MB];
    for (size_mb = size_mb > 0 ? size_mb : 1; size_mb < task[PEAK_MB];) {
        score->waste_mb_s += size_mb * task[SECONDS];
        size_mb *= 2;
    }
    score->waste_mb_s += (size_mb - task[PEAK_MB]) * task[SECONDS];
}

static void replay_task(struct replay *replay, const char *name, const double task[COLUMN_COUNT])
{
    if (!json_object_get(replay->peaks, name))
        json_object_set_new_nocheck(replay->peaks, name, json_array());
    json_t *peaks = json_object_get(replay->peaks, name);
    size_t count = json_array_size(peaks);
    AUTO_FREE double *amounts = calloc(count + 1, sizeof *amounts);
    double largest = 0;
    for (size_t i = 0; i < count; i++) {
        amounts[i] = json_real_value(json_array_get(peaks, i));
        largest = amounts[i] > largest ? amounts[i] : largest;
    }
    /* Slurm takes whole MiB. */
    run_task(&replay->ours,
             count ? (double)((int64_t)estimate_next(amounts, count) + 1) : task[REQUESTED_MB],
             task);
    run_task(&replay->baseline,
             count >= BASELINE_RUNS ? BASELINE_FACTOR * largest : task[REQUESTED_MB], task);
    json_array_append_new(peaks, json_real(task[PEAK_MB]));
    replay->tasks++;
}

static bool read_line(struct replay *replay, char *line, struct error *error)
{
    const char *cells[COLUMNS_MAX] = {NULL};
    for (size_t i = 0; line && i < COLUMNS_MAX; i++)
        cells[i] = text_trim(strsep(&line, "\t"));
    bool is_header = !replay->peaks;
    double task[COLUMN_COUNT] = {0};
    replay->peaks = is_header ? json_object() : replay->peaks;
    for (enum column column = 0; column < COLUMN_COUNT; column++) {
        if (is_header)
            replay->place[column] = TEXT_FIND(column_names[column], cells);
        const char *cell = replay->place[column] < 0 ? NULL : cells[replay->place[column]];
        char *rest = NULL;
        if (!cell)
            return FAIL(error, "there is no %s; columns are parted by tabs", column_names[column]);
        if (is_header || column == NAME)
            continue;
        task[column] = strtod(cell, &rest);
        if (rest == cell || *rest || !(task[column] >= 0 && task[column] < (double)MAX_SIZE_MB))
            return FAIL(error, "%s: '%.40s' is not an amount", column_names[column], cell);
    }
    if (!is_header)
        replay_task(replay, cells[replay->place[NAME]], task);
    return true;
}

static bool replay_file(const char *path, struct replay *replay, struct error *error)
{
    AUTO_FCLOSE FILE *stream = fopen(path, "re");
    AUTO_FREE char *line = NULL;
    size_t capacity = 0;
    if (!stream)
        return FAIL(error, "%s: %m", path);
    for (int number = 1; getline(&line, &capacity, stream) >= 0; number++) {
        char *text = line + (text_starts_with(line, "\xef\xbb\xbf") ? 3 : 0);
        if (text[strspn(text, " \t\r\n")] && !read_line(replay, text, error))
            return FAIL(error, "%s:%d: %s", path, number, error->text);
    }
    return replay->tasks > 0 || FAIL(error, "%s has no tasks", path);
}

int main(int argc, char **argv)
{
    const double gib_h = 1024.0 * 3600;
    for (int i = 1; i < argc; i++) {
        struct replay replay = {0};
        struct error error;
        bool is_read = replay_file(argv[i], &replay, &error);
        json_decref(replay.peaks);
        if (!is_read) {
            fprintf(stderr, "sizing: %s\n", error.text);
            return 2;
        }
        json_auto_t *result =
            json_pack("{s:s?, s:I, s:f, s:f, s:f}", "file", argv[i], "tasks",
                      (json_int_t)replay.tasks, "waste_gib_h", replay.ours.waste_mb_s / gib_h,
                      "baseline_waste_gib_h", replay.baseline.waste_mb_s / gib_h, "failed_percent",
                      100.0 * (double)replay.ours.failures / (double)replay.tasks);
        json_dumpf(result, stdout, JSON_COMPACT | JSON_REAL_PRECISION(5));
        putchar('\n');
    }
    return 0;
}
