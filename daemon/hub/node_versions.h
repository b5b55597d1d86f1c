/* What the hub has heard from each node's daemon since it started: its release and its clock. */
#pragma once

#include <jansson.h>

/* From a forward request. */
void node_versions_note(const json_t *request);

/* `count`, and some that are `odd`, each with host, release and ahead_ms. The caller owns it. */
json_t *node_versions_summary(void);
