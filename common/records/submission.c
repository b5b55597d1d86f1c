#include "common/records/submission.h"

const struct field submission_fields[] = {
    FIELD_NAMED("submission", struct submission, id, FIELD_IS_NUMBERS),
    TEXT_FIELD(struct submission, submit_command),
    NUMBER_FIELD(struct submission, has_secret),
    NUMBER_FIELD(struct submission, appends),
    NUMBER_FIELD(struct submission, names_job),
    TEXT_FIELD(struct submission, submit_dir),
    TEXT_FIELD(struct submission, interpreter),
    NUMBER_FIELD(struct submission, script_is_file),
    NUMBER_FIELD(struct submission, script_exits),
    NUMBER_FIELD(struct submission, script_digest),
    NUMBER_FIELD(struct submission, directives_digest),
    NUMBER_FIELD(struct submission, script_words),
    NUMBER_FIELD(struct submission, script_requeues),
    NUMBER_FIELD(struct submission, has_gpus_per_node),
    {NULL},
};
