/* What a running step tells the rest of the cluster, and asks of it. Called in the worker. */
#pragma once

#include "plugin/request.h"
#include "plugin/task/task_page.h"

/* The arguments must outlive the step. agent_request says who the job is, and whether this is a
 * part of it. */
void peers_start(const struct launch *launch, const struct request *request,
                 const struct agent_request *agent_request, const struct task_page *page);

/* Once the script has run for a moment, tells the daemon so, in case the node dies. */
void peers_announce(struct report *report, int64_t age_ms);

/* On a node without the script: gives the hub a failure at once, and progress now and then. */
void peers_share(bool has_failure, bool is_last);

/* On the script's node, which has stalled: have the job's other nodes too? It may take a while. */
bool peers_have_stalled(void);
