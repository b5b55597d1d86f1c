/* The parts of our eBPF programs. A kernel may take some and refuse others. */
#pragma once

#include <stdbool.h>

enum kernel_part {
    PART_PROCESSES, /* all others need it */
    PART_REFUSALS,
    PART_STATIC_DATA,
    PART_GUARD,
    PART_THREAD_HEAPS,
    PART_FILES,
    PART_COUNT
};

struct kernel_part_spec {
    const char *programs[7]; /* NULL ends them; each is pinned under its name */
    const char *with_it;
    const char *without_it;
    const char
        *tracepoints[4]; /* they serve instead on a kernel with no fentry, as RHEL's for arm64 */
};

extern const struct kernel_part_spec kernel_parts[PART_COUNT];

/* Only root can tell: for others it is false, and errno is EACCES. */
bool kernel_part_is_loaded(enum kernel_part part);
