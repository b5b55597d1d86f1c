#include "common/records/setup.h"

#include "common/secrets.h"
#include "common/text.h"

#include <string.h>

#define IN_SETUP(member, type) FIELD_NAMED("setup." #member, struct job_setup, member, type, OWNER)
#define IN_CHANGES(member, type) \
    FIELD_NAMED("changes." #member, struct changes, member, type, OWNER)

const struct field setup_fields[] = {
    IN_SETUP(arguments_digest, FIELD_IS_NUMBERS),
    IN_SETUP(variables, FIELD_IS_TEXT),
    IN_SETUP(has_more_variables, FIELD_IS_NUMBERS),
    IN_SETUP(values, FIELD_IS_TEXT),
    IN_SETUP(later_values, FIELD_IS_TEXT),
    IN_SETUP(later_program, FIELD_IS_TEXT),
    IN_SETUP(programs, FIELD_IS_TEXT),
    IN_SETUP(input, FIELD_IS_TEXT),
    IN_SETUP(input_bytes, FIELD_IS_NUMBERS),
    IN_SETUP(kernel, FIELD_IS_TEXT),
    IN_SETUP(node_cpus, FIELD_IS_NUMBERS),
    {NULL},
};

const struct field changes_fields[] = {
    IN_CHANGES(success, FIELD_IS_TEXT),      IN_CHANGES(success_ms, FIELD_IS_NUMBERS),
    IN_CHANGES(sentences[0], FIELD_IS_TEXT), IN_CHANGES(sentences[1], FIELD_IS_TEXT),
    IN_CHANGES(sentences[2], FIELD_IS_TEXT), {NULL},
};

const struct harmless_variable harmless_variables[] = {
    {"CONDA_PREFIX", "conda environment"},
    {"VIRTUAL_ENV", "virtual environment"},
    {"APPTAINER_CONTAINER", "container image"},
    {"SINGULARITY_CONTAINER", "container image"},
    {"SLURM_CONTAINER", "container"},
    {"OMP_NUM_THREADS", "OMP_NUM_THREADS"},
    {"LOADEDMODULES", "modules"},
    {NULL},
};

/* These differ from job to job and from login to login, or only repeat which modules are loaded. */
static const char *const passing[] = {
    "SLURM",         "SRUN_",         "RETRYD_",     "_",           "SSH_",      "XDG_",
    "DBUS_",         "VSCODE",        "TERM",        "TMUX",        "STY=",      "WINDOW",
    "PWD=",          "OLDPWD=",       "SHLVL=",      "DISPLAY=",    "HOSTNAME=", "TMPDIR=",
    "LINES=",        "COLUMNS=",      "LS_COLORS=",  "MOTD",        "KRB5CC",    "BASH_FUNC",
    "CUDA_VISIBLE_", "ROCR_VISIBLE_", "GPU_DEVICE_", "ZE_AFFINITY", "EBROOT",    "EBVERSION",
    "EBDEVEL",       "LMOD_",         "MODULES_",
};

void setup_add_variable(struct job_setup *setup, const char *entry)
{
    int length =
        (int)strspn(entry, "ABCDEFGHIJKLMNOPQRSTUVWXYZabcdefghijklmnopqrstuvwxyz0123456789_");
    setup_add_value(setup->values, entry);
    for (size_t i = 0; i < ARRAY_LENGTH(passing); i++)
        if (entry[length] != '=' || text_starts_with(entry, passing[i]))
            return;
    if (strlen(setup->variables) + (size_t)length + sizeof "=ffff\n" > sizeof setup->variables)
        setup->has_more_variables = 1;
    else if (secrets_are_in_variable(entry))
        TEXT_APPEND(setup->variables, "%.*s=\n", length, entry);
    else
        TEXT_APPEND(setup->variables, "%.*s=%x\n", length, entry,
                    (unsigned)(hash_bytes(HASH_START, entry, strlen(entry)) % SETUP_HASH_VALUES));
}

void setup_add_value(char values[SETUP_LIST_SIZE], const char *entry)
{
    char line[SETUP_LIST_SIZE * 3 / 4];
    for (const struct harmless_variable *known = harmless_variables; known->name; known++) {
        if (!setup_find(entry, known->name, strlen(known->name)) || strchr(entry, '\n') ||
            secrets_are_in_variable(entry))
            continue;
        TEXT_COPY(line, entry);
        if (strlen(values) + strlen(line) + 1 < SETUP_LIST_SIZE)
            text_append(values, SETUP_LIST_SIZE, "%s\n", line);
    }
}

const char *setup_find(const char *list, const char *name, size_t name_length)
{
    for (; *list; list += strcspn(list, "\n"), list += *list == '\n')
        if (strncmp(list, name, name_length) == 0 && list[name_length] == '=')
            return list + name_length + 1;
    return NULL;
}

json_t *changes_to_json(const struct changes *changes)
{
    json_t *list = json_array();
    for (size_t i = 0; i < CHANGES_MAX && changes->success_ms != UNSET && changes->sentences[i][0];
         i++)
        json_array_append_new(list, json_string(changes->sentences[i]));
    return list;
}
