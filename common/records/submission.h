/* How a batch job was submitted, for `retryd retry`. The plugin writes it as the script starts. */
#pragma once

#include "common/fields.h"

#define SCRIPT_EXITS_MAX 4

struct submission {
    int64_t id;                /* a random number that its attempts share */
    char submit_command[2048]; /* sbatch's arguments, as a JSON array */
    int64_t has_secret;        /* 1 if a part of those is masked */
    int64_t appends;      /* 1 if its own --open-mode, or else the site, has its output appended */
    int64_t names_job[2]; /* 1 where the name of its stderr, and of its stdout, has the job's id */
    char submit_dir[1024];
    char work_dir[1024];   /* if it is another */
    char interpreter[128]; /* its first line */
    int64_t script_is_file;
    int64_t script_requeues;                /* 1 if it has the words "scontrol requeue" */
    int64_t script_caps_memory;             /* 1 if it sets a ulimit from the job's memory */
    int64_t script_exits[SCRIPT_EXITS_MAX]; /* the codes of its own exit commands */
    int64_t script_digest;
    int64_t directives_digest; /* of its #SBATCH lines alone */
    int64_t script_words;      /* the script and its arguments */
    int64_t has_gpus_per_node; /* 1 if it gave that option, to which a --gres would only add */
    /* From the controller. */
    int64_t array_throttle; /* the %N of --array */
    char mail_user[256];
};

extern const struct field submission_fields[];

static inline const char *submission_folder(const struct submission *submission)
{
    return submission->work_dir[0] ? submission->work_dir : submission->submit_dir;
}
