#include "common/config.h"
#include "rules/output/blocks.h"
#include "rules/output/cause.h"
#include "rules/output/deaths.h"
#include "rules/verdict/diagnose.h"
#include "tests/unit/unit.h"

#include <ini.h>

#define SIGNATURES SOURCE_FOLDER "/etc/signatures.conf"
#define TRACEBACK "Traceback (most recent call last):\n  File \"a.py\", line 1, in <module>\n"
#define NOTICE "slurmstepd-n1: error: Exceeded job memory limit\n"

static void fail_on_mistake(const char *message)
{
    ck_abort_msg("%s", message);
}

static struct matcher *ours(void)
{
    static struct matcher matcher;
    if (!matcher.signatures[0].pattern[0])
        config_add_signatures(SIGNATURES, matcher.signatures, fail_on_mistake);
    return &matcher;
}

static struct job_output cause_in(const char *text, const int64_t *usual)
{
    struct job_output output = report_with("").output;
    AUTO_FREE char *copy = strdup(text);
    cause_find(copy, ours(), (struct cause_clues){usual}, &output);
    return output;
}

/* All that `why` would quote of a job that failed, with a line for each. */
static const char *quotes_of(const char *text, const int64_t *usual)
{
    static char quotes[QUOTED_MAX * SENTENCE_SIZE];
    struct verdict verdict;
    struct report report = report_with("'exit_code':1");
    report.output = cause_in(text, usual);
    diagnose(EVIDENCE_OF(&report), &verdict);
    quotes[0] = '\0';
    for (size_t i = 0; i < QUOTED_MAX && verdict.quoted[i][0]; i++)
        TEXT_APPEND(quotes, "%s\n", verdict.quoted[i]);
    return quotes;
}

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
    {"ls: cannot access 'x': Stale file handle\n", "file-system", UNSET},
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
    {TRACEBACK "OSError: path too long\n" TRACEBACK
               "  File \"multiprocessing/connection.py\"\nEOFError\n",
     "error", UNSET},
    {"munged: error: no socket\njob: line 4: /bin/mv: Input/output error\n", "file-system", UNSET},
    {"Fatal error: couldn't allocate node stack\n", "mapping", UNSET},
    {"retryd: Perl said: x: Cannot allocate memory\n", "", UNSET},
};

TABLE_TEST(the_last_line_that_tells_of_a_failure_counts, ARRAY_LENGTH(outputs))
{
    struct report report = report_with("");
    report.output = cause_in(outputs[_i].output, NULL);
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
    {"rule a:\n  note that input is missing\nstart\ngzip: a.gz: No such file or directory\nError "
     "in rule a:\n",
     "a.gz", "rule a"},
    {"the mesh is inconsistent\ncleaning up\ncp: cannot stat 'out': No such file or directory\n",
     "mesh", ""},
    {"index 7 is invalid\njob: line 3: 12 Aborted   ./a.out\n", "index 7", ""},
    {"\033[31mError: no input\033[0m\r\n", "Error: no input", ""},
};

TABLE_TEST(the_first_real_error_is_quoted, ARRAY_LENGTH(causes))
{
    struct job_output output = cause_in(causes[_i].output, NULL);
    assert_contains(quotes_of(causes[_i].output, NULL), causes[_i].quoted);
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
        struct job_output output = cause_in(text, NULL);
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
    {"sort: memory exhausted\nSkipping the plots, and continuing\n", true},
    {"Loading the geometry\n" TRACEBACK "MemoryError\n", true},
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
    ck_assert(death_find_refusal(refusals[_i].output, ours(), &output) == refusals[_i].is_fatal);
}

static int check_example(void *count, const char *section, const char *key, const char *value)
{
    size_t *examples = count;
    char line[LINE_BYTES_MATCHED];
    (void)section;
    if (strcmp(key, "example") != 0)
        return 1;
    const struct signature *signature = &ours()->signatures[(*examples)++];
    TEXT_COPY(line, value);
    const char *example = text_unquote(line);
    char whole[LINE_BYTES_MATCHED] = "";
    TEXT_APPEND(whole, "(%s)", signature->pattern);
    ck_assert_msg(pattern_capture(whole, example, whole, sizeof whole), "%s: %s",
                  signature->pattern, example);
    const struct signature *first = matcher_find(ours(), example, signature->context);
    ck_assert_msg(signature->kind >= OUTPUT_FATAL ? matcher_marks(ours(), signature->kind, example)
                                                  : first == signature,
                  "%s is taken by %s", example, first ? first->pattern : "none");
    return 1;
}

