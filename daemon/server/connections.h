/* Clients of the sockets. None can block the daemon, and no user can crowd out root or another. */
#pragma once

#include "daemon/server/service.h"

#include <systemd/sd-event.h>

bool connections_start(sd_event *loop, struct service *service, struct error *error);

/* On the hub's socket every message is a MUNGE credential; on the other, the kernel names the peer.
 */
bool connections_accept_on(int listen_fd, bool uses_munge, struct error *error);

/* Stores and answers what has been taken, and hangs up. */
void connections_stop(void);

/* Commits, and sends the answers that were waiting for that. Call it before any other commit. */
void connections_commit(void);
