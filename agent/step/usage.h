/* One reading of what a step is using, from its processes and its cgroup. */
#pragma once

#include "agent/step/processes.h"

/* What this node cannot measure is UNSET. */
struct usage {
    int64_t time_ms; /* steady */
    /* Suspended, or waiting out its jitter: time that says nothing about the job. */
    bool is_paused;

    /* Memory that cannot be dropped: private, shared and swapped. */
    int64_t need_kb;
    int64_t shared_kb;
    /* Pages of files, counted once for each process that maps them. */
    int64_t mapped_kb;
    /* The most that any one process has had resident, and how much of that may be mapped files. */
    int64_t process_peak_kb;
    int64_t process_mapped_kb;
    /* The most that any one has of what RLIMIT_DATA counts, and has had of what RLIMIT_AS does. */
    int64_t process_data_kb;
    int64_t process_address_kb;
    /* The resident peak of processes that have ended. It is known only once their task has. */
    int64_t ended_peak_kb;
    /* The cgroup's high-water mark includes cache. */
    int64_t cgroup_peak_kb;
    int64_t cgroup_cache_kb;
    /* The heap size that a JVM or Node was given; 0 if it chose its own. */
    int64_t heap_limit_mb;
    /* One whose size is yet to be looked up, or 0. */
    pid_t runtime_pid;
    char runtime_name[16];

    /* Threads, at this instant. */
    int64_t runnable;
    int64_t blocked;

    /* Since the step began. These can fall, when a process ends that no process of ours reaps. */
    int64_t cpu_ms;
    int64_t read_bytes;
    int64_t written_bytes;
    int64_t sent_bytes; /* by write() alone: a short line moves this, but dirties no new page */
    int64_t major_faults;
    int64_t memory_stall_ms;

    int64_t gpu_busy_ms; /* of the whole job */
};

/*
 * reaper is the step's slurmstepd once a task has ended, or 0. Runtimes up to that pid are known.
 */
void usage_read(const struct cgroup *cgroup, const struct pid_list *tasks, pid_t reaper,
                pid_t known_runtime, struct usage *usage);
