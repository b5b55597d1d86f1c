#include "daemon/server/access.h"

#include "common/clock.h"

#include <grp.h>
#include <pwd.h>

#define GROUPS_MAX 4096
#define REMEMBERED_USERS 256

static bool is_in_group(uid_t uid, const char *name)
{
    static gid_t groups[GROUPS_MAX];
    const struct group *group = getgrnam(name);
    if (!group)
        return false;
    gid_t wanted = group->gr_gid;
    const struct passwd *user = getpwuid(uid);
    int count = GROUPS_MAX;
    if (!user || getgrouplist(user->pw_name, user->pw_gid, groups, &count) < 0)
        return false;
    while (count > 0 && groups[count - 1] != wanted)
        count--;
    return count > 0;
}

bool access_sees_all(const struct config *config, uid_t peer)
{
    /* A directory server can be slow, and everyone waits while it is asked. */
    static struct membership {
        uid_t uid;
        bool is_member;
        int64_t until_ms;
    } remembered[REMEMBERED_USERS];
    if (peer == 0 || config->history_is_open || !config->admin_group[0])
        return peer == 0 || config->history_is_open;
    struct membership *known = &remembered[peer % REMEMBERED_USERS];
    if (known->uid != peer || steady_ms() >= known->until_ms)
        *known = (struct membership){peer, is_in_group(peer, config->admin_group),
                                     steady_ms() + MINUTE_MS};
    return known->is_member;
}

void access_hide_private(json_t *rows, uid_t peer)
{
    static const char *const keys[] = {"submit_command", "submit_dir", "output_paths[0]",
                                       "output_paths[1]"};
    for (size_t i = 0; i < json_array_size(rows) && peer != 0; i++) {
        json_t *report = json_object_get(json_array_get(rows, i), "report");
        bool is_own = json_integer_value(json_object_get(report, "uid")) == peer;
        for (size_t key = 0; key < ARRAY_LENGTH(keys) && !is_own; key++)
            json_object_del(report, keys[key]);
    }
}
