#include "agent/step/cgroup.h"

#include "agent/step/kernel_file.h"
#include "common/text.h"

#include <errno.h>
#include <fts.h>
#include <inttypes.h>
#include <mntent.h>
#include <string.h>
#include <sys/stat.h>

/* Returns the version of the hierarchy that has the controller, or 0. */
static int find_mount(const char *controller, char mount[CGROUP_PATH_SIZE])
{
    FILE *mounts = setmntent("/proc/self/mounts", "re");
    if (!mounts)
        return 0;
    int version = 0;
    struct mntent entry;
    char strings[4096];
    while (!version && getmntent_r(mounts, &entry, strings, sizeof strings)) {
        struct kernel_file controllers;
        if (strcmp(entry.mnt_type, "cgroup") == 0 && hasmntopt(&entry, controller))
            version = 1;
        else if (strcmp(entry.mnt_type, "cgroup2") == 0 &&
                 kernel_file_read(&controllers, entry.mnt_dir, "cgroup.controllers") &&
                 strstr(controllers.text, controller))
            version = 2;
        text_copy(mount, CGROUP_PATH_SIZE, entry.mnt_dir);
    }
    endmntent(mounts);
    return version;
}

/* Appends the process's cgroup to the mount point in path. */
static void append_membership(struct kernel_file file, int version, const char *controller,
                              char path[CGROUP_PATH_SIZE])
{
    for (char *rest = file.text; rest;) {
        char *place = strsep(&rest, "\n");
        strsep(&place, ":");
        const char *controllers = strsep(&place, ":");
        if (place && (version == 2 ? !*controllers : strstr(controllers, controller) != NULL))
            text_append(path, CGROUP_PATH_SIZE, "%s", place);
    }
}

static void take_folder(int version, const char *path, struct cgroup *cgroup)
{
    const char *step = strstr(path, "/step_");
    if (!step)
        return;
    const char *step_end = strchrnul(step + 1, '/');
    if (text_starts_with(step_end, "/user"))
        step_end += strlen("/user");
    cgroup->version = version;
    text_copy(cgroup->job, (size_t)(step - path) + 1, path);
    text_copy(cgroup->step, (size_t)(step_end - path) + 1, path);
    TEXT_COPY(cgroup->task, path);
}

void cgroup_find(pid_t task, struct cgroup *cgroup)
{
    struct kernel_file file;
    kernel_file_read(&file, process_folder(task).path, "cgroup");
    /* A node's list of mounts can be long, so it is read only if there is something to find. */
    if (!strstr(file.text, "/step_"))
        return;
    if (strstr(file.text, "freezer") && find_mount("freezer", cgroup->freezer) == 1)
        append_membership(file, 1, "freezer", cgroup->freezer);
    else
        cgroup->freezer[0] = '\0';
    char path[CGROUP_PATH_SIZE] = "";
    int version = find_mount("memory", path);
    if (!version)
        return;
    append_membership(file, version, "memory", path);
    take_folder(version, path, cgroup);
}

void cgroup_at(const char *path, struct cgroup *cgroup)
{
    char mount[CGROUP_PATH_SIZE];
    take_folder(find_mount("memory", mount), path, cgroup);
    cgroup->is_ours = strstr(path, "/retryd/job_");
}

bool cgroup_create(pid_t task, int64_t job_id, const char *step_name, struct cgroup *cgroup,
                   struct error *error)
{
    char path[CGROUP_PATH_SIZE] = "";
    int version = find_mount("memory", path);
    if (!version)
        return FAIL(error, "this node has no memory cgroups");
    char levels[96];
    snprintf(levels, sizeof levels, "retryd/job_%" PRId64 "/step_%s/task_%d", job_id, step_name,
             task);
    for (char *rest = levels; rest;) {
        if (version == 2 && !kernel_file_write(path, "cgroup.subtree_control", "+memory"))
            return FAIL(error, "cannot enable the memory controller in %s: %m", path);
        TEXT_APPEND(path, "/%s", strsep(&rest, "/"));
        if (mkdir(path, 0755) < 0 && errno != EEXIST)
            return FAIL(error, "cannot make %s: %m", path);
    }
    if (!kernel_file_write(path, "cgroup.procs", "%d", task))
        return FAIL(error, "cannot move the task to %s: %m", path);
    cgroup->is_ours = true;
    cgroup_find(task, cgroup);
    return true;
}

