/* The agent's dealings with this host's daemon and with the hub. None waits for long. */
#pragma once

#include "agent/job.h"
#include "common/query.h"
#include "common/slot_request.h"

/* Takes the request. NULL if there is no hub, or it is away; the caller owns the answer. */
json_t *history_call_hub(struct job *job, json_t *request);

/*
 * A page of the owner's attempts from the hub, then one from this node. The caller owns the rows.
 */
json_t *history_find_attempts(struct job *job, struct query query);

/* False if no hub answered. *wait_ms is UNSET if the wait would have been too long. */
bool history_book_slot(struct job *job, const struct slot_request *slot, int64_t *wait_ms);

/* Straight to the hub, with that role. False unless the hub has it on disk. */
bool history_send_to_hub(struct job *job, enum role role);

/* To the hub, or to the daemon if there is none. False unless that has it on disk. */
bool history_store_now(struct job *job, const struct report *report);

/* Of a retry under way, which the journal has too: to the daemon, or else to the hub. */
void history_tell(struct job *job);

/* Of a complete attempt: to the daemon, or else to its spool. */
bool history_deliver(struct job *job);

/* False unless the daemon has it on disk, and will fetch the controller's word on it. */
bool history_store_success(struct job *job, const struct report *report);

/* One page of the owner's briefs, from the hub if there is one; or NULL. The caller owns it. */
json_t *history_find_briefs(struct job *job, struct query query);

/* Would every attempt that has ended be in what was last read? */
bool history_is_whole(struct job *job);
