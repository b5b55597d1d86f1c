/* The suggestion that `suggest` prints, and that `why` gives as its advice. */
#pragma once

#include "cli/attempts.h"
#include "rules/sizing/suggestion.h"

/* Complains if it fails. */
enum exit_status sizes_fetch(struct query query, struct suggestion *suggestion);

/* Where the attempt's advice is a size or a time, or it succeeded: puts in what its history
 * suggests. */
void sizes_advise(struct attempt *attempt);
