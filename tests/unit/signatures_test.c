#include "rules/verdict/cause.h"
#include "rules/verdict/fatal_refusal.h"
#include "rules/verdict/signatures.h"
#include "tests/unit/unit.h"

#include <regex.h>

#define TRACEBACK "Traceback (most recent call last):\n  File \"a.py\", line 1, in <module>\n"
#define NOTICE "slurmstepd-n1: error: Exceeded job memory limit\n"

static const struct {
    const char *output;
    const char *kind;
    int64_t asked_kb;
} outputs[] = {
    {TRACEBACK "MemoryError\n", "memory", UNSET},
    {"3: Traceback (most recent call last):\r\n3: MemoryError \r\n\r\n", "memory", UNSET},
    {TRACEBACK
     "numpy._core._exceptions._ArrayMemoryError: Unable to allocate 1.50 GiB for an array\n",
     "memory", 1572864},
    {"Error: cannot allocate vector of size 7.5 Gb\nExecution halted\n", "memory", 7864320},
    {"terminate called after throwing an instance of 'std::bad_alloc'\n  what():  std::bad_alloc\n"
     "job: line 3: 12 Aborted (core dumped) ./a.out\n",
     "memory", UNSET},
    {"numpy._ArrayMemoryError: Unable to allocate 763. MiB for an array\n", "memory", 781312},
    {"memory allocation of 8589934592 bytes failed\n", "memory", 8388608},
    {"OMP: Error #34: System unable to allocate necessary resources for OMP thread:\nOMP: System "
     "error #11: Resource temporarily unavailable\nOMP: Hint Try decreasing the value of "
     "OMP_NUM_THREADS.\njob: line 2: 18 Aborted python a.py\n",
     "thread", UNSET},
    {"zstd: error 11 : Allocation error : not enough memory \n", "memory", UNSET},
    {"#\n# Fatal process out of memory: Failed to reserve virtual memory for CodeRange\n#\n",
     "mapping", UNSET},
    {"pigz: resource unavailable (pigz.c:2229:create)\n", "thread", UNSET},
    {"Warning message:\nIn parallel::mclapply(1:2, fit, mc.cores = 2) :\n  all scheduled cores "
     "encountered errors in user code\nError in f(init, x[[i]]) : non-numeric argument to binary "
     "operator\nCalls: Reduce -> f\nExecution halted\n",
     "worker-failed", UNSET},
    {"sort: memory exhausted\nmake: *** [Makefile:2: all] Error 2\n", "memory", UNSET},
    {"Out of memory!\nsrun: error: n1: task 0: Exited with exit code 1\n", "memory", UNSET},
    {"Out of memory!\n" TRACEBACK "subprocess.CalledProcessError: Command 'perl' returned 1.\n",
     "memory", UNSET},
    {"Exception in thread \"main\" java.lang.OutOfMemoryError: Java heap space\n\tat "
     "A.main(A.java:1)\n",
     "heap", UNSET},
    {TRACEBACK "torch.OutOfMemoryError: CUDA out of memory. Tried to allocate 20.00 MiB\n",
     "gpu-memory", UNSET},
    {"cp: error writing 'x': Disk quota exceeded\n", "disk-full", UNSET},
    {TRACEBACK "distributed.comm.core.CommClosedError: in <TCP (closed)>: Stream is closed\n",
     "network", UNSET},
    {"Error in unserialize(node$con) : error reading from connection\nExecution halted\n",
     "network", UNSET},
    {"ls: cannot access 'x': Stale file handle\n", "network", UNSET},
    {"curl: (7) Connection refused\n" TRACEBACK "KeyError: 'x'\n", "error", UNSET},
    {"slurmstepd: error: StepId=7.batch exceeded memory limit (2 > 1), being killed\n",
     "slurm-memory", UNSET},
    {"error: StepId=7.0 exceeded virtual memory limit (2 > 1), being killed\n" NOTICE,
     "slurm-memory", UNSET},
    {NOTICE "srun: error: n2: task 1: Killed\n", "slurm-memory", UNSET},
    {"srun: error: n2: task 1: Killed\n" NOTICE, "slurm-memory", UNSET},
    {NOTICE NOTICE, "", UNSET},
    {"cp: error writing 'x': Disk quota exceeded\n" NOTICE, "disk-full", UNSET},
    {"Out of memory\n", "memory-maybe", UNSET},
    {TRACEBACK "MemoryError\nretrying\n" TRACEBACK "KeyError: 'x'\n", "error", UNSET},
    {"MemoryError\n", "error", UNSET},
    {"Killed\n", "", UNSET},
    {TRACEBACK "ValueError: no labels\nclient: connection closed\n", "error", UNSET},
    {TRACEBACK "RuntimeError: shapes differ\nConnection to db1 closed.\n", "error", UNSET},
    {"Error in f(x) : bad level\nExecution halted\nLost connection to server\n", "error", UNSET},
    {TRACEBACK "MemoryError\nworker: connection closed\n", "memory", UNSET},
    {TRACEBACK "KeyError: 'Connection refused'\n", "error", UNSET},
    {"AssertionError: Connection reset was expected\n", "error", UNSET},
    {"Exception in thread \"main\" java.lang.NumberFormatException: For input string: \"Connection "
     "refused\"\n",
     "error", UNSET},
    {"Error: object 'Connection refused' not found\nExecution halted\n", "error", UNSET},
    {"ERROR: the download failed\ncurl: (56) Connection reset by peer\n", "network", UNSET},
    {TRACEBACK "KeyError: 'x'\n\nDuring handling of the above exception, another exception "
               "occurred:\n\n" TRACEBACK
               "ConnectionResetError: [Errno 104] Connection reset by peer\n",
     "network", UNSET},
    {"TypeError: fetch failed\n  [cause]: Error: connect ECONNREFUSED 10.0.0.1:80\n",
     "connection-refused", UNSET},
    {"Fatal error: couldn't allocate node stack\n", "mapping", UNSET},
    {"retryd: Perl said: x: Cannot allocate memory\n", "", UNSET},
};

