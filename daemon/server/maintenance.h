/* The daemon's chores: the spool, old history, and the review of suspect nodes. */
#pragma once

#include "daemon/server/service.h"

#include <systemd/sd-event.h>

/* The first batch is done before this returns, so a short spool is in the history at start-up. */
bool maintenance_start(sd_event *loop, struct service *service, struct error *error);

/* Has the suspect nodes reviewed whenever that is due. */
bool suspect_timer_start(sd_event *loop, struct service *service, struct error *error);
