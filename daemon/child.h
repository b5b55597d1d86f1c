/* The processes that the daemon leaves behind as root. Each ends when the daemon does. */
#pragma once

#include "common/error.h"

#include <sys/types.h>
#include <systemd/sd-event.h>

/* Children that start later close this descriptor. */
void child_withhold(int fd);

/* As fork(). Before any thread starts. */
pid_t child_start(const char *name, struct error *error);

/* Makes the end of any child end the loop, with the status 1. */
bool child_watch_all(sd_event *loop, struct error *error);
