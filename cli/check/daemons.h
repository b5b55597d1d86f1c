/* Do this host's daemon and the hub answer, and do their releases and clocks agree? */
#pragma once

#include "common/config.h"

/* False if one that this host needs does not answer. */
bool check_daemons(const struct config *config);
