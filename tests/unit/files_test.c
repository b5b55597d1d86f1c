#include "common/options/options.h"
#include "rules/files/fate.h"
#include "rules/files/leftovers.h"
#include "tests/unit/unit.h"

#define MADE (FILE_IS_OURS | FILE_MADE)
#define APPENDED (FILE_IS_OURS | FILE_APPENDED)

/* It had 100 bytes before the attempt, unless it was made, and has 200 now. */
static struct touched_file *add(GTree *files, const char *path, unsigned flags)
{
    struct touched_file *file = touched_get(files, path);
    file->flags = flags;
    file->found_bytes = flags & FILE_MADE ? 0 : 100;
    file->bytes = 200;
    file->opened_ms = file->closed_ms = g_tree_nnodes(files);
    return file;
}

static const struct {
    const char *path;
    unsigned flags;
    enum fate fate;
} lone_files[] = {
    {"/w/half.csv", MADE | FILE_HALF_WRITTEN, FATE_MOVE},
    {"/w/finished.csv", MADE, FATE_STAYS},
    {"/w/overwritten", FILE_IS_OURS | FILE_REPLACED | FILE_HALF_WRITTEN, FATE_MOVE},
    {"/w/job.LOCK", MADE, FATE_MOVE},
    {"/w/run.pid", MADE, FATE_MOVE},
    {"/w/common.lock", MADE | FILE_SHARED, FATE_LEFT},
    {"/w/all.tsv", APPENDED, FATE_CUT},
    {"/w/new.tsv", APPENDED | FILE_MADE, FATE_MOVE},
    {"/w/shared.tsv", APPENDED | FILE_MAY_BE_SHARED, FATE_LEFT},
    {"/w/edited", FILE_IS_OURS | FILE_REPLACED | FILE_WAS_READ, FATE_LEFT},
    {"/w/database", FILE_IS_OURS | FILE_UPDATED, FATE_LEFT},
    {"/w/input.gz", FILE_IS_OURS | FILE_REMOVED | FILE_WAS_READ | FILE_IS_MISSING, FATE_LEFT},
    {"/w/scratch", MADE | FILE_REMOVED | FILE_IS_MISSING, FATE_NOTHING},
    {"/w/anybodys", FILE_MADE | FILE_HALF_WRITTEN, FATE_UNSURE},
    {"/w/opened", APPENDED | FILE_IS_UNCHANGED, FATE_NOTHING},
};

TABLE_TEST(a_files_fate_follows_from_what_was_done_to_it, ARRAY_LENGTH(lone_files))
{
    g_autoptr(GTree) files = touched_new();
    const struct touched_file *file = add(files, lone_files[_i].path, lone_files[_i].flags);
    fates_decide(files, false, true);
    ck_assert_int_eq(file->fate, lone_files[_i].fate);
}

TEST(a_folder_goes_only_with_all_that_it_holds)
{
    g_autoptr(GTree) files = touched_new();
    struct touched_file *folders[4];
    const char *const paths[] = {"/w/empty", "/w/half", "/w/done", "/w/used"};
    for (int i = 0; i < 4; i++) {
        folders[i] = add(files, paths[i], MADE | FILE_IS_FOLDER);
        folders[i]->bytes = i > 0;
    }
    add(files, "/w/half/f", MADE | FILE_HALF_WRITTEN);
    add(files, "/w/done/f", MADE);
    fates_decide(files, false, true);
    ck_assert(folders[0]->fate == FATE_REMOVE && folders[1]->fate == FATE_MOVE);
    ck_assert(folders[2]->fate == FATE_UNSURE && folders[3]->fate == FATE_UNSURE);
}

TEST(a_database_and_its_journal_stay_or_go_together)
{
    g_autoptr(GTree) files = touched_new();
    const struct touched_file *old = add(files, "/w/old.db", FILE_IS_OURS | FILE_UPDATED);
    const struct touched_file *old_log = add(files, "/w/old.db-wal", MADE | FILE_HALF_WRITTEN);
    const struct touched_file *new = add(files, "/w/new.db", MADE | FILE_UPDATED);
    const struct touched_file *new_log = add(files, "/w/new.db-journal", MADE);
    fates_decide(files, false, true);
    ck_assert(old->fate == FATE_LEFT && old_log->fate == FATE_NOTHING);
    ck_assert(new->fate == FATE_MOVE && new_log->fate == FATE_MOVE);
}

TEST(a_stage_that_finished_after_an_undone_append_is_done_again)
{
    g_autoptr(GTree) files = touched_new();
    const struct touched_file *first = add(files, "/w/first", MADE);
    add(files, "/w/all.tsv", APPENDED | FILE_HALF_WRITTEN);
    fates_decide(files, false, true);
    ck_assert_int_eq(first->fate, FATE_STAYS);
    const struct touched_file *later = add(files, "/w/later", MADE);
    fates_decide(files, false, true);
    ck_assert(first->fate == FATE_MOVE && later->fate == FATE_MOVE);
}

