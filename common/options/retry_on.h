/* The grammar of --retry-on=WHEN:CHANGES, and which of its rules an ending meets. Pure. */
#pragma once

#include "common/options/retry.h"
#include "common/reasons.h"

/* Parts the rules of an option that was given several times. */
#define RETRY_ON_SEPARATOR ";"

bool retry_on_check(const char *rules, struct error *error);

/* The change of the rule with that index. False past the last. */
bool retry_on_change(const char *rules, size_t index, struct change *change);

/* What a rule can ask about. A number that does not apply is UNSET. */
struct ending {
    int64_t exit_code;
    int64_t signal;
    enum hint hint;
};

/* The last rule that the ending meets gives the change. False if it meets none. */
bool retry_on_find(const char *rules, struct ending ending, struct change *change);
