#include "daemon/hub/node_versions.h"

#include "common/clock.h"
#include "common/hub_client.h"

#include <string.h>

#define HOSTS_MAX 100000
#define ODD_HOSTS_LISTED 20

/* A host that is like the hub has null. */
static json_t *hosts;

void node_versions_note(const json_t *request)
{
    const char *host;
    const char *release;
    json_int_t time_ms;
    if (json_unpack((json_t *)request, "{s:s, s:s, s:I}", "host", &host, "release", &release,
                    "time_ms", &time_ms) < 0 ||
        time_ms < 0 || strlen(host) + strlen(release) > 512)
        return;
    if (!hosts)
        hosts = json_object();
    if (json_object_size(hosts) >= HOSTS_MAX)
        json_object_clear(hosts);
    json_int_t ahead_ms = time_ms - wall_ms();
    bool is_odd = strcmp(release, PACKAGE_VERSION) != 0 || llabs(ahead_ms) > CLOCK_SLACK_MS;
    json_object_set_new(hosts, host,
                        is_odd ? json_pack("{s:s, s:s, s:I}", "host", host, "release", release,
                                           "ahead_ms", ahead_ms)
                               : json_null());
}

json_t *node_versions_summary(void)
{
    json_t *odd = json_array();
    for (void *entry = json_object_iter(hosts); entry && json_array_size(odd) < ODD_HOSTS_LISTED;
         entry = json_object_iter_next(hosts, entry))
        if (json_is_object(json_object_iter_value(entry)))
            json_array_append(odd, json_object_iter_value(entry));
    return json_pack("{s:I, s:o}", "count", (json_int_t)json_object_size(hosts), "odd", odd);
}
