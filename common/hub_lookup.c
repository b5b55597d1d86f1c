#include "common/hub_lookup.h"

#include "common/clock.h"

#include <errno.h>
#include <poll.h>
#include <pthread.h>
#include <sys/eventfd.h>

/* A stack counts against ulimit -d, and the caller may be within a guarded job. */
#define STACK_BYTES (256 * KIB)

struct lookup {
    struct hub_address hub;
    pthread_t thread;
    int done_fd;
    int status;
    struct addrinfo *addresses;
};

static void *ask_name_service(void *argument)
{
    static const struct addrinfo hints = {.ai_socktype = SOCK_STREAM, .ai_flags = AI_NUMERICSERV};
    struct lookup *lookup = argument;
    lookup->status = getaddrinfo(lookup->hub.host, lookup->hub.port, &hints, &lookup->addresses);
    eventfd_write(lookup->done_fd, 1);
    return NULL;
}

/* Not getaddrinfo_a(), which now and then takes the end of one lookup for that of the next. */
static struct lookup *start(const struct hub_address *hub)
{
    struct lookup *lookup = malloc(sizeof *lookup);
    if (!lookup)
        return NULL;
    *lookup = (struct lookup){.hub = *hub, .done_fd = eventfd(0, EFD_CLOEXEC)};
    int cause = lookup->done_fd < 0 ? errno : 0;
    pthread_attr_t attributes;
    pthread_attr_init(&attributes);
    pthread_attr_setstacksize(&attributes, STACK_BYTES);
    if (cause == 0)
        cause = pthread_create(&lookup->thread, &attributes, ask_name_service, lookup);
    pthread_attr_destroy(&attributes);
    if (cause == 0)
        return lookup;
    cleanup_fd(&lookup->done_fd);
    free(lookup);
    errno = cause;
    return NULL;
}

struct addrinfo *hub_look_up(const struct hub_address *hub, int64_t deadline_ms,
                             struct error *error)
{
    static _Thread_local struct lookup *unfinished;
    if (!unfinished && !(unfinished = start(hub))) {
        error_set(error, "cannot look up the hub %s: %m", hub->host);
        return NULL;
    }
    if (!wait_for_fd(unfinished->done_fd, POLLIN, deadline_ms)) {
        error_set(error, "cannot look up the hub %s: no answer in time", hub->host);
        return NULL;
    }
    AUTO_FREE struct lookup *lookup = unfinished;
    unfinished = NULL;
    pthread_join(lookup->thread, NULL);
    close(lookup->done_fd);
    if (lookup->status != 0)
        error_set(error, "cannot look up the hub %s: %s", hub->host, gai_strerror(lookup->status));
    return lookup->addresses;
}
