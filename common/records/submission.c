#include "common/records/submission.h"

const struct field submission_fields[] = {
    FIELD_NAMED("submission", struct submission, id, FIELD_IS_NUMBERS, OWNER),
    TEXT_FIELD(struct submission, submit_command, OWNER),
    NUMBER_FIELD(struct submission, has_secret, OWNER),
    NUMBER_FIELD(struct submission, appends, OWNER),
    NUMBER_FIELD(struct submission, names_job, OWNER),
    TEXT_FIELD(struct submission, submit_dir, OWNER),
    TEXT_FIELD(struct submission, work_dir, OWNER),
    TEXT_FIELD(struct submission, interpreter, OWNER),
    NUMBER_FIELD(struct submission, script_is_file, OWNER),
    NUMBER_FIELD(struct submission, script_exits, ANYONE),
    NUMBER_FIELD(struct submission, script_digest, OWNER),
    NUMBER_FIELD(struct submission, directives_digest, OWNER),
    NUMBER_FIELD(struct submission, script_words, OWNER),
    NUMBER_FIELD(struct submission, script_requeues, ANYONE),
    NUMBER_FIELD(struct submission, script_caps_memory, ANYONE),
    NUMBER_FIELD(struct submission, has_gpus_per_node, OWNER),
    NUMBER_FIELD(struct submission, array_throttle, OWNER),
    TEXT_FIELD(struct submission, mail_user, OWNER),
    {NULL},
};
