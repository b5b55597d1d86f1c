/* What the daemon does for whom: the meaning of each message, with no sockets in sight. */
#pragma once

#include "daemon/config.h"
#include "daemon/server/store.h"
#include "daemon/spool.h"

#include <sys/types.h>

struct service {
    struct config config;
    struct store *store;
};

/* Always answers, if only with an error. peer comes from the kernel. The caller owns the result. */
json_t *service_answer(struct service *service, uid_t peer, const char *line, size_t length);

json_t *service_refusal(const char *message);

/* A spool_consumer, whose context is the service. */
enum spool_outcome service_take_spooled(const char *path, const json_t *object, void *service);