TEST(each_signature_has_an_example_and_is_the_first_to_match_it)
{
    size_t examples = 0;
    ck_assert_int_eq(ini_parse(SIGNATURES, check_example, &examples), 0);
    ck_assert_str_eq(ours()->signatures[examples].pattern, "");
    ck_assert_uint_le(examples + SITE_SIGNATURES_MAX, SIGNATURES_MAX);
}

TEST(the_shortcut_before_a_pattern_is_compiled_loses_no_match)
{
    static const char *const parts[] = {
        "a",    "b",    "ab",           "(",   ")", "|", "*", "?", "+", "{0,1}",
        "[]a]", "[^b]", "[[:alpha:])]", "\\(", ".", "^", "$"};
    static struct matcher matcher = {{{OUTPUT_ERROR}}};
    for (int i = 0; i < 4 * PROPERTY_RUNS; i++) {
        char *pattern = matcher.signatures[0].pattern;
        char line[8];
        regex_t compiled;
        pattern[0] = '\0';
        for (int64_t count = random_between(1, 6); count > 0; count--)
            TEXT_APPEND(matcher.signatures[0].pattern, "%s", RANDOM_OF(parts));
        random_text(line, sizeof line, "ab(])");
        if (regcomp(&compiled, pattern, REG_EXTENDED | REG_NOSUB) != 0)
            continue;
        matcher.compiled[0] = &compiled;
        ck_assert_msg(!!matcher_find(&matcher, line, "") == !regexec(&compiled, line, 0, NULL, 0),
                      "%s on %s", pattern, line);
        regfree(&compiled);
    }
}

#define RULE "--------------------\n"

static const char *const blocks[][2] = {
    {RULE "| EEEE RRRR |\n|   ERROR: line 2 of the input has 4 items |\n| GIVING UP |\n" RULE
          "STOP 1\n",
     "ERROR: line 2 of the input has 4 items\nGIVING UP\n"},
    {"Error in routine fft (6):\n   some ranks have no planes\nstopping ...\napplication called "
     "MPI_Abort(MPI_COMM_WORLD, 1)\n",
     "Error in routine fft (6):\nsome ranks have no planes\n"},
    {" 45%|####  | 45/100 [00:10<00:12,  4.5it/s]Traceback (most recent call last):\n  File "
     "\"a.py\", line 1\n    raise Oops('cannot allocate memory')\nOops\n",
     "Oops\n"},
    {"step 1 ....ERROR: no such model\n", "ERROR: no such model\n"},
    {"ERROR: no cache\nstep 1\nstep 2\nstep 3\nstep 4\nstep 5\nstep 6\nstep 7\nstep 8\nstep "
     "9\nstep 10\nstep 11\nstep 12\nstep 13\nstep 14\nstep 15\nstep 16\nstep 17\nstep 18\ninput is "
     "truncated\n",
     "input is truncated\nERROR: no cache\n"},
    {"one\ntwo\nthree\nfour\n", "two\nthree\nfour\n"},
    {"test error: 0.25\nWARNING: could not find a font\nthe end\n",
     "test error: 0.25\nWARNING: could not find a font\nthe end\n"},
};

TABLE_TEST(the_winning_block_is_quoted_or_else_the_tail, ARRAY_LENGTH(blocks))
{
    ck_assert_str_eq(quotes_of(blocks[_i][0], NULL), blocks[_i][1]);
}

