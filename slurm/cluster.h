/* Reads what the nodes, the partitions, the QOS and the associations would allow a user's jobs. */
#pragma once

#include "common/records/cluster.h"
#include "slurm/rows.h"

/* A cluster_reader. Accounting limits are never more than a moment old. */
bool cluster_read(int64_t uid, int64_t max_age_ms, struct cluster *cluster, struct error *error);

/* A reservation_reader. */
bool cluster_read_reservation(const char *names, int64_t *end_ms, struct error *error);

/* Rows of struct partition, or of struct node, as they are now. */
bool cluster_read_partitions(struct rows *partitions, struct error *error);
bool cluster_read_nodes(struct rows *nodes, struct error *error);

/* False also if that cannot be told. */
bool cluster_has_one_node(void);

/* The first node of the list that is down, or NULL. */
const char *first_node_down(const struct rows *nodes, const char *node_list);

/* The node that we run on, from a copy that may be minutes old. */
bool cluster_read_node(const char *name, struct node *node, struct error *error);

/* Leaves alone a node that has just been drained or set down, so that its reason stays. */
bool cluster_drain(const char *name, const char *reason, struct error *error);

/* How long Slurm now lets a job of that partition run past its time limit. */
bool cluster_read_over_time(const char *partition, int64_t *over_time_s, struct error *error);
