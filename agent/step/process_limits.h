/* A process's ulimits, from /proc, which unlike prlimit() needs no capability. */
#pragma once

#include <stdbool.h>
#include <stdint.h>
#include <sys/types.h>

/* Soft limits, but for the one that says otherwise. UINT64_MAX is none. */
struct process_limits {
    uint64_t file_bytes;
    uint64_t data_bytes;
    uint64_t hard_data_bytes;
    uint64_t stack_bytes;
    uint64_t processes;
    uint64_t open_files;
};

bool process_limits_read(pid_t pid, struct process_limits *limits);
