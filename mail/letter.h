/* The mail for an event. */
#pragma once

#include "common/text.h"

#include <jansson.h>

/* An address with no @ is in the domain. */
struct addresses {
    const char *domain;
    const char *admin;
    const char *from;
};

#define RECIPIENTS_MAX 8

struct letter {
    char from[512];
    char to[RECIPIENTS_MAX][512];
    size_t recipient_count;
    char *text; /* with its headers, and CRLF; the caller frees it */
};

/* False if the event calls for none. */
bool letter_write(const json_t *event, const struct addresses *addresses, struct letter *letter);
