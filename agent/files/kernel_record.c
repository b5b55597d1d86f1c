#include "agent/files/kernel_record.h"

#include "agent/step/witness.h"
#include "bpf/files_map.h"
#include "common/kernel_parts.h"
#include "common/run_folder.h"
#include "common/units.h"

#include <string.h>

#define MS_NS 1000000
/* A pipe's reader ends this soon after its writer, and a program this soon after its error. */
#define AFTERMATH_NS (SECOND_MS * MS_NS)

/* The caller frees it. NULL if the job has no record. */
static struct tracked_job *look_up_job(int64_t job_id)
{
    g_autofree struct tracked_job *job = g_new0(struct tracked_job, 1);
    AUTO_CLOSE int fd = witness_open_map(FILE_JOBS_PATH);
    return witness_call(BPF_MAP_LOOKUP_ELEM, fd, &(__u32){(__u32)job_id}, job, 0)
               ? g_steal_pointer(&job)
               : NULL;
}

bool kernel_record_begin(int64_t job_id)
{
    if (!kernel_part_is_loaded(PART_FILES))
        return false;
    kernel_record_end(job_id);
    g_autofree struct tracked_job *job = g_new0(struct tracked_job, 1);
    AUTO_CLOSE int fd = witness_open_map(FILE_JOBS_PATH);
    return witness_call(BPF_MAP_UPDATE_ELEM, fd, &(__u32){(__u32)job_id}, job, BPF_ANY);
}

bool kernel_record_exists(int64_t job_id)
{
    g_autofree struct tracked_job *job = look_up_job(job_id);
    return job;
}

bool kernel_record_has_overflowed(int64_t job_id)
{
    g_autofree struct tracked_job *job = look_up_job(job_id);
    return !job || job->has_overflowed;
}

static char *path_of(const struct tracked_file *file)
{
    GString *path = g_string_new("");
    const char *end = file->names + MIN(file->names_length, sizeof file->names - 1);
    for (const char *name = file->names; name < end; name += strlen(name) + 1)
        g_string_prepend_c(g_string_prepend(path, name), '/');
    return g_string_free(path, FALSE);
}

static bool is_half_written(const struct tracked_job *job, const struct tracked_file *file)
{
    /* What is written after a process has been lost may be made from half of its output. */
    if (file->open_count > 0 || (job->lost_ns && file->closed_ns >= job->lost_ns))
        return true;
    for (size_t i = 0; i < TRACKED_FAILURES; i++) {
        const struct process_failure *failure = &job->failures[i];
        int64_t later_ns = (int64_t)(file->closed_ns - failure->time_ns);
        bool was_writer = failure->pid == file->closer_pid;
        if (failure->time_ns > file->opened_ns &&
            (was_writer ? later_ns > -AFTERMATH_NS : later_ns >= 0 && later_ns < AFTERMATH_NS))
            return true;
    }
    return false;
}

/* cp and tar also use O_EXCL, but only for a name that they have found free. */
static bool is_claim(const struct tracked_file *entry)
{
    static const char *const interpreters[] = {"python*", "*.py", "perl", "*sh", "slurm_script"};
    for (size_t i = 0; i < ARRAY_LENGTH(interpreters) && entry->flags & FILE_EXCLUSIVE; i++)
        if (g_pattern_match_simple(interpreters[i], entry->program))
            return true;
    return false;
}

/* A path has several entries if it has been several inodes. It was made only if all were. */
static void add_entry(const struct tracked_job *job, const struct tracked_file *entry,
                      struct touched_file *file)
{
    unsigned flags = (unsigned)entry->flags | FILE_IS_OURS;
    bool is_first = !file_has(file, FILE_IS_OURS);
    bool was_found = !(flags & FILE_MADE) || (!is_first && !file_has(file, FILE_MADE));
    file->flags = (file->flags | flags) & ~(unsigned)(was_found ? FILE_MADE : 0);
    if (is_first)
        file->opened_ms = (int64_t)(entry->opened_ns / MS_NS);
    if (flags & FILE_REMOVED || !entry->key.inode)
        return;
    file->flags |= is_half_written(job, entry) ? FILE_HALF_WRITTEN : 0;
    file->flags |= is_claim(entry) ? FILE_IS_CLAIM : 0;
    file->inode = (int64_t)(entry->key.inode % FIELD_NUMBER_MAX);
    file->found_bytes = (int64_t)entry->found_bytes;
    file->found_written_ns = (int64_t)entry->found_written_ns;
    file->closed_ms = entry->open_count > 0 ? UNSET : (int64_t)(entry->closed_ns / MS_NS);
    file->closed_bytes = entry->open_count > 0 ? UNSET : (int64_t)entry->closed_bytes;
}

void kernel_record_read(int64_t job_id, bool adds_shared_memory, GTree *files)
{
    g_autofree struct tracked_job *job = look_up_job(job_id);
    AUTO_CLOSE int fd = witness_open_map(FILES_PATH);
    struct tracked_file entry = {0};
    for (struct file_number key = {(__u32)job_id, 0};
         job && witness_call(BPF_MAP_LOOKUP_ELEM, fd, &key, &entry, 0); key.number++) {
        g_autofree char *path = path_of(&entry);
        if (!(entry.flags & FILE_IS_INTERNAL) &&
            (file_kind_of(path) != KIND_NO_RESULT ||
             (adds_shared_memory && path_is_within(path, "/dev/shm"))))
            add_entry(job, &entry, touched_get(files, path));
    }
}

void kernel_record_end(int64_t job_id)
{
    AUTO_CLOSE int jobs_fd = witness_open_map(FILE_JOBS_PATH);
    if (jobs_fd < 0 ||
        !witness_call(BPF_MAP_DELETE_ELEM, jobs_fd, &(__u32){(__u32)job_id}, NULL, 0))
        return;
    AUTO_CLOSE int files_fd = witness_open_map(FILES_PATH);
    AUTO_CLOSE int inodes_fd = witness_open_map(INODES_PATH);
    struct tracked_file entry = {0};
    struct file_number holder = {0};
    for (struct file_number key = {(__u32)job_id, 0};
         witness_call(BPF_MAP_LOOKUP_ELEM, files_fd, &key, &entry, 0); key.number++) {
        if (witness_call(BPF_MAP_LOOKUP_ELEM, inodes_fd, &entry.key, &holder, 0) &&
            holder.job_id == key.job_id)
            witness_call(BPF_MAP_DELETE_ELEM, inodes_fd, &entry.key, NULL, 0);
        witness_call(BPF_MAP_DELETE_ELEM, files_fd, &key, NULL, 0);
    }
}
