#include "cli/check/snapshots.h"

#include "cli/check/findings.h"
#include "common/criu.h"
#include "common/isolate.h"
#include "common/snapshot_folder.h"

#include <glib.h>
#include <signal.h>
#include <slurm/slurm_version.h>
#include <sys/prctl.h>

#define NOBODY 65534
#define TRIAL_DEADLINE_MS MINUTE_MS

/* What stops CRIU shows only in a dump: its release, Yama's ptrace_scope, the kernel's options. */
static bool dump_a_sleeper(void *unused, struct error *error)
{
    (void)unused;
    char folder[] = "/tmp/retryd-check-XXXXXX";
    setsid();
    if (!criu_limit_capabilities(true, error))
        return false;
    if (!mkdtemp(folder) || chdir(folder) < 0)
        return FAIL(error, "it cannot be tried in /tmp: %m");
    g_autoptr(GError) failure = NULL;
    GPid sleeper = 0;
    /* It is not to inherit the capability, or CRIU could not attach to it. */
    prctl(PR_CAP_AMBIENT, PR_CAP_AMBIENT_CLEAR_ALL, 0, 0, 0);
    bool is_dumped = g_spawn_async("/", (char *[]){"/bin/sleep", "60", NULL}, NULL,
                                   G_SPAWN_DO_NOT_REAP_CHILD, NULL, NULL, &sleeper, &failure) ||
                     FAIL(error, "%s", failure->message);
    g_autofree char *tree = g_strdup_printf("--tree=%d", sleeper);
    is_dumped = is_dumped && criu_limit_capabilities(true, error) &&
                criu_run("dump", (const char *[]){tree, "--leave-stopped", NULL}, 0, error);
    if (sleeper > 0)
        kill(sleeper, SIGKILL);
    snapshot_folder_remove_images();
    rmdir(folder);
    return is_dumped;
}

void check_snapshots(void)
{
    static struct owner nobody = {NOBODY, NOBODY, {UNSET}};
    bool is_root = getuid() == 0;
    const struct {
        bool applies;
        const char *lack;
    } lacks[] = {
        {SLURM_VERSION_NUMBER < SLURM_VERSION_NUM(23, 11, 0), "Slurm 23.11 or later"},
        {!criu_path(), "CRIU: install the package criu"},
        {access("/proc/self/ns/time", F_OK) < 0, "a kernel with time namespaces"},
        {access("/sys/fs/cgroup/cgroup.controllers", F_OK) < 0, "cgroups of version 2"},
    };
    bool has_all = true;
    for (size_t i = 0; i < ARRAY_LENGTH(lacks); i++) {
        if (lacks[i].applies)
            found(NOTE, "snapshots=on: jobs on this host start over, for want of %s",
                  lacks[i].lack);
        has_all &= !lacks[i].applies;
    }
    if (!has_all)
        return;
    struct error error;
    char nothing = 0;
    criu_keep_capability();
    if (!is_root)
        found(NOTE, "snapshots=on: only root can try CRIU");
    else if (isolate((struct isolation){"CRIU", TRIAL_DEADLINE_MS, &nobody}, dump_a_sleeper,
                     &nothing, sizeof nothing, &error))
        found(FINE, "snapshots=on: CRIU has saved a process of an ordinary user");
    else
        found(FAULT,
              "snapshots=on: jobs on this host start over. It takes CRIU 3.18, and "
              "kernel.yama.ptrace_scope=0. %s",
              error.text);
    prctl(PR_SET_KEEPCAPS, 0);
}
