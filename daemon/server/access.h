/* Who may see whose history. */
#pragma once

#include "common/config.h"

#include <sys/types.h>

/* Root, the admin group, or anyone where the history is open. */
bool access_sees_all(const struct config *config, uid_t peer);

/* Takes from rows of attempts what only a job's owner and root may read: how it was submitted. */
void access_hide_private(json_t *rows, uid_t peer);