static GTree *random_files(void)
{
    static const char *const paths[] = {"/w/a",     "/w/a-wal", "/w/a.lock",
                                        "/w/a.log", "/w/a.tmp", "/w/d/a",
                                        "/w/d/b",   "/w/d",     "/w/\xff\n\\ x"};
    GTree *files = touched_new();
    for (int64_t count = random_between(1, 6); count > 0; count--) {
        const char *path = RANDOM_OF(paths);
        unsigned flags =
            (random_between(0, 3) ? FILE_IS_OURS : 0) | (random_between(0, 1) ? FILE_MADE : 0);
        for (int64_t more = random_between(0, 3); more > 0; more--)
            flags |= 1U << random_between(0, 20);
        flags = strcmp(path, "/w/d") ? flags & ~FILE_IS_FOLDER : flags | FILE_IS_FOLDER;
        add(files, path, flags)->bytes = random_between(0, 1) ? random_between(0, 2) : 200;
    }
    fates_decide(files, random_between(0, 1), random_between(0, 1));
    return files;
}

TEST(no_step_touches_what_may_be_anothers_or_was_there_before)
{
    for (int i = 0; i < 10 * PROPERTY_RUNS; i++) {
        g_autoptr(GTree) files = random_files();
        g_autoptr(GPtrArray) ordered = touched_in_order(files);
        for (guint j = 0; j < ordered->len; j++) {
            const struct touched_file *file = ordered->pdata[j];
            if (file->fate < FATE_MOVE || g_str_has_suffix(file->path, "-wal"))
                continue;
            if (file_has(file, FILE_IS_FOLDER)) {
                ck_assert(file_has(file, FILE_MADE) && !file_has(file, FILE_MAY_BE_SHARED));
                continue;
            }
            ck_assert(file_has(file, FILE_IS_OURS));
            ck_assert(!file_has(file, FILE_SHARED | FILE_IS_UNCHANGED | FILE_IS_MISSING));
            ck_assert(file->fate == FATE_CUT ? file->bytes > file->found_bytes &&
                                                   !file_has(file, FILE_UPDATED | FILE_REPLACED)
                                             : file_has(file, FILE_MADE | FILE_REPLACED));
        }
    }
}

TEST(the_steps_come_back_whole_from_the_journal)
{
    for (int i = 0; i < PROPERTY_RUNS; i++) {
        g_autoptr(GTree) files = random_files();
        json_auto_t *steps = touched_to_json(files);
        g_autoptr(GTree) read = touched_from_json(steps);
        g_autoptr(GPtrArray) ordered = touched_in_order(files);
        for (guint j = 0; j < ordered->len; j++) {
            const struct touched_file *file = ordered->pdata[j];
            const struct touched_file *copy = touched_get(read, file->path);
            ck_assert_int_eq(copy->fate, file->fate);
            ck_assert(file->fate == FATE_NOTHING ||
                      (copy->bytes == file->bytes && copy->found_bytes == file->found_bytes));
        }
    }
}

static struct leftovers left_by(GTree *files)
{
    struct leftovers leftovers = {0};
    struct report earlier = report_with("");
    fates_decide(files, false, true);
    leftovers_record(files, &earlier.files);
    leftovers_add(&leftovers, &earlier, REASON_NETWORK);
    return leftovers;
}

static const char *const complaints[][2] = {
    {"gzip: a.gz already exists; not overwritten", "/w/a.gz"},
    {"cat: half: No such file or directory", "/w/half"},
    {"mkdir: cannot create directory 'other': File exists", ""},
    {"gzip: data.gz already exists", ""},
    {"cat: a.gz: No such file or directory", ""},
};

TABLE_TEST(only_a_complaint_of_a_leftover_counts, ARRAY_LENGTH(complaints))
{
    g_autoptr(GTree) files = touched_new();
    add(files, "/w/a.gz", MADE);
    add(files, "/w/half", MADE | FILE_HALF_WRITTEN);
    struct leftovers leftovers = left_by(files);
    struct report retry = report_with("");
    leftovers_find_complaint(&leftovers, complaints[_i][0], true, &retry.files);
    ck_assert_str_eq(retry.files.leftover, complaints[_i][1]);
}

TEST(a_change_that_was_not_undone_is_named_however_many_files_there_are)
{
    g_autoptr(GTree) files = touched_new();
    for (int i = 0; i < 1000; i++) {
        g_autofree char *path = g_strdup_printf("/w/%d", i);
        add(files, path, MADE | FILE_HALF_WRITTEN);
    }
    add(files, "/w/z", FILE_IS_OURS | FILE_UPDATED);
    struct leftovers leftovers = left_by(files);
    struct report retry = report_with("'exit_code':0, 'end_ms':90000");
    leftovers_judge(&leftovers, &retry);
    ck_assert_int_eq(retry.files.sign, SIGN_CHANGED);
    ck_assert_str_eq(retry.files.leftover, "/w/z");
}

TEST(yields_takes_a_bounded_number_of_paths)
{
    struct options options = {0};
    struct error error;
    for (int i = 0; i < YIELDS_MAX; i++) {
        char path[8] = "";
        TEXT_APPEND(path, "f%d", i);
        ck_assert_msg(options_set(&options, OPTION_YIELDS, path, &error), "%s", error.text);
    }
    ck_assert(!options_set(&options, OPTION_YIELDS, "more", &error));
    assert_contains(error.text, "at most 16 paths");
}
