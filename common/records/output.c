#include "common/records/output.h"

#include <string.h>

/* A program that dies of an error prints little more. Its script's cleanup may. */
#define LAST_WORDS_LINES 8
#define LAST_WORDS_OF_KNOWN_PROGRAM 60

const char *const output_kind_names[OUTPUT_KIND_COUNT] = {
    "ignore",
    "memory",
    "memory-maybe",
    "heap",
    "slurm-memory",
    "gpu-memory",
    "disk-full",
    "network",
    "error",
    "thread",
    "mapping",
    "process-limit",
    "open-files",
    "file-size",
    "missing-library",
    "license",
    "illegal-instruction",
    "connection-refused",
    "bad-script",
    "crash",
    "launcher",
    "aftermath",
    "chain",
    "worker-failed",
    "gpu-fault",
    "collective-timeout",
};

#define FIELD(member, type) FIELD_NAMED("output_" #member, struct job_output, member, type)

const struct field output_fields[] = {
    {"output_kind", FIELD_IS_WORD, offsetof(struct job_output, kind), sizeof(int),
     output_kind_names, OUTPUT_KIND_COUNT},
    FIELD(source, FIELD_IS_TEXT),
    FIELD(line, FIELD_IS_TEXT),
    FIELD(advice, FIELD_IS_TEXT),
    FIELD(lines_after, FIELD_IS_NUMBERS),
    FIELD(asked_kb, FIELD_IS_NUMBERS),
    FIELD(is_own_host, FIELD_IS_NUMBERS),
    FIELD(culprit, FIELD_IS_TEXT),
    FIELD(log, FIELD_IS_TEXT),
    FIELD(likely_line, FIELD_IS_TEXT),
    FIELD(last_lines[0], FIELD_IS_TEXT),
    FIELD(last_lines[1], FIELD_IS_TEXT),
    FIELD(last_lines[2], FIELD_IS_TEXT),
    FIELD(launcher_line, FIELD_IS_TEXT),
    FIELD(setup_line, FIELD_IS_TEXT),
    FIELD(missing_folder, FIELD_IS_TEXT),
    FIELD(is_fatal, FIELD_IS_NUMBERS),
    FIELD(crash_line, FIELD_IS_TEXT),
    FIELD(crash_source, FIELD_IS_TEXT),
    FIELD(paths[0], FIELD_IS_TEXT),
    FIELD(paths[1], FIELD_IS_TEXT),
    {NULL},
};

bool output_is_cause(const struct job_output *output)
{
    return output->kind != OUTPUT_IGNORE &&
           output->lines_after <=
               (output->source[0] ? LAST_WORDS_OF_KNOWN_PROGRAM : LAST_WORDS_LINES);
}

void output_withhold_lines(struct job_output *output)
{
    char *const lines[] = {output->line,          output->likely_line,   output->last_lines[0],
                           output->last_lines[1], output->last_lines[2], output->launcher_line,
                           output->setup_line,    output->crash_line};
    for (size_t i = 0; i < ARRAY_LENGTH(lines); i++)
        if (lines[i][0])
            memcpy(lines[i], WITHHELD, sizeof WITHHELD);
}
