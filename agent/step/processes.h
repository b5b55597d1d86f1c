/* The processes of a step: those in its cgroup, or else the descendants of its tasks. */
#pragma once

#include "agent/step/cgroup.h"

#include <stdbool.h>
#include <stdint.h>
#include <sys/types.h>

#define PROCESSES_MAX 32768

/* All zeros is an empty list. */
struct pid_list {
    pid_t *pids;
    size_t count;
};

void pid_list_add(struct pid_list *list, pid_t pid);
bool pid_list_has(const struct pid_list *list, pid_t pid);
void pid_list_remove(struct pid_list *list, pid_t pid);
void pid_list_free(struct pid_list *list);
#define AUTO_PID_LIST __attribute__((cleanup(pid_list_free)))

struct pid_list processes_list(const struct cgroup *cgroup, const struct pid_list *tasks);

/* Visits /proc/PID/task/TID for each thread. */
void processes_each_thread(pid_t pid, void (*visit)(const char *folder, void *context),
                           void *context);

/* Of a process's or a thread's folder. The fields are numbered as in proc(5). */
struct process_stat {
    char name[16];
    char state;
    int64_t fields[32];
};
bool process_stat_read(const char *folder, struct process_stat *stat);

/* True if it is gone, or a signal is ending it. */
bool process_is_dying(pid_t pid);

/* Until it has run its program, a task has slurmstepd's limits and files. True too if it is gone.
 */
bool process_is_slurms(pid_t pid);

bool process_has_ended(pid_t pid);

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

/* A step's processes, listed anew only when one of them has run. All zeros at first. */
struct process_watch {
    struct pid_list processes;
    int64_t cpu_ns;
    bool was_still;
};

/* True if none of them has run since the look before last, so that /proc has nothing new to say. */
bool process_watch_finds_sleep(struct process_watch *watch, const struct cgroup *cgroup,
                               const struct pid_list *tasks);
