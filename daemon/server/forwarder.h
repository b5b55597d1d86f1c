/* On a node: hands the outbox to the hub, and keeps each report until the hub has it on disk. */
#pragma once

#include "daemon/server/service.h"

#include <systemd/sd-event.h>

/* When all nodes come back at once, the last in the queue must not give up and join it again. */
#define FORWARD_DEADLINE_MS (2 * MINUTE_MS)

bool forwarder_start(sd_event *loop, struct service *service, struct error *error);
