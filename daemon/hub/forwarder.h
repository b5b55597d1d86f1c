/* On a node: hands the outbox to the hub, and keeps each report until the hub has it on disk. */
#pragma once

#include "daemon/server/service.h"

#include <systemd/sd-event.h>

/* What one message carries, with room for its other keys. */
#define FORWARD_BATCH_BYTES ((size_t)60 * 1024)
#define FORWARD_DEADLINE_MS (10 * SECOND_MS)

bool forwarder_start(sd_event *loop, struct service *service, struct error *error);
