#include "slurm/rows.h"

#include "common/clock.h"
#include "common/run_folder.h"
#include "slurm/call.h"

#include <fcntl.h>
#include <limits.h>
#include <sys/file.h>
#include <sys/mman.h>

struct listing {
    const struct rows_source *source;
    int fd;
};

static bool list_into_file(void *data, struct error *error)
{
    const struct listing *listing = data;
    FILE *stream = fdopen(listing->fd, "w");
    return (stream || FAIL(error, "%m")) &&
           listing->source->list(listing->source->argument, stream, error) &&
           (fclose(stream) == 0 || FAIL(error, "cannot keep Slurm's answer: %m"));
}

void rows_free(struct rows *rows)
{
    if (rows->data)
        munmap(rows->data, rows->bytes);
    *rows = (struct rows){0};
}

static bool map_rows(int fd, size_t row_size, struct rows *rows, struct error *error)
{
    struct stat status;
    if (fstat(fd, &status) < 0)
        return FAIL(error, "%m");
    size_t bytes = (size_t)status.st_size;
    void *data = bytes ? mmap(NULL, bytes, PROT_READ | PROT_WRITE, MAP_PRIVATE, fd, 0) : NULL;
    if (data == MAP_FAILED)
        return FAIL(error, "mmap: %m");
    rows_free(rows);
    int64_t written_ms = status.st_mtim.tv_sec * SECOND_MS + status.st_mtim.tv_nsec / 1000000;
    *rows = (struct rows){data, bytes / row_size, bytes, llabs(wall_ms() - written_ms)};
    return true;
}

static bool ask_controller(const struct rows_source *source, struct rows *rows, struct error *error)
{
    AUTO_CLOSE int fd = memfd_create("rows", MFD_CLOEXEC);
    struct listing listing = {source, fd};
    return (fd >= 0 || FAIL(error, "memfd_create: %m")) &&
           call_slurm(list_into_file, &listing, sizeof listing, error) &&
           map_rows(fd, source->row_size, rows, error);
}

/* Whole or not at all. With no room in /run, the next reader asks the controller again. */
static void keep(const char *path, const struct rows *rows)
{
    char draft[PATH_MAX + 8];
    snprintf(draft, sizeof draft, "%s.draft", path);
    AUTO_CLOSE int fd = open(draft, O_WRONLY | O_CREAT | O_TRUNC | O_CLOEXEC, 0600);
    if (fd < 0 || write(fd, rows->data, rows->bytes) != (ssize_t)rows->bytes ||
        rename(draft, path) < 0)
        unlink(draft);
}

static bool read_kept(const char *path, const struct rows_source *source, struct rows *rows)
{
    struct error asked_anew;
    AUTO_CLOSE int fd = open(path, O_RDONLY | O_CLOEXEC);
    return fd >= 0 && map_rows(fd, source->row_size, rows, &asked_anew) &&
           rows->age_ms <= source->max_age_ms;
}

bool rows_read(const struct rows_source *source, struct rows *rows, struct error *error)
{
    if (source->cache_name)
        mkdir(CACHE_FOLDER, 0700);
    AUTO_CLOSE int folder_fd =
        source->cache_name ? open(CACHE_FOLDER, O_RDONLY | O_DIRECTORY | O_CLOEXEC) : -1;
    if (folder_fd < 0)
        return ask_controller(source, rows, error);
    /* The name changes with the rows' layout. */
    char path[PATH_MAX];
    snprintf(path, sizeof path, CACHE_FOLDER "/%s-" PACKAGE_VERSION "-%zu", source->cache_name,
             source->row_size);
    if (read_kept(path, source, rows))
        return true;
    /* Of jobs that fail together, one asks and the others wait for its answer. */
    flock(folder_fd, LOCK_EX);
    bool is_read = read_kept(path, source, rows);
    if (!is_read && (is_read = ask_controller(source, rows, error)))
        keep(path, rows);
    flock(folder_fd, LOCK_UN);
    return is_read;
}
