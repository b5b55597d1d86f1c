/* Looks, as the job's owner, at what an attempt has done to its files. */
#pragma once

#include "agent/job.h"
#include "rules/files/touched.h"

/* The times are on the steady clock. */
struct sightings {
    GTree *files;      /* that the kernel or the samples have seen */
    int before_fd;     /* the list_file of the working folder before the attempt, or -1 */
    bool kernel_saw;   /* and not only the samples */
    int64_t sample_ms; /* the last */
    int64_t stop_ms;   /* when it was told to end, or NEVER_MS */
};

/* All that rules/files/fate.h needs to know of them. NULL if the file system does not answer. */
GTree *survey_files(struct job *job, const struct sightings *sightings, int64_t timeout_ms);
