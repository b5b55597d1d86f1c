/* The heap size that a running JVM or Node was told to keep to. */
#pragma once

#include <stdbool.h>
#include <stdint.h>

/* For /proc/PID and the process's name. UNSET for other programs, and 0 if no size was given. */
int64_t heap_flag_mb(const char *folder, const char *name);

bool heap_flag_is_taken_by(const char *name);
