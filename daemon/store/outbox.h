/* The reports that a node keeps until the hub has them on disk. Changes need store_commit(). */
#pragma once

#include "daemon/store/store.h"

#include <jansson.h>

bool outbox_add(struct store *store, const char *text, struct error *error);

/* For a node that has never had a hub: all of its history is to be sent. */
bool outbox_begin(struct store *store, struct error *error);

/* Appends the oldest ones and their ids: as many as fit in that many bytes, and at least one. */
bool outbox_peek(struct store *store, size_t bytes, json_t *reports, json_t *ids,
                 struct error *error);

/* One that the hub has refused stays, out of the others' way, until outbox_forgive(). */
bool outbox_settle(struct store *store, int64_t id, bool is_stored, struct error *error);
bool outbox_forgive(struct store *store, struct error *error);

int64_t outbox_count(struct store *store);
