/* Clients of the socket. None can block the daemon, and no user can crowd out root or another. */
#pragma once

#include "daemon/server/service.h"

#include <systemd/sd-event.h>

bool connections_accept_on(sd_event *loop, int listen_fd, struct service *service,
                           struct error *error);
void connections_close_all(void);
