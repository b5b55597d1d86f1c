#include "agent/files/list_file.h"

#include "agent/files/folder.h"
#include "common/isolate.h"

#include <string.h>
#include <sys/mman.h>

#define HEAD_BYTES offsetof(struct touched_file, path)

struct order {
    struct job *job;
    file_lister list;
    void *argument;
    int fd;
};

static gboolean write_entry(void *path, void *file, void *stream)
{
    return fwrite(file, HEAD_BYTES + strlen(path) + 1, 1, stream) != 1;
}

static bool write_list(void *data, struct error *error)
{
    const struct order *order = data;
    GTree *files = order->list(order->job, order->argument);
    FILE *stream = files ? fdopen(order->fd, "w") : NULL;
    if (stream)
        g_tree_foreach(files, write_entry, stream);
    return (stream && !ferror(stream) && fclose(stream) == 0) ||
           FAIL(error, "the job's files cannot be listed: %m");
}

int list_file_make(struct job *job, int64_t timeout_ms, file_lister list, void *argument)
{
    struct order order = {job, list, argument, memfd_create("files", MFD_CLOEXEC)};
    struct isolation how = {"the file system", timeout_ms, &job->files.owner, order.fd};
    if (job_try(job, (order.fd >= 0 || FAIL(&job->error, "memfd_create: %m")) &&
                         isolate(how, write_list, &order, sizeof order, &job->error)))
        return order.fd;
    cleanup_fd(&order.fd);
    return -1;
}

static GTree *list_folder(struct job *job, void *unused)
{
    (void)unused;
    return folder_list(job->files.folder);
}

int list_file_of_folder(struct job *job, int64_t timeout_ms)
{
    return list_file_make(job, timeout_ms, list_folder, NULL);
}

GTree *list_file_read(int fd)
{
    g_autoptr(GMappedFile) map = fd < 0 ? NULL : g_mapped_file_new_from_fd(fd, FALSE, NULL);
    if (!map)
        return NULL;
    GTree *files = touched_new();
    const char *bytes = g_mapped_file_get_contents(map);
    for (size_t at = 0; at < g_mapped_file_get_length(map);) {
        const char *path = bytes + at + HEAD_BYTES;
        memcpy(touched_get(files, path), bytes + at, HEAD_BYTES);
        at += HEAD_BYTES + strlen(path) + 1;
    }
    return files;
}
