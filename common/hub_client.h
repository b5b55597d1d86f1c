/* Calls to the hub, over TCP. docs/protocol.md describes them. */
#pragma once

#include "common/config.h"

/* Is the hub this very host: by its name, or by an address that the name has? */
bool hub_is_here(const struct config *config);

/* As wire_call(). The answer is root's, and is the answer to this very request. */
json_t *hub_call(const struct config *config, json_t *request, int64_t timeout_ms,
                 struct error *error);

/* The two halves of hub_call(), for a caller with a connection of its own. The caller owns both. */
char *hub_encode_request(const struct config *config, json_t *request, struct error *error);
json_t *hub_decode_answer(const struct config *config, const json_t *request, const char *line,
                          struct error *error);

/* The request that hands over reports, with who we are. Takes the reference to the array. */
json_t *hub_forward_request(json_t *reports);
