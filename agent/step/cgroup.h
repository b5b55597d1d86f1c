/* A step's memory cgroup, v1 or v2: finding it, making one where Slurm made none, capping it. */
#pragma once

#include "common/step_plan.h"

#include <sys/types.h>

struct cgroup {
    int version; /* 0 if the step has no memory cgroup */
    bool is_ours;
    pid_t stepd_pid; /* which is never among its processes */
    char job[CGROUP_PATH_SIZE];
    char step[CGROUP_PATH_SIZE];    /* without slurmstepd, where Slurm parts them */
    char task[CGROUP_PATH_SIZE];    /* of the task that was looked up last */
    char freezer[CGROUP_PATH_SIZE]; /* in v1, a hierarchy of its own */
};

/* From /proc/PID/cgroup, as Slurm's own layout changes between releases. */
void cgroup_find(pid_t task, struct cgroup *cgroup);

/* The same from the folder of one of its tasks. */
void cgroup_at(const char *path, struct cgroup *cgroup);

/* For a site whose jobs have no memory cgroup: makes one, and moves the task there. */
bool cgroup_create(pid_t task, int64_t job_id, const char *step_name, struct cgroup *cgroup,
                   struct error *error);

/* Removes what cgroup_create() made. False while processes are left in it. */
bool cgroup_remove(const struct cgroup *cgroup);

/* Only ever lowers a limit. */
bool cgroup_cap(const struct cgroup *cgroup, const struct memory_caps *caps, struct error *error);

/* Undoes that. Slurm's own limits, job_mb and step_mb, may be UNSET for none. */
void cgroup_uncap(const struct cgroup *cgroup, const struct memory_caps *caps, int64_t job_mb,
                  int64_t step_mb);

/* Visits the step's folder and those of its tasks, the deepest first. */
void cgroup_walk(const struct cgroup *cgroup, void (*visit)(const char *folder, void *context),
                 void *context);

bool cgroup_is_frozen(const struct cgroup *cgroup);
