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

#define NUMBER(member, audience) \
    FIELD_NAMED("output_" #member, struct job_output, member, FIELD_IS_NUMBERS, audience)
#define TEXT(member, audience) \
    FIELD_NAMED("output_" #member, struct job_output, member, FIELD_IS_TEXT, audience)

const struct field output_fields[] = {
    {"output_kind", FIELD_IS_WORD, offsetof(struct job_output, kind), sizeof(int),
     output_kind_names, OUTPUT_KIND_COUNT, ANYONE},
    TEXT(source, ANYONE),
    TEXT(line, ADMINS),
    TEXT(advice, ANYONE),
    NUMBER(lines_after, ANYONE),
    NUMBER(asked_kb, ANYONE),
    NUMBER(is_own_host, ANYONE),
    TEXT(culprit, ADMINS),
    TEXT(log, OWNER),
    TEXT(likely_line, ADMINS),
    TEXT(last_lines[0], ADMINS),
    TEXT(last_lines[1], ADMINS),
    TEXT(last_lines[2], ADMINS),
    TEXT(launcher_line, ADMINS),
    TEXT(setup_line, ADMINS),
    TEXT(missing_folder, OWNER),
    NUMBER(is_fatal, ANYONE),
    TEXT(crash_line, ADMINS),
    TEXT(crash_source, ANYONE),
    TEXT(paths[0], OWNER),
    TEXT(paths[1], OWNER),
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