TEST(a_trailer_never_disables_a_signature_but_more_work_does)
{
    for (int round = 0; round < 100; round++) {
        char text[16384] = "step 1\nsort: write failed: No space left on device\n";
        bool is_work = round % 2;
        for (int64_t count = random_between(10, 150); count > 0; count--)
            TEXT_APPEND(text, is_work ? "step %d\n" : "see paper %d\n", (int)count);
        struct job_output output = cause_in(text, NULL);
        ck_assert(output.kind == OUTPUT_DISK_FULL && output_is_cause(&output) == !is_work);
    }
}

TEST(a_line_that_the_last_success_printed_is_not_the_cause)
{
    struct job_output success = report_with("").output;
    blocks_sketch("ERROR: plugin 7 of /a/b cannot load\nresult\nUsed 12 core-hours\n",
                  success.usual);
    const char *text =
        "the mesh has a hole\nERROR: plugin 9 of /c cannot load\nUsed 3 core-hours\n";
    ck_assert_str_eq(quotes_of(text, NULL), "ERROR: plugin 9 of /c cannot load\n");
    ck_assert_str_eq(quotes_of(text, success.usual), "the mesh has a hole\n");
}

TEST(a_long_line_keeps_its_start_its_end_and_the_words_of_its_fault)
{
    for (int i = 0; i < PROPERTY_RUNS; i++) {
        char before[400], after[400], line[LINE_BYTES_MATCHED] = "", quote[OUTPUT_LINE_SIZE];
        random_text(before, sizeof before, "xy /");
        random_text(after, sizeof after, "xy /");
        TEXT_APPEND(line, "start %s file not found %s end", before, after);
        line_shorten(quote, sizeof quote, line);
        ck_assert_msg(text_starts_with(quote, "start") && strstr(quote, "not found") &&
                          g_str_has_suffix(quote, "end"),
                      "%s", quote);
    }
}

static const char *const endings[][2] = {
    {"INFO loading\n" TRACEBACK "KeyError: 'x'\ndone\n", "KeyError: 'x'"},
    {"Error in f(x) : bad level\nCalls: g -> f\nExecution halted\nJob ended\n",
     "Error in f(x) : bad level"},
    {"Error: no such input\nUsage: tool FILE\nfinished\n", "Error: no such input"},
    {"tool.py: error: unrecognized arguments: -x\n", "tool.py: error: unrecognized arguments: -x"},
    {"ERROR: no index\nread 1\nread 2\nread 3\nread 4\n", ""},
    {"ERROR: the upload broke, retrying\n", ""},
    {"Error in log(-1) : caught by try\n[1] 3\n", ""},
    {"12:00:01 ERROR no cache\n", ""},
    {"ERROR:root:no cache\n" TRACEBACK "KeyError: 'x'\n", ""},
    {"Exception ignored in: <function f>\n" TRACEBACK "TypeError: none\n", ""},
    {"Exception ignored in: <_io.TextIOWrapper name='<stdout>' mode='w' encoding='utf-8'>\n"
     "BrokenPipeError: [Errno 32] Broken pipe\n",
     ""},
    {TRACEBACK "BrokenPipeError: [Errno 32] Broken pipe\n"
               "Exception ignored while flushing sys.stdout:\n"
               "BrokenPipeError: [Errno 32] Broken pipe\n",
     ""},
    {"Error in print(i) : ignoring SIGPIPE signal\nCalls: print\nExecution halted\n", ""},
    {"Error in print(i) : ignoring SIGPIPE signal\nExecution halted\n"
     "Error in f(x) : bad level\nExecution halted\n",
     "Error in f(x) : bad level"},
    {"Error: EPIPE: broken pipe, write\n    at f {\n  code: 'EPIPE'\n}\n\nNode.js v24.21.0\n", ""},
    {"Error: 0.003\nmkdir: cannot create directory 'a': File exists\n", ""},
    {"slurmstepd: error: task/cgroup: unable to remove step memcg\n", ""},
    {"ERROR: Unable to locate a modulefile for 'x'\n", ""},
};

TABLE_TEST(behind_exit_0_only_a_death_counts, ARRAY_LENGTH(endings))
{
    struct job_output output = report_with("").output;
    AUTO_FREE char *text = strdup(endings[_i][0]);
    death_find(text, ours(), true, &output);
    ck_assert_str_eq(output.crash_line, endings[_i][1]);
}
