#include "daemon/server/access.h"

#include "common/clock.h"
#include "common/query.h"
#include "daemon/server/loop.h"
#include "rules/array/brief.h"
#include "rules/privacy.h"

#include <grp.h>
#include <pwd.h>

#define GROUPS_MAX 4096
#define REMEMBERED_USERS 256

static struct membership {
    uid_t uid;
    bool is_member;
    int64_t until_ms;
} remembered[REMEMBERED_USERS];

/* One at a time, so that a directory server that hangs takes only one thread. */
static struct {
    bool is_running;
    struct task task;
    const char *group;
    struct membership result;
    void (*on_known)(void);
} lookup;

/* No other thread of the daemon looks up users or groups. */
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

static void look_up(void *context)
{
    (void)context;
    lookup.result.is_member = is_in_group(lookup.result.uid, lookup.group);
}

static void remember(void *context)
{
    (void)context;
    lookup.result.until_ms = steady_ms() + MINUTE_MS;
    remembered[lookup.result.uid % REMEMBERED_USERS] = lookup.result;
    lookup.is_running = false;
    lookup.on_known();
}

struct access access_of(const struct config *config, uid_t peer, void (*on_known)(void))
{
    if (peer == 0 || !config->admin_group[0])
        return (struct access){peer == 0 || config->history_is_open, false, true};
    const struct membership *known = &remembered[peer % REMEMBERED_USERS];
    bool is_admin = known->uid == peer && known->is_member;
    struct access access = {is_admin || config->history_is_open, is_admin,
                            known->uid == peer && steady_ms() < known->until_ms};
    if (!access.is_sure && !lookup.is_running) {
        lookup.is_running = true;
        lookup.task = (struct task){look_up, remember};
        lookup.group = config->admin_group;
        lookup.result.uid = peer;
        lookup.on_known = on_known;
        offload(&lookup.task);
    }
    return access;
}

void access_hide_private(json_t *answer, uid_t peer, struct access access)
{
    enum audience audience = access.is_admin ? ADMINS : ANYONE;
    size_t i;
    json_t *row;
    if (peer == 0 || !access.sees_all)
        return;
    json_array_foreach (json_object_get(answer, "attempts"), i, row)
        if (row_number(row, "uid") != peer)
            privacy_filter_attempt(row, audience);
    json_array_foreach (json_object_get(answer, "briefs"), i, row)
        if (brief_from_row(row).uid != peer)
            privacy_filter_brief(row, audience);
}
