#include "rules/files/leftovers.h"

#include "common/text.h"
#include "common/units.h"

#include <inttypes.h>
#include <stdlib.h>
#include <string.h>

/* A retry that needs less than one part in so many has hardly done the same work. */
#define CHEAP_MEMORY_PARTS 4
#define CHEAP_TIME_PARTS 20
#define AT_ONCE_S 2
#define LAST_LINES 10

/* 0 for none. */
static int expectation_of(const struct touched_file *file, int64_t *bytes)
{
    enum file_kind kind = file_kind_of(file->path);
    bool is_folder = file_has(file, FILE_IS_FOLDER);
    *bytes = max64(0, file->bytes);
    if (file->fate == FATE_LEFT)
        return kind == KIND_LOG ? 0 : EXPECT_NOTHING_OF_CHANGE;
    if (file->fate == FATE_NOTHING || kind == KIND_TEMPORARY)
        return 0;
    if (file->fate >= FATE_MOVE || file_has(file, FILE_IS_MISSING)) {
        if (kind == KIND_LOG || !file_has(file, FILE_APPENDED))
            *bytes = file->fate == FATE_CUT ? file->found_bytes + 1 : 0;
        return is_folder || kind == KIND_LOCK || file_has(file, FILE_EXCLUSIVE) ? 0 : EXPECT_REMADE;
    }
    if (is_folder)
        return EXPECT_NO_NESTED_COPY;
    if (file_has(file, FILE_IS_OURS) || kind == KIND_LOG)
        return EXPECT_NO_COMPLAINT;
    return file_has(file, FILE_HALF_WRITTEN) && !file_has(file, FILE_MAY_BE_SHARED)
               ? EXPECT_RENEWED
               : EXPECT_NO_GROWTH;
}

static void expect(char *list, size_t size, int letter, int64_t bytes, const char *path)
{
    char shown[SHOWN_PATH_SIZE];
    char line[SHOWN_PATH_SIZE + 32] = "";
    TEXT_COPY(shown, path);
    TEXT_APPEND(line, "%c%" PRId64 " %s\n", letter, bytes, text_defang(shown));
    bool can_be_found = strcmp(shown, path) == 0 || letter == EXPECT_NOTHING_OF_CHANGE;
    if (can_be_found && strlen(list) + strlen(line) < size)
        text_append(list, size, "%s", line);
}

void leftovers_record(GTree *files, struct file_changes *changes)
{
    static const char order[] = {EXPECT_NOTHING_OF_CHANGE, EXPECT_REMADE,    EXPECT_RENEWED,
                                 EXPECT_NO_NESTED_COPY,    EXPECT_NO_GROWTH, EXPECT_NO_COMPLAINT};
    g_autoptr(GPtrArray) ordered = touched_in_order(files);
    changes->set_aside = changes->left_changed = (struct path_list){"", UNSET};
    changes->expectations[0] = '\0';
    for (guint i = 0; i < ordered->len; i++) {
        const struct touched_file *file = ordered->pdata[i];
        if (file->fate == FATE_LEFT)
            path_list_add(&changes->left_changed, file->path);
        else if (file->fate >= FATE_MOVE)
            path_list_add(&changes->set_aside, file->path);
    }
    for (size_t rank = 0; rank < sizeof order; rank++) {
        for (guint i = 0; i < ordered->len; i++) {
            const struct touched_file *file = ordered->pdata[i];
            int64_t bytes;
            if (expectation_of(file, &bytes) == order[rank])
                expect(changes->expectations, sizeof changes->expectations, order[rank], bytes,
                       file->path);
        }
    }
}

bool leftovers_next(const char **rest, struct expected_file *expected)
{
    const char *end = strchr(*rest, '\n');
    const char *space = strchr(*rest, ' ');
    if (!end || !space || space > end)
        return false;
    expected->expectation = (enum expectation)(unsigned char)**rest;
    expected->bytes = strtoll(*rest + 1, NULL, 10);
    text_copy(expected->path, (size_t)min64(sizeof expected->path, end - space), space + 1);
    *rest = end + 1;
    return true;
}

static void lower(int64_t *least, int64_t value)
{
    if (value > 0 && (*least == 0 || value < *least))
        *least = value;
}

