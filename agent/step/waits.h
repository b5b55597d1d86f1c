/* What a stalled step's processes are doing, in words. */
#pragma once

#include "agent/step/processes.h"
#include "common/records/usage.h"

struct doings {
    char waiting_on[PROCESS_NOTES_SIZE]; /* "python3 on a connection to 10.0.0.7:8786; sleep on a
                                            timer" */
    char busy[PROCESS_NOTES_SIZE];       /* "python3 (pid 4711), mostly in its own code" */
};

struct doings waits_describe(const struct pid_list *processes);

/* Is one of them waiting for a disk, a file server or a connection? */
bool waits_for_io(const struct pid_list *processes);
