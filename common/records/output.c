#include "common/records/output.h"

#include <string.h>

/* A runtime that dies may then flush the lines that its program had printed before. */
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
    "file-system",
    "offline",
    "normal",
    "gpu-unusable",
    "fatal",
    "fatal-at-end",
    "setup",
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
    NUMBER(repeats, ANYONE),
    NUMBER(asked_kb, ANYONE),
    NUMBER(is_own_host, ANYONE),
    TEXT(culprit, ADMINS),
    TEXT(log, OWNER),
    TEXT(likely_line, ADMINS),
    TEXT(details[0], ADMINS),
    TEXT(details[1], ADMINS),
    TEXT(details[2], ADMINS),
    TEXT(other_line, ADMINS),
    TEXT(last_lines[0], ADMINS),
    TEXT(last_lines[1], ADMINS),
    TEXT(last_lines[2], ADMINS),
    TEXT(launcher_line, ADMINS),
    TEXT(setup_line, ADMINS),
    TEXT(missing_folder, OWNER),
    NUMBER(is_fatal, ANYONE),
    TEXT(crash_line, ADMINS),
    TEXT(crash_source, ANYONE),
    NUMBER(usual, OWNER),
    TEXT(paths[0], OWNER),
    TEXT(paths[1], OWNER),
    {NULL},
};

bool kind_is_lost_peer(enum output_kind kind)
{
    return kind == OUTPUT_NETWORK || kind == OUTPUT_REFUSED || kind == OUTPUT_OFFLINE;
}

bool kind_is_of_network(enum output_kind kind)
{
    return kind_is_lost_peer(kind) || kind == OUTPUT_FILE_SYSTEM;
}

bool output_is_cause(const struct job_output *output)
{
    return output->kind != OUTPUT_IGNORE &&
           output->lines_after <=
               (output->source[0] ? LAST_WORDS_OF_KNOWN_PROGRAM : LAST_WORDS_LINES);
}

void output_withhold_lines(struct job_output *output)
{
    for (const struct field *field = output_fields; field->name; field++) {
        char *line = (char *)output + field->offset;
        if (field->audience == ADMINS && line != output->culprit && line[0])
            memcpy(line, WITHHELD, sizeof WITHHELD);
    }
}
