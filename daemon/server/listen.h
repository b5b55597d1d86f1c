/* The sockets that the daemon listens on. Each returns a descriptor that does not block, or -1. */
#pragma once

#include "common/error.h"

/* The one that systemd hands over, or else a new one. */
int listen_locally(const char *path, struct error *error);

/* On every address, as slurmctld does. */
int listen_as_hub(const char *port, struct error *error);
