/* Who may see whose history. */
#pragma once

#include "common/config.h"

#include <sys/types.h>

struct access {
    bool sees_all; /* root, the admin group, or anyone where the history is open */
    bool is_admin; /* a member of that group */
    bool is_sure;  /* if not, that is only what was last known */
};

/* Groups are looked up in a thread. If the answer is not sure, on_known is called when it may be.
 */
struct access access_of(const struct config *config, uid_t peer, void (*on_known)(void));

/* Takes from an answer's attempts and briefs what the asker may not see of other users' jobs. */
void access_hide_private(json_t *answer, uid_t peer, struct access access);
