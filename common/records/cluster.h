/* The controller's nodes, partitions and accounting limits, as slurm/cluster.c reads them. */
#pragma once

#include "common/options/retry.h"
#include "common/records/identity.h"

struct node {
    char name[80];
    char features[256];
    char gres[160];
    bool has_long_lists; /* its features or its GRES were cut short */
    bool is_down;
    bool is_drained;
    bool is_silent;  /* it does not respond, or is not fit to be registered */
    char reason[32]; /* how that begins */
    int64_t mem_mb;
    int64_t cpus;
    int64_t slurmd_start_s;
};

/* A limit of 0 is none. */
struct partition {
    char name[PLACE_NAME_SIZE];
    char qos[PLACE_NAME_SIZE];
    char nodes[32768];
    int64_t max_time_s;
    int64_t default_time_s;
    bool is_default;
    bool limits_submit_hosts; /* AllocNodes */
    int64_t max_cpus_per_node;
    int64_t max_mem_mb;
    int64_t max_mem_per_cpu_mb;
    bool mem_limit_is_clusters;
    int64_t over_time_s; /* how long Slurm lets a job run past its limit */
};

enum tres {
    TRES_CPUS,
    TRES_MEM_MB,
    TRES_COUNT
};

enum tres_limit {
    LIMIT_PER_JOB,
    LIMIT_PER_NODE,
    LIMIT_PER_USER,
    LIMIT_PER_ACCOUNT,
    LIMIT_PER_GROUP,
    LIMIT_MINUTES_PER_JOB,
    LIMIT_COUNT
};

/* A QOS or an association. A limit that is not set is UNSET. */
struct limit_holder {
    int64_t id;
    int64_t parent_id;
    char name[PLACE_NAME_SIZE]; /* of the QOS, or of the association's account */
    int64_t tres[LIMIT_COUNT][TRES_COUNT];
    int64_t wall_s;
    /* Of its budgets in minutes, the least that is neither spent nor promised to a running job. */
    int64_t minutes_left[TRES_COUNT]; /* every TRES but memory counts as CPUs */
    bool is_qos;
    bool overrides_partition_qos;  /* the flag OverPartQOS */
    bool overrides_partition_time; /* the flag PartitionTimeLimit */
    char allowed_qos[512];         /* ",1,5," for those ids; "" if any may be */
};

/* A reservation, or a pending job that could start. */
struct claim {
    char label[64];        /* "job 12", as far as PrivateData lets others know */
    char reservation[128]; /* its name; "" for a job */
    char nodes[1024];      /* "ALL" if they are too many; "" if a job may take any of: */
    char partitions[256];  /* ",a,b,"; "" if they are too many */
    int64_t start_ms;      /* of a job, its --begin */
    int64_t end_ms;
    bool is_planned;
    bool wants_licenses;
};

struct cluster {
    const struct node *nodes;
    size_t node_count;
    const struct partition *partitions;
    size_t partition_count;
    const struct limit_holder *holders; /* every QOS, and one user's associations */
    size_t holder_count;
    int64_t age_ms; /* of the oldest part */
    /* Slurm's host lists are libslurm's to read. -1 if the host is not in the list. */
    int (*position_in_hostlist)(const char *host, const char *list);
    /* Writes "n1,n2,n3" as "n[1-3]". False if that does not fit. */
    bool (*shorten_hostlist)(const char *list, char *text, size_t size);
    /* "ALL" overlaps any list. */
    bool (*hostlists_overlap)(const char *list, const char *other);
};

/* What it points to lasts until the next call. */
typedef bool (*cluster_reader)(int64_t uid, int64_t max_age_ms, struct cluster *cluster,
                               struct error *error);

/* When the last of these reservations ends; UNSET if a job could still start after that. */
typedef bool (*reservation_reader)(const char *names, int64_t *end_ms, struct error *error);
