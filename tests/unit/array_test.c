#include "cli/job_names.h"
#include "common/options/job_key.h"
#include "rules/array/groups.h"
#include "rules/array/learning.h"
#include "rules/array/spread.h"
#include "rules/array/stampede.h"
#include "rules/verdict/diagnose.h"
#include "tests/unit/unit.h"

static struct error error;

TEST(a_list_of_tasks_reads_back_as_it_was_written_and_a_cut_one_counts_the_rest)
{
    for (int run = 0; run < 200; run++) {
        AUTO_TASK_LIST struct task_list list = {0};
        AUTO_TASK_LIST struct task_list again = {0};
        bool has[300];
        int64_t density = random_between(1, 9);
        for (int task = 0; task < 300; task++)
            if ((has[task] = task == 150 || random_between(0, 9) < density))
                task_list_add(&list, task);
        int64_t left_out;
        size_t width = run % 2 ? SIZE_MAX : (size_t)random_between(8, 200);
        AUTO_FREE char *text = task_list_format(&list, width, &left_out);
        ck_assert(strlen(text) <= width && task_list_parse(text, &again, &error));
        ck_assert_int_eq(again.task_count + left_out, list.task_count);
        for (int task = 0; task < 300 && left_out == 0; task++)
            ck_assert(task_list_has(&again, task) == has[task]);
    }
}

static const struct {
    const char *text;
    const char *read_as; /* NULL if it is refused */
} job_texts[] = {
    {"12", "12"},
    {" 12;cluster\r\n", "12"},
    {"12.batch,13_4.0", "12 13_4"},
    {"12+1 14_*", "12_1 14"},
    {"1_[31-34, 7,33],2", "1_[7,31-34] 2"},
    {"1_[1-9:4%2]", "1_[1,5,9]"},
    {"1_[7]", "1_7"},
    {"1_[]"},
    {"1_[4-2]"},
    {"1_[1-3"},
    {"1_[1-9:0]"},
    {"1_[5000000]"},
    {"1_"},
    {""},
    {"-3"},
};

TABLE_TEST(jobs_are_read_as_slurm_writes_them, ARRAY_LENGTH(job_texts))
{
    AUTO_JOB_NAMES struct job_names names = {0};
    char text[200] = "";
    ck_assert(job_names_add(&names, job_texts[_i].text, &error) == (job_texts[_i].read_as != NULL));
    for (const struct job_name *name = names.names; name && name < names.names + names.count;
         name++) {
        AUTO_FREE char *tasks = task_list_format(&name->tasks, SIZE_MAX, NULL);
        TEXT_APPEND(text, *tasks ? " %s_[%s]" : " %s%s", job_name_of(name->id, name->member).text,
                    tasks);
    }
    if (job_texts[_i].read_as)
        ck_assert_str_eq(text + 1, job_texts[_i].read_as);
}

static const struct {
    const char *one, *other;
    const char *shown; /* NULL if they are two causes */
} causes[] = {
    {"gzip: /d/a_1.gz: unexpected end of file", "gzip: liver.fq.gz: unexpected end of file",
     "gzip: PATH: unexpected end of file"},
    {"ValueError: line 12 of 'x.csv' has 3 fields.",
     "ValueError: line 9071 of 'x.csv' has 3 fields.",
     "ValueError: line N of 'x.csv' has 3 fields."},
    {"I/O error at 0x7f3a in SRR123", "I/O error at 0x55ab in ERR9", "I/O error at N in N"},
    {"json.JSONDecodeError: bad", "gzip.BadGzipFile: bad"},
    {"KeyError: 'liver'", "KeyError: 'lung'", "KeyError: 'NAME'"},
    {"can't open it, won't", "can't read it, won't"},
};

TABLE_TEST(causes_differ_by_their_words_and_not_by_numbers_or_paths, ARRAY_LENGTH(causes))
{
    const char *one = causes[_i].one;
    const char *other = causes[_i].other;
    bool is_alike =
        strcmp(shape_of(one, SHAPE_ALL_PARTS).text, shape_of(other, SHAPE_ALL_PARTS).text) == 0;
    ck_assert(is_alike == (causes[_i].shown != NULL));
    if (is_alike)
        ck_assert_str_eq(shape_of(one, shape_differences(one, other)).text, causes[_i].shown);
}

TEST(any_line_is_itself_where_no_part_is_replaced)
{
    for (int run = 0; run < PROPERTY_RUNS; run++) {
        char bytes[200];
        char line[200];
        random_text(bytes, sizeof bytes, "ab19./ :-");
        TEXT_COPY(line, bytes);
        ck_assert_str_eq(shape_of(line, shape_differences(line, line)).text, line);
    }
}

static void add_attempt(struct tasks *tasks, int task, int restarts, const char *members)
{
    char text[400] = "";
    struct verdict verdict;
    TEXT_APPEND(text,
                "'array_job_id':1, 'array_task_id':%d, 'restart_count':%d, 'start_ms':%d, "
                "'elapsed_s':100, %s",
                task, restarts, 1000 * (restarts + 1), members);
    struct report report = report_with(text);
    diagnose(EVIDENCE_OF(&report), &verdict);
    json_auto_t *row = brief_row(&report, &verdict);
    tasks_add(tasks, brief_from_row(row));
}

