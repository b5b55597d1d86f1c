#include "agent/step/oom.h"
#include "tests/unit/unit.h"

#define JOB_FOLDER "/sys/fs/cgroup/slurm/job_34"
#define HEADING(path) "6,1,2,-;Memory cgroup stats for /slurm/" path ":\n"

static const struct {
    const char *records[4];
    int64_t shared_kb;
} logs[] = {
    {{HEADING("job_34"), "6,2,3,-;anon 1024\\x0ashmem 8192\\x0ashmem_thp 9999999\n"}, 8},
    {{HEADING("job_34/step_0/user"), "6,2,3,-;anon 1024\n", "6,3,4,-;shmem 8192\n"}, 8},
    {{HEADING("job_34"), "6,2,3,-;shmem 0\\x0atotal_shmem 8192\n"}, 8},
    {{HEADING("job_34"), "6,2,3,-;shmem 8192\n", HEADING("job_34"), "6,4,5,-;shmem 0\n"}, 8},
    {{HEADING("job_345"), "6,2,3,-;shmem 8192\n"}, 0},
    {{HEADING("job_34"), HEADING("job_3"), "6,2,3,-;shmem 8192\n"}, 0},
    {{HEADING("job_34"), "6,2,3,-;Tasks state:\n", "6,3,4,-;[ 7] 1000 shmem 8192\n"}, 0},
    {{HEADING("job_34"), "6,2,3,-;oom-kill:constraint\n", "6,3,4,-;shmem 8192\n"}, 0},
};

TABLE_TEST(only_a_report_on_the_job_gives_its_shared_memory, ARRAY_LENGTH(logs))
{
    struct oom_report report = {.job_folder = JOB_FOLDER};
    for (size_t i = 0; i < ARRAY_LENGTH(logs[_i].records) && logs[_i].records[i]; i++)
        oom_report_add(&report, logs[_i].records[i]);
    ck_assert_int_eq(report.shared_kb, logs[_i].shared_kb);
}

TEST(other_records_within_a_report_change_nothing)
{
    struct oom_report report = {.job_folder = JOB_FOLDER};
    oom_report_add(&report, HEADING("job_34"));
    for (int run = 0; run < PROPERTY_RUNS; run++) {
        char record[64];
        random_text(record, sizeof record, "shem ;:/0123456789");
        if (!strstr(record, "shmem "))
            oom_report_add(&report, record);
    }
    oom_report_add(&report, "6,2,3,-;shmem 8192\n");
    ck_assert_int_eq(report.shared_kb, 8);
}