TABLE_TEST(the_last_line_that_tells_of_a_failure_counts, ARRAY_LENGTH(outputs))
{
    struct report report = report_with("");
    AUTO_FREE char *text = strdup(outputs[_i].output);
    cause_find(text, &(struct signature){0}, (struct cause_clues){0}, &report.output);
    ck_assert_str_eq(report.output.kind ? output_kind_names[report.output.kind] : "",
                     outputs[_i].kind);
    ck_assert_int_eq(report.output.asked_kb, outputs[_i].asked_kb);
}

static const struct {
    const char *output, *quoted, *culprit;
} causes[] = {
    {"[rank1]: ValueError: no labels\n[rank0]: RuntimeError: Connection closed by peer\n"
     "torch.distributed.elastic.multiprocessing.errors.ChildFailedError:\n",
     "ValueError: no labels", "rank 1"},
    {"a.c:1:2: error: 'x' undeclared\na.c:2:2: error: 'y' undeclared\nmake: *** [Makefile:2: a.o] "
     "Error 1\n",
     "'x' undeclared", "target a.o"},
    {TRACEBACK "KeyError: 'x'\ncp: cannot stat 'out': No such file or directory\n", "KeyError", ""},
    {"sbatch: error: Memory specification can not be satisfied\nsbatch: error: Batch job "
     "submission failed\n",
     "Memory specification", ""},
    {"Error in file(file, \"rt\") : cannot open the connection\nIn addition: Warning message:\nIn "
     "file(file, \"rt\") :\n"
     "  cannot open file 'a.csv': No such file or directory\nExecution halted\n",
     "a.csv", ""},
    {"Parse error near line 1: database is locked\nStopping in step 3.\n", "locked", ""},
    {"index 7 is invalid\njob: line 3: 12 Aborted   ./a.out\n", "index 7", ""},
    {"\033[31mError: no input\033[0m\r\n", "Error: no input", ""},
};

