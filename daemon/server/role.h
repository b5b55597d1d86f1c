/* Whether this host is the hub, a node that forwards to one, or alone. */
#pragma once

#include "daemon/server/service.h"

#include <systemd/sd-event.h>

/* As root, as the hub's port may need it. A host that cannot tell yet is a node until it can. */
bool role_find(struct service *service, struct error *error);

/* Once the store is open, and connections are served. */
bool role_start(sd_event *loop, struct service *service, struct error *error);
