/* The daemon starts as root, and reads what users and the network send as a user of its own. */
#pragma once

#include "common/config.h"
#include "common/owner.h"

/*
 * Makes the history's folder and the spool, and gives them with their files to DAEMON_USER. If that
 * cannot be, they stay root's, and it says why.
 */
bool user_take_over_files(const struct config *config, struct owner *user, struct error *why_not);

/* Also drops every capability. If user is NULL, it keeps its uid and CAP_DAC_OVERRIDE. */
bool user_become(const struct owner *user, struct error *error);