void cgroup_walk(const struct cgroup *cgroup, void (*visit)(const char *folder, void *context),
                 void *context)
{
    char *roots[] = {(char *)cgroup->step, NULL};
    FTS *tree = fts_open(roots, FTS_PHYSICAL | FTS_NOCHDIR | FTS_NOSTAT, NULL);
    if (!tree)
        return;
    for (const FTSENT *entry; (entry = fts_read(tree));)
        if (entry->fts_info == FTS_DP)
            visit(entry->fts_path, context);
    fts_close(tree);
}

static void remove_folder(const char *folder, void *unused)
{
    (void)unused;
    rmdir(folder);
}

bool cgroup_remove(const struct cgroup *cgroup)
{
    if (!cgroup->is_ours)
        return true;
    cgroup_walk(cgroup, remove_folder, NULL);
    rmdir(cgroup->job);
    return access(cgroup->step, F_OK) < 0;
}

static bool lower_limit(const struct cgroup *cgroup, const char *folder, int64_t limit_mb,
                        struct error *error)
{
    if (limit_mb == UNSET)
        return true;
    const char *name = cgroup->version == 2 ? "memory.max" : "memory.limit_in_bytes";
    int64_t current = kernel_file_number(folder, name);
    if ((current == UNSET || current > limit_mb * MIB) &&
        !kernel_file_write(folder, name, "%" PRId64, limit_mb * MIB))
        return FAIL(error, "cannot write %s/%s: %m", folder, name);
    /*
     * Swap would get round the cap. v1's own swap limit is left alone: once lowered, Slurm could
     * not set the job's limit for its next step, and would fail that step.
     */
    if (cgroup->version == 2)
        kernel_file_write(folder, "memory.swap.max", "0");
    else
        kernel_file_write(cgroup->task, "memory.swappiness", "0");
    return true;
}

bool cgroup_cap(const struct cgroup *cgroup, const struct memory_caps *caps, struct error *error)
{
    const char *leaf = strrchr(cgroup->task, '/');
    bool task_has_own = text_starts_with(leaf, "/task_") && strcmp(leaf, "/task_special") != 0;
    return lower_limit(cgroup, cgroup->job, caps->job_mb, error) &&
           lower_limit(cgroup, cgroup->step, caps->step_mb, error) &&
           lower_limit(cgroup, cgroup->task, task_has_own ? caps->task_mb : UNSET, error);
}

struct raising {
    const struct cgroup *cgroup;
    int64_t cap_mb;
    int64_t limit_mb;
};

static void raise_limit(const char *folder, void *context)
{
    const struct raising *raising = context;
    bool is_v2 = raising->cgroup->version == 2;
    const char *name = is_v2 ? "memory.max" : "memory.limit_in_bytes";
    if (raising->cap_mb == UNSET || kernel_file_number(folder, name) != raising->cap_mb * MIB)
        return;
    if (raising->limit_mb == UNSET || raising->cgroup->is_ours)
        kernel_file_write(folder, name, is_v2 ? "max" : "-1");
    else
        kernel_file_write(folder, name, "%" PRId64, raising->limit_mb * MIB);
}

void cgroup_uncap(const struct cgroup *cgroup, const struct memory_caps *caps, int64_t job_mb,
                  int64_t step_mb)
{
    if (!cgroup->version)
        return;
    raise_limit(cgroup->job, &(struct raising){cgroup, caps->job_mb, job_mb});
    raise_limit(cgroup->step, &(struct raising){cgroup, caps->step_mb, step_mb});
    cgroup_walk(cgroup, raise_limit, &(struct raising){cgroup, caps->task_mb, step_mb});
}

bool cgroup_is_frozen(const struct cgroup *cgroup)
{
    struct kernel_file file;
    if (cgroup->version == 2)
        return kernel_file_read(&file, cgroup->step, "cgroup.events") &&
               kernel_file_value(&file, "frozen") == 1;
    return cgroup->freezer[0] && kernel_file_read(&file, cgroup->freezer, "freezer.state") &&
           !text_starts_with(file.text, "THAWED");
}