TABLE_TEST(the_first_real_error_is_quoted, ARRAY_LENGTH(causes))
{
    struct job_output output = report_with("").output;
    AUTO_FREE char *text = strdup(causes[_i].output);
    cause_find(text, &(struct signature){0}, (struct cause_clues){0}, &output);
    ck_assert_ptr_nonnull(
        strstr(output.likely_line[0] ? output.likely_line : output.line, causes[_i].quoted));
    ck_assert_str_eq(output.culprit, causes[_i].culprit);
}

TEST(whatever_launchers_and_cleanups_say_afterwards_the_cause_stays)
{
    static const char *const trailers[] = {
        "srun: error: n1: task 0: Exited with exit code 1\n",
        "make: *** [Makefile:2: all] Error 2\n",
        "Error in rule count:\n    jobid: 3\n",
        "rm: cannot remove 'tmp': No such file or directory\n",
        "retryd: Job 1 failed (ERROR).\n",
        "\n",
    };
    for (int round = 0; round < 200; round++) {
        char text[2048] = TRACEBACK "KeyError: 'sample'\n";
        for (int64_t count = random_between(0, 12); count > 0; count--)
            TEXT_APPEND(text, "%s", RANDOM_OF(trailers));
        struct job_output output = report_with("").output;
        cause_find(text, &(struct signature){0}, (struct cause_clues){0}, &output);
        ck_assert_str_eq(output.line, "KeyError: 'sample'");
    }
}

static const struct {
    const char *output;
    bool is_fatal;
} refusals[] = {
    {"row 1\neat: malloc: Cannot allocate memory\nrow 2\ndone\n", true},
    {"INFO loading\n" TRACEBACK "    x = bytearray(n)\nMemoryError\nwent on\n", true},
    {TRACEBACK "numpy._ArrayMemoryError: Unable to allocate 8. GiB for an array with shape (1,)\n",
     true},
    {"Process Worker-1:\nTraceback (most recent call last):\n  File \"p.py\", line 3, in "
     "_bootstrap\nMemoryError\n",
     true},
    {"Error: cannot allocate vector of size 7.5 Gb\nExecution halted\n", true},
    {"sort: memory exhausted\ncp: cannot stat 'x': No such file or directory\n", true},
    {"mawk: run time error: out of memory\n", true},
    {"libgomp: Thread creation failed: Resource temporarily unavailable\n", true},
    {"Error : cannot allocate vector of size 7.5 Gb\n[1] 3\n", false},
    {"Unable to allocate 8. GiB for an array with shape (1,) and data type float64\n", false},
    {"ERROR:root:no cache\n" TRACEBACK "MemoryError\n", false},
    {"Traceback (most recent call last):\n  File \"a.py\", line 9, in load\nMemoryError\n", false},
    {TRACEBACK "MemoryError\nfalling back to chunks\n", false},
    {"warning: malloc failed, so the cache is off\n", false},
    {"Out of memory errors so far: 0\n", false},
    {"Warning message:\nsystem call failed: Cannot allocate memory\n", false},
    {"Warning messages:\n1: In f() :\n  NAs\n2: system call failed: Cannot allocate memory\n",
     false},
    {"Warning message:\nIn f() : NAs\nsort: memory exhausted\n", true},
    {TRACEBACK "torch.OutOfMemoryError: CUDA out of memory.\n", false},
    {"retryd: Its output said: eat: malloc: Cannot allocate memory\n", false},
};

TABLE_TEST(a_death_by_refusal_is_told_from_a_refusal_that_was_caught, ARRAY_LENGTH(refusals))
{
    struct job_output output = report_with("").output;
    ck_assert(fatal_refusal_find(refusals[_i].output, &(struct signature){0}, &output) ==
              refusals[_i].is_fatal);
}

TEST(every_known_pattern_compiles)
{
    for (const struct signature *signature = known_signatures; signature->pattern; signature++) {
        regex_t compiled;
        ck_assert_msg(regcomp(&compiled, signature->pattern, REG_EXTENDED) == 0, "%s",
                      signature->pattern);
        regfree(&compiled);
    }
}
