/* What the daemon does for whom: the meaning of each message, with no sockets in sight. */
#pragma once

#include "common/config.h"
#include "common/spool.h"
#include "daemon/store/store.h"

#include <sys/types.h>

struct service {
    struct config config;
    struct store *store;
    bool is_hub;
    bool forwards;         /* there is a hub, and it is another host */
    char completes[128];   /* the cluster whose reports will get the controller's word, or "" */
    struct error why_root; /* "" unless the daemon has had to stay root */

    void (*after_commit)(void);
    void (*wake_watcher)(void);
    void (*wake_early_requests)(void);
};

/* The loop's status after a fault that is in the log. */
#define SERVICE_FAULT_LOGGED 2

struct reply {
    json_t *answer;
    bool needs_commit; /* it may be sent only once service_commit() has succeeded */
    bool is_early;     /* there is no answer yet: hand in the request again later */
};

/* The work on a request that needs no store, and so can be done in any thread. It comes first. */
void service_prepare(json_t *request);

/* peer comes from the kernel or from MUNGE. */
struct reply service_answer(struct service *service, uid_t peer, json_t *request);

/* Makes an early request one that gets the best answer there is. */
void service_insist(json_t *request);

bool service_commit(struct service *service, struct error *error);

json_t *service_refusal(const char *message);

/* Stores a report from this host at once. */
bool service_record(struct service *service, const json_t *object, struct error *error);

/* A spool_consumer, whose context is the service. */
enum spool_outcome service_take_spooled(const char *path, const json_t *object, void *service);
