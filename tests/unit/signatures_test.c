#include "rules/verdict/signatures.h"
#include "tests/unit/unit.h"

#include <regex.h>

#define TRACEBACK "Traceback (most recent call last):\n  File \"a.py\", line 1, in <module>\n"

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
    {"Out of memory\n", "memory-maybe", UNSET},
    {TRACEBACK "MemoryError\nretrying\n" TRACEBACK "KeyError: 'x'\n", "error", UNSET},
    {"MemoryError\n", "error", UNSET},
    {"Killed\n", "", UNSET},
    {"retryd: Perl said: x: Cannot allocate memory\n", "", UNSET},
};

TABLE_TEST(the_last_line_that_tells_of_a_failure_counts, ARRAY_LENGTH(outputs))
{
    struct report report = report_with("");
    AUTO_FREE char *text = strdup(outputs[_i].output);
    signatures_scan(text, &(struct signature){0}, false, &report.output);
    ck_assert_str_eq(report.output.kind ? output_kind_names[report.output.kind] : "",
                     outputs[_i].kind);
    ck_assert_int_eq(report.output.asked_kb, outputs[_i].asked_kb);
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