#define FITS(mem, peak_kb) \
    "'slurm_state':'RUNNING', 'exit_code':0, 'mem_mb':" #mem ", 'peak_kb':" #peak_kb
#define KILLED(mem) "'oom_kills':1, 'oom_at_limit':1, 'retry_options':'retry=1', 'mem_mb':" #mem

TEST(tasks_are_grouped_by_their_fate_and_failed_attempts_are_waste)
{
    AUTO_TASKS struct tasks tasks = {0};
    AUTO_TASK_GROUPS struct task_groups groups = {0};
    for (int task = 1; task <= 3; task++)
        add_attempt(&tasks, task, 0, FITS(100, 51200));
    add_attempt(&tasks, 4, 1, FITS(200, 204800));
    add_attempt(&tasks, 4, 0, KILLED(100));
    add_attempt(&tasks, 5, 0, KILLED(100));
    add_attempt(&tasks, 5, 1, KILLED(200));
    tasks_sort(&tasks);
    task_groups_make(&tasks, &groups);
    ck_assert(groups.count == 3 && groups.groups[0].fate == FATE_FAILED &&
              groups.groups[1].fate == FATE_RESCUED);
    ck_assert(groups.curable.task_count == 1 && task_list_has(&groups.curable, 5));
    ck_assert_int_ge(groups.retries_needed, 2);
    struct spread memory = spread_of(&tasks, RESOURCE_MEM);
    ck_assert(memory.median == 50 && memory.most == 200 && memory.percent == 70);
    ck_assert(memory.outlier_count == 1 && memory.outliers[0] == 4);
    struct waste waste = waste_of(&tasks);
    ck_assert(waste.failed_core_s == 300 && waste.unused_mb_s == 100 * (150 + 400));
}

TEST(a_key_matches_whatever_it_expands_to_and_itself)
{
    static const char *const pieces[] = {"%a", "%j", "%A", "%x", "%u", "%3a", "%", "-", "7", "b/"};
    for (int run = 0; run < PROPERTY_RUNS; run++) {
        char pattern[64] = "";
        for (int64_t left = random_between(1, 6); left > 0; left--)
            TEXT_APPEND(pattern, "%s", RANDOM_OF(pieces));
        struct path_values values = {random_between(1, 9999), 5, random_between(0, 99), "n 1", "u"};
        ck_assert(job_key_matches(pattern, job_key_expand(pattern, &values).text));
        ck_assert(job_key_matches(pattern, pattern));
    }
    ck_assert(!job_key_matches("a/%a", "a/7/b") && !job_key_matches("a/%a", "a/"));
    ck_assert_str_eq(job_key_expand("5%-%2a-%j", &(struct path_values){UNSET, UNSET, 7}).text,
                     "5%-07-%j");
}

static struct brief failure_of(int64_t task, int64_t restart_count, bool is_final)
{
    return (struct brief){.task = task,
                          .restart_count = restart_count,
                          .start_ms = restart_count,
                          .is_final = is_final,
                          .scout = UNSET,
                          .reason = REASON_OOM,
                          .cause = ""};
}

TEST(of_tasks_that_fail_together_only_the_first_are_scouts_and_none_waits_for_a_later_one)
{
    AUTO_TASKS struct tasks tasks = {0};
    /* Newest first, so task 1 ended first. */
    for (int64_t task = 100; task >= 1; task--)
        tasks_add(&tasks, failure_of(task, 0, false));
    tasks_sort(&tasks);
    for (int64_t task = 1; task <= 100; task++) {
        struct lesson lesson = lesson_for(&tasks, tasks_find(&tasks, task)->last);
        ck_assert_int_eq(lesson.scout, task <= SCOUTS ? UNSET : 1);
        ck_assert(!lesson.is_hopeless);
    }
}

TEST(an_array_is_given_up_only_for_the_failure_that_its_retries_did_not_cure)
{
    AUTO_TASKS struct tasks tasks = {0};
    struct brief own = failure_of(99, 0, false);
    for (int64_t task = 1; task <= SCOUTS_TO_GIVE_UP; task++)
        tasks_add(&tasks, failure_of(task, 3, true));
    tasks_sort(&tasks);
    ck_assert(lesson_for(&tasks, &own).is_hopeless);
    own.reason = REASON_TIMEOUT;
    ck_assert(!lesson_for(&tasks, &own).is_hopeless);
}

TEST(a_stampedes_rate_is_that_of_the_loads_that_were_done_before_the_server_choked)
{
    AUTO_TASKS struct tasks tasks = {0};
    /* The first twenty, in 500 ms, did ten loads between them. */
    for (int64_t task = 0; task < 120; task++)
        tasks_add(&tasks, (struct brief){.task = task,
                                         .start_ms = task * 25,
                                         .cause = "",
                                         .start_wait_ms = 1000 + min64(task, 20) * 5000});
    tasks_sort(&tasks);
    struct stampede stampede = stampede_of(&tasks);
    ck_assert_int_ge(stampede.slow_tasks, 100);
    ck_assert(stampede.per_second > 15 && stampede.per_second < 20);
}
