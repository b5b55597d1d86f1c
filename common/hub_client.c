#include "common/hub_client.h"

#include "common/clock.h"
#include "common/config.h"
#include "common/munge.h"
#include "common/text.h"
#include "common/wire.h"

#include <errno.h>
#include <netdb.h>
#include <poll.h>
#include <pthread.h>
#include <string.h>
#include <strings.h>
#include <sys/eventfd.h>
#include <sys/random.h>

#define AUTO_ADDRESSES __attribute__((cleanup(free_addresses)))
#define CONNECT_MS (5 * SECOND_MS)
#define OWN_LOOKUP_MS (10 * SECOND_MS)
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

/*
 * The caller frees the addresses with freeaddrinfo(). A lookup that misses the deadline goes on,
 * and this thread's next call waits for it rather than start another.
 */
static struct addrinfo *hub_look_up(const struct hub_address *hub, int64_t deadline_ms,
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

static void free_addresses(struct addrinfo **addresses)
{
    if (*addresses)
        freeaddrinfo(*addresses);
}

static bool is_own_address(const struct addrinfo *address)
{
    /*
     * connect() on a UDP socket sends nothing, but picks a source address. That equals the target
     * only on the same host.
     */
    AUTO_CLOSE int fd = socket(address->ai_family, SOCK_DGRAM | SOCK_CLOEXEC, 0);
    struct sockaddr_storage source;
    socklen_t size = sizeof source;
    char from[NI_MAXHOST];
    char to[NI_MAXHOST];
    return connect(fd, address->ai_addr, address->ai_addrlen) == 0 &&
           getsockname(fd, (struct sockaddr *)&source, &size) == 0 &&
           getnameinfo((struct sockaddr *)&source, size, from, sizeof from, NULL, 0,
                       NI_NUMERICHOST) == 0 &&
           getnameinfo(address->ai_addr, address->ai_addrlen, to, sizeof to, NULL, 0,
                       NI_NUMERICHOST) == 0 &&
           (strcmp(from, to) == 0 || text_starts_with(to, "127."));
}

enum hub_place hub_find(const struct config *config, struct error *error)
{
    char own[HOST_NAME_MAX + 1] = "";
    if (!config->hub.host[0])
        return HUB_IS_ELSEWHERE;
    if (gethostname(own, sizeof own) == 0 && strcasecmp(own, config->hub.host) == 0)
        return HUB_IS_HERE;
    AUTO_ADDRESSES struct addrinfo *addresses =
        hub_look_up(&config->hub, steady_ms() + OWN_LOOKUP_MS, error);
    for (const struct addrinfo *address = addresses; address; address = address->ai_next)
        if (is_own_address(address))
            return HUB_IS_HERE;
    return addresses ? HUB_IS_ELSEWHERE : HUB_IS_UNKNOWN;
}

static int connect_to(const struct addrinfo *address, int64_t deadline_ms)
{
    int fd = socket(address->ai_family, SOCK_STREAM | SOCK_NONBLOCK | SOCK_CLOEXEC, 0);
    int cause = 0;
    socklen_t size = sizeof cause;
    if (fd < 0 ||
        (connect(fd, address->ai_addr, address->ai_addrlen) < 0 && errno != EINPROGRESS) ||
        !wait_for_fd(fd, POLLOUT, deadline_ms) ||
        getsockopt(fd, SOL_SOCKET, SO_ERROR, &cause, &size) < 0)
        cause = errno;
    if (cause == 0)
        return fd;
    cleanup_fd(&fd);
    errno = cause;
    return -1;
}

static int connect_to_hub(const struct config *config, int64_t deadline_ms, struct error *error)
{
    AUTO_ADDRESSES struct addrinfo *addresses = hub_look_up(&config->hub, deadline_ms, error);
    for (const struct addrinfo *address = addresses; address; address = address->ai_next) {
        /* An address that swallows packets must leave time for the next. */
        int fd =
            connect_to(address, address->ai_next ? (steady_ms() + deadline_ms) / 2 : deadline_ms);
        if (fd >= 0)
            return fd;
        error_set(error, "cannot reach the hub at %s:%s: %m", config->hub.host, config->hub.port);
    }
    return -1;
}

char *hub_encode_request(const struct config *config, json_t *request, struct error *error)
{
    uint64_t nonce;
    if (getrandom(&nonce, sizeof nonce, 0) < 0) {
        error_set(error, "getrandom: %m");
        return NULL;
    }
    json_object_set_new(request, "nonce", json_integer((json_int_t)(nonce % FIELD_NUMBER_MAX)));
    return munge_wrap(config, request, DAEMON_UID, error);
}

bool hub_has_our_release(const json_t *answer)
{
    const char *release = json_string_value(json_object_get(answer, "release"));
    return release && strcmp(release, PACKAGE_VERSION) == 0;
}

json_t *hub_decode_answer(const struct config *config, const json_t *request, const char *line,
                          struct error *error)
{
    char who[sizeof config->hub.host + 32] = "";
    TEXT_APPEND(who, "the hub at %s:%s", config->hub.host, config->hub.port);
    /* A hub that cannot tell who is asking refuses in the clear. Nothing else is taken so. */
    if (!line || line[0] == '{') {
        json_auto_t *clear = line ? json_loads(line, 0, NULL) : NULL;
        bool is_refusal = json_is_string(json_object_get(clear, "error"));
        return wire_unless_refusal(is_refusal ? clear : NULL, who, error);
    }
    uid_t sender;
    json_auto_t *answer = munge_open(config, line, SIZE_MAX, &sender, error);
    if (!answer)
        error_set(error, "the answer of %s is refused: %s", who, error->text);
    else if (sender != DAEMON_UID)
        error_set(error, "the answer of %s is refused: it is from uid %u, not root", who, sender);
    else if (!json_equal(json_object_get(answer, "answers"), json_object_get(request, "nonce")))
        error_set(error, "the answer of %s is refused: it is to another request", who);
    else if (json_object_get(answer, "error") && !hub_has_our_release(answer))
        error_set(error,
                  "%s has another release than this host's " PACKAGE_VERSION ". Give both the same",
                  who);
    else
        return wire_unless_refusal(answer, who, error);
    return NULL;
}

json_t *hub_call(const struct config *config, json_t *request, int64_t timeout_ms,
                 struct error *error)
{
    int64_t deadline_ms = steady_ms() + timeout_ms;
    AUTO_CLOSE int fd = connect_to_hub(config, min64(deadline_ms, steady_ms() + CONNECT_MS), error);
    AUTO_FREE char *line = fd >= 0 ? hub_encode_request(config, request, error) : NULL;
    if (!line)
        return NULL;
    AUTO_FREE char *answer = wire_exchange(fd, line, deadline_ms);
    return hub_decode_answer(config, request, answer, error);
}

json_t *hub_forward_request(json_t *reports)
{
    char host[HOST_NAME_MAX + 1] = "";
    gethostname(host, sizeof host);
    TEXT_COPY(host, host);
    return json_pack("{s:s, s:s, s:I, s:o}", "op", "store-batch", "host", host, "time_ms",
                     (json_int_t)wall_ms(), "reports", reports);
}
