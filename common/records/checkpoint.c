#include "common/records/checkpoint.h"

/* Its keys begin with "checkpoint.", which is the path of its members here. */
struct prefixed {
    struct checkpoint checkpoint;
};

static const char *const cause_names[] = {"", "time", "memory"};

const struct field checkpoint_fields[] = {
    TEXT_FIELD(struct prefixed, checkpoint.path, OWNER),
    NUMBER_FIELD(struct prefixed, checkpoint.site_max_resumes, ANYONE),
    EARLIER_SLICES_FIELDS(struct prefixed, checkpoint.earlier),
    LISTING_FIELDS(struct prefixed, checkpoint.first),
    LISTING_FIELDS(struct prefixed, checkpoint.last),
    NUMBER_FIELD(struct prefixed, checkpoint.was_unread, ANYONE),
    TEXT_FIELD(struct prefixed, checkpoint.failure, OWNER),
    TEXT_FIELD(struct prefixed, checkpoint.likely_path, OWNER),
    NUMBER_FIELD(struct prefixed, checkpoint.snapshot.was_restored, ANYONE),
    WORD_FIELD(struct prefixed, checkpoint.snapshot.saved_for, cause_names, ANYONE),
    NUMBER_FIELD(struct prefixed, checkpoint.snapshot.bytes, ANYONE),
    NUMBER_FIELD(struct prefixed, checkpoint.snapshot.took_ms, ANYONE),
    TEXT_FIELD(struct prefixed, checkpoint.snapshot.failure, OWNER),
    {NULL},
};
