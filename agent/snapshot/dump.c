#include "agent/snapshot/dump.h"

#include "agent/files/folder.h"
#include "agent/files/tracker.h"
#include "agent/snapshot/hold.h"
#include "agent/snapshot/inventory.h"
#include "common/clock.h"
#include "common/criu.h"
#include "common/isolate.h"
#include "common/snapshot_folder.h"
#include "common/text.h"

#include <errno.h>
#include <fcntl.h>
#include <sched.h>
#include <signal.h>
#include <string.h>
#include <sys/prctl.h>
#include <sys/stat.h>
#include <sys/statvfs.h>

/* For what CRIU writes beside the job's memory. */
#define SPARE_BYTES (4 * MIB)

struct saving {
    const struct job *job;
    struct inventory inventory;
    GTree *touched;
    GTree *folder_before;
    int64_t bytes;
};

static bool has_room(int64_t need_bytes, struct error *error)
{
    struct statvfs disk;
    int64_t free_bytes =
        statvfs(".", &disk) == 0 ? (int64_t)(disk.f_bavail * disk.f_frsize) : INT64_MAX;
    return free_bytes >= need_bytes ||
           FAIL(error, "it needs %s, and its disk has %s free",
                format_size(divide_up(need_bytes, MIB)).text, format_size(free_bytes / MIB).text);
}

static bool write_json(json_t *object, const char *name, struct error *error)
{
    bool is_written = json_dump_file(object, name, JSON_COMPACT) == 0;
    json_decref(object);
    return is_written || FAIL(error, "it cannot be written: %m");
}

/* The job is killed next, so its images must be on the disk, where a quota may yet refuse them. */
static bool flush_folder(int64_t *bytes, struct error *error)
{
    g_autoptr(GDir) folder = g_dir_open(".", 0, NULL);
    for (const char *name; folder && (name = g_dir_read_name(folder));) {
        struct stat status;
        AUTO_CLOSE int fd = open(name, O_RDONLY | O_CLOEXEC);
        if (fd < 0 || fsync(fd) < 0 || fstat(fd, &status) < 0)
            return FAIL(error, "it cannot be written: %m");
        *bytes += status.st_size;
    }
    return true;
}

static bool write_images(struct saving *saving, struct error *error)
{
    const struct inventory *inventory = &saving->inventory;
    static struct snapshot_state state;
    char tree[32] = "";
    char external[96] = "";
    TEXT_APPEND(tree, "--tree=%d", inventory->root_pid);
    TEXT_APPEND(external, "--external=%s", inventory->script);
    const char *arguments[] = {tree, "--leave-stopped", inventory->script[0] ? external : NULL,
                               NULL};
    if (!has_room(inventory->memory_kb * KIB + SPARE_BYTES, error) ||
        !criu_run("dump", arguments, 0, error))
        return false;
    state = (struct snapshot_state){steady_ms(), uptime_ms()};
    TEXT_COPY(state.script, inventory->script);
    for (size_t i = 0; i < ARRAY_LENGTH(state.outputs); i++)
        TEXT_COPY(state.outputs[i], saving->job->files.outputs[i].path);
    if (saving->folder_before) {
        folder_compare(saving->job->files.folder, saving->folder_before, saving->touched);
        inventory_add_temporary(inventory, saving->job->live.job.start_ms, saving->touched);
    }
    json_t *object = fields_to_json(snapshot_state_fields, &state);
    json_object_set_new(object, "expected", inventory_expect(inventory, saving->touched));
    return write_json(object, SNAPSHOT_DRAFT, error) &&
           write_json(touched_to_json(saving->touched), SNAPSHOT_FILES, error) &&
           flush_folder(&saving->bytes, error);
}

static bool save_as_owner(void *data, struct error *error)
{
    struct saving *saving = data;
    const char *folder = saving->job->files.snapshot;
    g_autofree char *parent = g_path_get_dirname(folder);
    prctl(PR_SET_PDEATHSIG, SIGKILL);
    if (!criu_limit_capabilities(true, error))
        return false;
    umask(S_IRWXG | S_IRWXO);
    if (g_mkdir_with_parents(parent, S_IRWXU) < 0 ||
        (mkdir(folder, S_IRWXU) < 0 && errno != EEXIST))
        return FAIL(error, "its folder %s cannot be made: %m", folder);
    if (!snapshot_folder_enter(folder, error))
        return false;
    if (write_images(saving, error))
        return true;
    /* The job goes on, and may need the room. */
    snapshot_folder_remove_images();
    rmdir(folder);
    return false;
}

/* A restored job has namespaces of its own, and so has one whose site gives it a private /tmp. */
static bool join_namespaces(pid_t pid, struct error *error)
{
    static const char *const names[] = {"user", "pid", "time", "mnt"};
    for (size_t i = 0; i < ARRAY_LENGTH(names); i++) {
        g_autofree char *theirs = g_strdup_printf("/proc/%d/ns/%s", pid, names[i]);
        g_autofree char *ours = g_strdup_printf("/proc/self/ns/%s", names[i]);
        struct stat their_status, our_status;
        AUTO_CLOSE int fd = open(theirs, O_RDONLY | O_CLOEXEC);
        if (fstat(fd, &their_status) < 0 || stat(ours, &our_status) < 0)
            return FAIL(error, "this node has no %s namespaces", names[i]);
        if (their_status.st_ino == our_status.st_ino)
            continue;
        /* Its owner could have put anything at CRIU's path in there. */
        if (i == 0 || setns(fd, 0) < 0)
            return FAIL(error, "it runs in a container");
    }
    return true;
}

bool dump_job(void *data, struct error *error)
{
    static struct saving saving;
    struct dump *dump = data;
    struct job *job = dump->job;
    AUTO_PID_LIST struct pid_list processes = {0};
    /* It outlives an agent that is killed: CRIU must not die with a job half taken apart. */
    prctl(PR_SET_NAME, "retryd-dump");
    saving = (struct saving){job};
    if (!hold_stop(job->script, &processes, error) ||
        !inventory_take(job, &processes, &saving.inventory, error))
        return false;
    saving.touched = tracker_list_for_snapshot(job, &saving.folder_before);
    if (!saving.touched)
        return FAIL(error, "we have lost track of the files that it has written");
    criu_keep_capability();
    bool is_saved = join_namespaces(saving.inventory.outer_root_pid, error) &&
                    isolate((struct isolation){"its disk", dump->timeout_ms, &job->files.owner},
                            save_as_owner, &saving, sizeof saving, error);
    dump->bytes = saving.bytes;
    dump->process_count = processes.count;
    return is_saved;
}