void leftovers_add(struct leftovers *leftovers, const struct report *earlier, enum reason reason)
{
    const struct file_changes *changes = &earlier->files;
    lower(&leftovers->first_start_ms, earlier->job.start_ms);
    const struct next_attempt *next = &earlier->action.next;
    if (next->resumes == 1 || next->restores == 1 || next->keeps_files == 1)
        return;
    TEXT_APPEND(leftovers->expectations, "%s", changes->expectations);
    leftovers->has_submitted |= changes->has_submitted == 1;
    /* After a node's death, a rerun on what is left is what Slurm does without us. */
    leftovers->was_blind |= changes->blind_spot != BLIND_NOWHERE &&
                            (changes->blind_spot != BLIND_UNWATCHED || reason != REASON_NODE_FAIL);
    /* Its peak may be small, if it was refused all at once. */
    if (reason == REASON_OOM && next->watches != 1)
        lower(&leftovers->need_mb,
              earlier->request.guard_mb > 0 ? earlier->request.guard_mb : earlier->request.mem_mb);
    if (reason == REASON_TIMEOUT && changes->expectations[0])
        lower(&leftovers->elapsed_s, earlier->outcome.elapsed_s);
}

static bool set_sign(struct file_changes *changes, enum leftover_sign sign, const char *path)
{
    changes->sign = sign;
    TEXT_COPY(changes->leftover, path);
    return true;
}

static bool has_word(const char *line, const char *word)
{
    for (const char *at = line; *word && (at = strstr(at, word)); at++)
        if ((at == line || !g_ascii_isalnum(at[-1])) && !g_ascii_isalnum(at[strlen(word)]))
            return true;
    return false;
}

bool leftovers_find_complaint(const struct leftovers *leftovers, const char *text, bool has_failed,
                              struct file_changes *changes)
{
    static const struct {
        const char *words;
        bool is_of_absence;
        bool names_no_file; /* a database names the table */
    } complaints[] = {
        {"File exists"},        {"already exists", false, true},
        {"not empty"},          {"existing file"},
        {"already running"},    {"UNIQUE constraint", false, true},
        {"No such file", true}, {"does not exist", true},
    };
    g_auto(GStrv) lines = g_strsplit(text, "\n", -1);
    for (char **line =
             lines + (has_failed ? max64(0, (int64_t)g_strv_length(lines) - LAST_LINES) : 0);
         *line; line++) {
        for (size_t i = 0; i < ARRAY_LENGTH(complaints); i++) {
            struct expected_file file;
            const char *rest =
                strcasestr(*line, complaints[i].words) ? leftovers->expectations : "";
            while (leftovers_next(&rest, &file)) {
                bool is_changed = file.expectation == EXPECT_NOTHING_OF_CHANGE;
                bool is_absent = is_changed || file.expectation == EXPECT_REMADE;
                if ((has_word(*line, basename(file.path)) &&
                     (is_changed || is_absent == complaints[i].is_of_absence)) ||
                    (is_changed && complaints[i].names_no_file))
                    return set_sign(changes, SIGN_NAMED, file.path);
            }
        }
    }
    return false;
}

void leftovers_judge(const struct leftovers *leftovers, struct report *report)
{
    struct file_changes *changes = &report->files;
    bool has_succeeded = report->outcome.exit_code == 0;
    int64_t elapsed_s = (report->outcome.end_ms - report->job.start_ms) / SECOND_MS;
    struct expected_file file;
    for (const char *rest = leftovers->expectations; leftovers_next(&rest, &file);) {
        bool is_lock = file_kind_of(file.path) == KIND_LOCK;
        if (file.expectation == EXPECT_NOTHING_OF_CHANGE &&
            (has_succeeded || (is_lock && elapsed_s <= AT_ONCE_S))) {
            set_sign(changes, is_lock ? SIGN_LOCK : SIGN_CHANGED, file.path);
            return;
        }
    }
    if (!has_succeeded)
        return;
    bool is_whole_run = report->checkpoint.snapshot.was_restored != 1;
    if (is_whole_run && report->usage.peak_kb > 0 &&
        report->usage.peak_kb / KIB * CHEAP_MEMORY_PARTS < leftovers->need_mb &&
        report->request.node_count <= 1) {
        changes->sign = SIGN_CHEAP;
        changes->earlier_need_mb = leftovers->need_mb;
    } else if (is_whole_run && elapsed_s * CHEAP_TIME_PARTS < leftovers->elapsed_s) {
        changes->sign = SIGN_CHEAP;
        changes->earlier_elapsed_s = leftovers->elapsed_s;
    } else if (leftovers->has_submitted || leftovers->was_blind) {
        changes->sign = leftovers->has_submitted ? SIGN_SUBMITTED : SIGN_BLIND;
    }
}
