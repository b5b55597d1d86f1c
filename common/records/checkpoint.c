#include "common/records/checkpoint.h"

/* Its keys begin with "checkpoint.", which is the path of its members here. */
struct prefixed {
    struct checkpoint checkpoint;
};

const struct field checkpoint_fields[] = {
    TEXT_FIELD(struct prefixed, checkpoint.path, OWNER),
    NUMBER_FIELD(struct prefixed, checkpoint.site_max_resumes, ANYONE),
    EARLIER_SLICES_FIELDS(struct prefixed, checkpoint.earlier),
    LISTING_FIELDS(struct prefixed, checkpoint.first),
    LISTING_FIELDS(struct prefixed, checkpoint.last),
    NUMBER_FIELD(struct prefixed, checkpoint.was_unread, ANYONE),
    TEXT_FIELD(struct prefixed, checkpoint.failure, OWNER),
    {NULL},
};
