/* Calls to the hub, over TCP. retryd-protocol(7) describes them. */
#pragma once

#include "common/config.h"

/* Two clocks that differ by more than this are worth a word. */
#define CLOCK_SLACK_MS 5000

enum hub_place {
    HUB_IS_ELSEWHERE, /* or there is none */
    HUB_IS_HERE,      /* by this host's name, or by an address that the hub's name has */
    HUB_IS_UNKNOWN    /* its name cannot be looked up */
};

enum hub_place hub_find(const struct config *config, struct error *error);

/* As wire_call(). The answer is root's, and is the answer to this very request. */
json_t *hub_call(const struct config *config, json_t *request, int64_t timeout_ms,
                 struct error *error);

/* The two halves of hub_call(), for a caller with a connection of its own. The caller owns both. */
char *hub_encode_request(const struct config *config, json_t *request, struct error *error);
json_t *hub_decode_answer(const struct config *config, const json_t *request, const char *line,
                          struct error *error);

/* The request that hands over reports, with who we are. Takes the reference to the array. */
json_t *hub_forward_request(json_t *reports);

/* A hub of another release answers searches, but takes no report from this host. */
bool hub_has_our_release(const json_t *answer);
