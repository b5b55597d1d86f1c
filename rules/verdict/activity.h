/* What a job was doing in the last third of its life, which is what held it up. Pure. */
#pragma once

#include "common/reasons.h"
#include "common/records/evidence.h"

/* Averages over that time. */
struct activity {
    enum hint kind;
    int64_t span_ms;
    double busy_cpus;
    double runnable_threads;
    double blocked_threads;
    double io_kb_per_s;
    double memory_stall_share;
    double faults_per_s;
};

struct activity activity_of(const struct evidence *evidence);

/* Was it computing, moving data or writing in its last moments? */
bool was_active_at_end(const struct evidence *evidence);
