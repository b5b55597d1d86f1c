/* What a job was doing in the last third of its life, which is what held it up. Pure. */
#pragma once

#include "common/records/report.h"

enum activity_kind {
    ACTIVITY_UNCLEAR,
    ACTIVITY_CPU_BOUND,
    ACTIVITY_TOO_FEW_CPUS,
    ACTIVITY_IO_WAIT,
    ACTIVITY_MEMORY_PRESSURE,
    ACTIVITY_IDLE,
};

/* Averages over that time. */
struct activity {
    enum activity_kind kind;
    int64_t span_ms;
    double busy_cpus;
    double runnable_threads;
    double blocked_threads;
    double io_kb_per_s;
    double memory_stall_share;
    double faults_per_s;
};

struct activity activity_of(const struct report *report);
