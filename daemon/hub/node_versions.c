#include "daemon/hub/node_versions.h"

#include "common/clock.h"
#include "common/hub_client.h"
#include "common/name_table.h"
#include "common/text.h"

#include <string.h>

#define HOSTS_MAX 100000
#define ODD_HOSTS_LISTED 20

struct host {
    char release[64];
    int64_t ahead_ms;
};

static GHashTable *hosts;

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
        hosts = name_table_new(g_free);
    if (g_hash_table_size(hosts) >= HOSTS_MAX)
        g_hash_table_remove_all(hosts);
    struct host *heard = name_table_entry(hosts, host, sizeof *heard);
    TEXT_COPY(heard->release, release);
    heard->ahead_ms = time_ms - wall_ms();
}

static void add_if_odd(void *name, void *entry, void *odd)
{
    const struct host *host = entry;
    bool is_odd =
        strcmp(host->release, PACKAGE_VERSION) != 0 || llabs(host->ahead_ms) > CLOCK_SLACK_MS;
    if (is_odd && json_array_size(odd) < ODD_HOSTS_LISTED)
        json_array_append_new(odd,
                              json_pack("{s:s, s:s, s:I}", "host", name, "release", host->release,
                                        "ahead_ms", (json_int_t)host->ahead_ms));
}

json_t *node_versions_summary(void)
{
    json_t *odd = json_array();
    if (hosts)
        g_hash_table_foreach(hosts, add_if_odd, odd);
    return json_pack("{s:I, s:o}", "count", (json_int_t)(hosts ? g_hash_table_size(hosts) : 0),
                     "odd", odd);
}
