/* What the scoring of nodes reads, and which nodes were last seen out of service. */
#pragma once

#include "daemon/store/store.h"
#include "rules/nodes/sighting.h"

/* nodes is a host list: all that the attempt ran on. */
typedef void (*sighting_reader)(const struct sighting *sighting, const char *nodes, void *context);

/* The id after which come the latest attempts: at most so many, and none that ended before then. */
int64_t node_table_first_id(struct store *store, int64_t most, int64_t since_ms);

/* Reads a batch of the attempts after *id, and moves that on. True if there may be more. */
bool node_table_read_on(struct store *store, int64_t *id, sighting_reader read, void *context);

/* Reads again the job's attempts, up to that id, in which a GPU failed. */
void node_table_read_faults(struct store *store, int64_t job_id, int64_t last_id,
                            sighting_reader read, void *context);

/* Reads when each node was last returned to service. */
void node_table_read_returns(struct store *store,
                             void (*read)(const char *node, int64_t returned_ms));

/* Its keys are the names of those that are out of service. The caller owns the object. */
json_t *node_table_out_of_service(struct store *store);

/* These need store_commit(). */
void node_table_take_out(struct store *store, const char *node);
void node_table_return(struct store *store, const char *node, int64_t now_ms);
