/* The daemon's own work: the spool, what a reboot has killed, and old history. */
#pragma once

#include "daemon/server/service.h"

#include <systemd/sd-event.h>

/* As root: notes which jobs are running here, whatever the clock may say of the last boot. */
void maintenance_prepare(void);

/* The first batch is done before this returns, so a short spool is in the history at start-up. */
bool maintenance_start(sd_event *loop, struct service *service, struct error *error);
