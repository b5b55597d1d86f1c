/* Where the plugin, the agent and the daemon of one host leave things for each other. */
#pragma once

#include <sys/stat.h>

/* Never under --prefix, which is often a file system that the nodes share. */
#define RUN_FOLDER "/run/retryd"
/* The agent's copies of the controller's nodes, partitions and limits. */
#define CACHE_FOLDER RUN_FOLDER "/cache"
/* The agents' locks, the changes that wait for their turn, and what each GPU is. */
#define AGENTS_FOLDER RUN_FOLDER "/agents"

/* The socket of each job's agent. An empty file in its place says that the job is to have none. */
#define JOBS_FOLDER RUN_FOLDER "/jobs"
/* Each attempt's journal. It outlives a reboot, and the daemon's user cannot write to it. */
#define JOURNALS_FOLDER "/var/lib/retryd-agent"

/* The number changes with struct witness_entry, as running jobs keep the map that they opened. */
#define WITNESS_FOLDER "/sys/fs/bpf/retryd-3"
#define WITNESS_MAP_PATH WITNESS_FOLDER "/steps"
#define WITNESS_MEMBERS_PATH WITNESS_FOLDER "/members"
#define GUARD_JOBS_PATH WITNESS_FOLDER "/jobs"
#define FILE_JOBS_PATH WITNESS_FOLDER "/file_jobs"
#define FILES_PATH WITNESS_FOLDER "/files"
#define INODES_PATH WITNESS_FOLDER "/inodes"
/* A line for each part that the kernel did not take, with the cause. */
#define WITNESS_FAILURES_PATH RUN_FOLDER "/witness-failures"

/* Makes a folder in RUN_FOLDER that only root can open. */
static inline void make_run_folder(const char *path)
{
    /* The socket lives in RUN_FOLDER too, so the umask must not close it to users. */
    if (mkdir(RUN_FOLDER, 0755) == 0)
        chmod(RUN_FOLDER, 0755);
    mkdir(path, 0700);
}
