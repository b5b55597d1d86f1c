/* Keeps a retry off suspect nodes, or off all nodes like the one that it failed on. Pure. */
#pragma once

#include "common/records/action.h"
#include "common/records/cluster.h"
#include "common/records/evidence.h"

#define SUSPECTS_SIZE 2048

/* Only where other nodes could run it. suspects is a host list. */
void avoid_suspects(const struct cluster *cluster, const struct evidence *attempt,
                    const char *suspects, struct next_attempt *next);

/* The names of the suspects in the daemon's answer to `nodes`, which may be NULL. */
void suspects_from_answer(const json_t *answer, char *list, size_t size);

/* Excludes every node like that one. False, with the reason, if that cannot be done. */
bool exclude_own_kind(const struct cluster *cluster, const char *own_name,
                      struct next_attempt *next, struct error *why_not);
