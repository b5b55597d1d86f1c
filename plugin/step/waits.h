/* What a stalled step's processes are waiting on, in words. */
#pragma once

#include "plugin/step/processes.h"

/* As "python3 on a connection to 10.0.0.7:8786; sleep on a timer". */
void waits_describe(const struct pid_list *processes, char *text, size_t size);
