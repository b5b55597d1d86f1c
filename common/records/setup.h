/*
 * What a batch job ran with, to compare a failure with the last success. The plugin writes what the
 * script starts with, and the agent the rest. A list has one entry on each line.
 */
#pragma once

#include "common/fields.h"
#include "common/records/identity.h"

#define SETUP_LIST_SIZE 2048
/* Few, so that a hash tells little of what it was made from. */
#define SETUP_HASH_VALUES 65521
#define CHANGES_MAX 3
#define CHANGE_SIZE 300

struct job_setup {
    int64_t arguments_digest;
    char variables[SETUP_LIST_SIZE]; /* NAME=HASH, with no hash for a secret */
    int64_t has_more_variables;
    char values[SETUP_LIST_SIZE];       /* NAME=VALUE, of the harmless variables alone */
    char later_values[SETUP_LIST_SIZE]; /* the same, of the first program that had others */
    char later_program[64];
    char programs[1024]; /* NAME=HASH PATH. The hash is of its size and its time */
    char input[256];     /* the largest file that it was seen to read */
    int64_t input_bytes;
    char kernel[80];
    int64_t node_cpus;
};

/* What differs from the last success, the likeliest cause first. */
struct changes {
    char success[48]; /* as users name that job */
    int64_t success_ms;
    char sentences[CHANGES_MAX][CHANGE_SIZE];
};

extern const struct field setup_fields[];
extern const struct field changes_fields[];

/* The variables whose values are stored. They end with one that has no name. */
struct harmless_variable {
    const char *name, *noun;
};
extern const struct harmless_variable harmless_variables[];

/* Each takes NAME=VALUE from an environment. */
void setup_add_variable(struct job_setup *setup, const char *entry);
void setup_add_value(char values[SETUP_LIST_SIZE], const char *entry);

/* What follows "NAME=" in a list, up to the end of its line; or NULL. */
const char *setup_find(const char *list, const char *name, size_t name_length);

/* The caller owns the array. */
json_t *changes_to_json(const struct changes *changes);
