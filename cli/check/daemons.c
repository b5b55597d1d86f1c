#include "cli/check/daemons.h"

#include "cli/check/findings.h"
#include "common/clock.h"
#include "common/hub_client.h"
#include "common/run_folder.h"
#include "common/text.h"
#include "common/wire.h"

#include <errno.h>
#include <grp.h>
#include <string.h>
#include <sys/stat.h>

static json_int_t number(const json_t *object, const char *key)
{
    return json_integer_value(json_object_get(object, key));
}

static const char *text(const json_t *object, const char *key)
{
    const char *value = json_string_value(json_object_get(object, key));
    return value ? value : "unknown";
}

static bool check_local(const struct config *config)
{
    struct error error;
    json_auto_t *request = json_pack("{s:s}", "op", "status");
    json_auto_t *status = wire_call(config->socket, request, CHECK_DEADLINE_MS, &error);
    if (!status && config->hub.host[0] && access(RUN_FOLDER, F_OK) < 0) {
        found(FINE, "no daemon runs here, and a submit host needs none");
        return true;
    }
    if (!status) {
        found(FAULT, "%s. Start it: systemctl enable --now retryd", error.text);
        return false;
    }
    if (strcmp(text(status, "release"), PACKAGE_VERSION) == 0)
        found(FINE, "the daemon answers on %s", config->socket);
    else
        found(FAULT, "the daemon is release %s, not %s. Restart it: systemctl restart retryd",
              text(status, "release"), PACKAGE_VERSION);
    if (json_object_get(status, "why_root"))
        found(NOTE, "the daemon runs as root: %s. See \"The daemon's user\" in install.md",
              text(status, "why_root"));
    if (number(status, "spooled") > 0)
        found(NOTE, "%lld reports wait in %s. If they stay, the daemon's log says why",
              number(status, "spooled"), config->spool);
    if (number(status, "unsent") > 0)
        found(NOTE, "%lld reports wait for the hub. If they stay, the daemon's log says why",
              number(status, "unsent"));
    return true;
}

static void check_likeness(const char *host, const char *release, const char *hubs_release,
                           int64_t ahead_ms)
{
    if (strcmp(release, hubs_release) != 0)
        found(FAULT, "%s has release %s, and the hub %s. Its reports wait until both have the same",
              host, release, hubs_release);
    if (llabs(ahead_ms) > CLOCK_SLACK_MS)
        found(FAULT,
              "the clock of %s is %s %s the hub's. Set up NTP: at 5m, MUNGE refuses its messages",
              host, format_duration(llabs(ahead_ms)).text, ahead_ms > 0 ? "ahead of" : "behind");
}

static bool check_hub(const struct config *config)
{
    struct error error;
    json_auto_t *request = json_pack("{s:s}", "op", "status");
    int64_t asked_ms = wall_ms();
    json_auto_t *status = hub_call(config, request, CHECK_DEADLINE_MS, &error);
    if (!status) {
        found(FAULT, "%s. %s", error.text,
              strstr(error.text, "MUNGE")
                  ? "Both hosts need a running munged, one key, and clocks within 5m"
                  : "There, retryd must run with the same hub setting, and its port must be open");
        return false;
    }
    const json_t *nodes = json_object_get(status, "nodes");
    const json_t *odd = json_object_get(nodes, "odd");
    int faults = findings_count_faults();
    found(FINE, "the hub answers at %s:%s, and has heard from %lld nodes", config->hub.host,
          config->hub.port, number(nodes, "count"));
    /* A submit host sends no reports, so any release will do for it. */
    check_likeness("this host",
                   access(RUN_FOLDER, F_OK) == 0 ? PACKAGE_VERSION : text(status, "release"),
                   text(status, "release"), (asked_ms + wall_ms()) / 2 - number(status, "time_ms"));
    for (size_t i = 0; i < json_array_size(odd); i++) {
        const json_t *node = json_array_get(odd, i);
        check_likeness(text(node, "host"), text(node, "release"), text(status, "release"),
                       number(node, "ahead_ms"));
    }
    if (findings_count_faults() == faults)
        found(FINE, "their clocks and this host's agree with the hub's");
    return true;
}

/* The path is the hub's, and other hosts share its file. */
static void check_hubs_settings(const struct config *config)
{
    struct error said_below;
    struct stat status;
    char program[sizeof config->on_event] = "";
    TEXT_APPEND(program, "%.*s", (int)strcspn(config->on_event, " \t"), config->on_event);
    if (config->drain_suspects > 0 && !config->hub.host[0])
        found(NOTE, "drain-suspects does nothing without a hub");
    if (!program[0] || (config->hub.host[0] && hub_find(config, &said_below) != HUB_IS_HERE))
        return;
    if (stat(program, &status) < 0)
        found(FAULT, "on-event: %s: %s", program, strerror(errno));
    else if (!S_ISREG(status.st_mode) || !(status.st_mode & S_IXOTH))
        found(FAULT, "on-event: the user " EVENT_USER " cannot run %s. Give it mode 755", program);
    else if (text_starts_with(program, "/home/") || text_starts_with(program, "/root/") ||
             text_starts_with(program, "/tmp/"))
        found(NOTE, "on-event: retryd.service hides /home, /root and /tmp. Move %s to /usr/local",
              program);
}

bool check_daemons(const struct config *config)
{
    if (config->admin_group[0] && !getgrnam(config->admin_group))
        found(FAULT, "admin-group: there is no group '%s'", config->admin_group);
    check_hubs_settings(config);
    bool answers = check_local(config);
    return (!config->hub.host[0] || check_hub(config)) && answers;
}
