#include "common/records/output.h"

const char *const output_kind_names[OUTPUT_KIND_COUNT] = {
    "ignore",     "memory",    "memory-maybe", "heap",  "slurm-memory",
    "gpu-memory", "disk-full", "network",      "error",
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
    FIELD(paths[0], FIELD_IS_TEXT),
    FIELD(paths[1], FIELD_IS_TEXT),
    {NULL},
};
