/*
 * Records the files that a job with retries makes, changes and removes. It hooks opening and
 * closing, and no read or write. The agent reads the maps once, if the job is to run again.
 */
#pragma once

#include "bpf/files_map.h"
#include "bpf/members.bpf.h"

#include <asm-generic/fcntl.h>

#define FOLDERS_DEEP 32
#define NUMBERING_TRIES 8
#define FMODE_READ 0x1
#define FMODE_WRITE 0x2
#define FMODE_CREATED 0x100000
/* overlayfs opens the file beneath its own with this. */
#define FMODE_NOACCOUNT 0x20000000
#define TYPE_BITS 0170000
#define TYPE_FOLDER 0040000
#define TYPE_REGULAR 0100000

#pragma clang attribute push(__attribute__((preserve_access_index)), apply_to = record)
struct timespec64 {
    __s64 tv_sec;
    long tv_nsec;
};
struct super_block {
    __u32 s_dev;
};
struct inode {
    __u16 i_mode;
    unsigned i_nlink;
    unsigned long i_ino;
    __s64 i_size;
    struct super_block *i_sb;
    struct {
        int counter;
    } i_writecount;
    struct timespec64 i_mtime;
};
/* Linux 6.7 renamed the time, and 6.11 split it. */
struct inode___renamed {
    struct timespec64 __i_mtime; /* NOLINT(bugprone-reserved-identifier,cert-dcl*) */
};
struct inode___split {
    __s64 i_mtime_sec;
    __u32 i_mtime_nsec;
};
struct qstr {
    const unsigned char *name;
};
struct dentry {
    struct dentry *d_parent;
    struct qstr d_name;
    struct inode *d_inode;
};
struct vfsmount {
    struct dentry *mnt_root;
};
struct mount {
    struct mount *mnt_parent;
    struct dentry *mnt_mountpoint;
    struct vfsmount mnt;
};
struct path {
    struct vfsmount *mnt;
    struct dentry *dentry;
};
struct fs_struct {
    struct path root;
};
struct file {
    struct path f_path;
    struct inode *f_inode;
    unsigned f_flags;
    unsigned f_mode;
};
#pragma clang attribute pop

#define GROWING_MAP(name, key_type, value_type, most) \
    struct {                                          \
        __uint(type, BPF_MAP_TYPE_HASH);              \
        __uint(map_flags, BPF_F_NO_PREALLOC);         \
        __uint(max_entries, most);                    \
        __type(key, key_type);                        \
        __type(value, value_type);                    \
    } name SEC(".maps")

GROWING_MAP(file_jobs, __u32, struct tracked_job, 4096);
GROWING_MAP(files, struct file_number, struct tracked_file, 16 * TRACKED_FILES_MAX);
GROWING_MAP(inodes, struct inode_key, struct file_number, 16 * TRACKED_FILES_MAX);

/* A new entry is copied from here, as it is too large for the stack. */
struct {
    __uint(type, BPF_MAP_TYPE_ARRAY);
    __uint(max_entries, 1);
    __type(key, __u32);
    __type(value, struct tracked_file);
} blank_file SEC(".maps");

struct actor {
    __u32 job_id;
    struct tracked_job *job; /* NULL unless the running process is of a job that is tracked */
};

static __always_inline struct actor current_actor(void)
{
    const struct member *member = current_member();
    const struct witness_entry *step = member ? bpf_map_lookup_elem(&steps, &member->step) : 0;
    if (!step || !step->tracked_job_id || member->is_slurms)
        return (struct actor){0, 0};
    __u32 job_id = (__u32)step->tracked_job_id;
    return (struct actor){job_id, bpf_map_lookup_elem(&file_jobs, &job_id)};
}

static __always_inline __u64 written_ns(struct inode *inode)
{
    struct inode___renamed *renamed = (void *)inode;
    struct inode___split *split = (void *)inode;
    if (bpf_core_field_exists(inode->i_mtime))
        return BPF_CORE_READ(inode, i_mtime.tv_sec) * SECOND_NS +
               BPF_CORE_READ(inode, i_mtime.tv_nsec);
    if (bpf_core_field_exists(renamed->__i_mtime))
        return BPF_CORE_READ(renamed, __i_mtime.tv_sec) * SECOND_NS +
               BPF_CORE_READ(renamed, __i_mtime.tv_nsec);
    return BPF_CORE_READ(split, i_mtime_sec) * SECOND_NS + BPF_CORE_READ(split, i_mtime_nsec);
}

/* Sets the inode's bits if asked to. Returns FILE_WAS_READ if they were set before. */
static __always_inline __u64 test_read(struct tracked_job *job, struct inode *inode, int sets)
{
    __u64 hash = BPF_CORE_READ(inode, i_ino) * 0x9e3779b97f4a7c15ULL;
    __u64 *word = &job->read_bits[hash >> 52 & (READ_WORDS - 1)];
    __u64 bits = 1ULL << (hash >> 46 & 63) | 1ULL << (hash >> 40 & 63) | 1ULL << (hash >> 34 & 63);
    if ((*word & bits) == bits)
        return FILE_WAS_READ;
    if (sets)
        *word |= bits;
    return 0;
}

/* bpf_d_path() is not allowed in most of our hooks, so this walks up as that does. */
static __noinline int set_path(struct tracked_file *file, struct vfsmount *place,
                               struct dentry *name)
{
    __u64 mount_offset = (__u64) & ((struct mount *)0)->mnt;
    struct dentry *root = BPF_CORE_READ(current_task(), fs, root.dentry);
    /* The verifier would follow every length that it could see, so this stays in the map. */
    volatile __u64 *length = &file->names_length;
    *length = 0;
#pragma nounroll
    for (int depth = 0; depth < FOLDERS_DEEP; depth++) {
        struct mount *mount = (void *)((char *)place - mount_offset);
        if (name == root)
            return 1;
        if (name == BPF_CORE_READ(place, mnt_root) || name == BPF_CORE_READ(name, d_parent)) {
            struct mount *parent = BPF_CORE_READ(mount, mnt_parent);
            if (parent == mount) {
                file->flags |= FILE_IS_INTERNAL;
                return 1;
            }
            name = BPF_CORE_READ(mount, mnt_mountpoint);
            place = (void *)((char *)parent + mount_offset);
            continue;
        }
        __u64 used = *length;
        if (used > NAMES_BYTES)
            break;
        *length = used + bpf_probe_read_kernel_str(file->names + used, NAME_BYTES,
                                                   BPF_CORE_READ(name, d_name.name));
        name = BPF_CORE_READ(name, d_parent);
    }
    file->flags |= FILE_IS_INTERNAL;
    return 0;
}

/* An atomic add returns no value before Linux 5.12, so it is the insertion that takes a number. */
static __always_inline struct tracked_file *add_file(struct actor actor, struct file_number *number,
                                                     struct vfsmount *place, struct dentry *name)
{
    __u32 first = 0;
    const struct tracked_file *blank = bpf_map_lookup_elem(&blank_file, &first);
    *number = (struct file_number){actor.job_id, (__u32)actor.job->count};
    for (int i = 0; blank && i < NUMBERING_TRIES && number->number < TRACKED_FILES_MAX; i++) {
        if (bpf_map_update_elem(&files, number, blank, BPF_NOEXIST) != 0) {
            number->number++;
            continue;
        }
        __sync_fetch_and_add(&actor.job->count, 1);
        struct tracked_file *file = bpf_map_lookup_elem(&files, number);
        if (!file || !set_path(file, place, name))
            break;
        file->opened_ns = file->closed_ns = bpf_ktime_get_ns();
        return file;
    }
    actor.job->has_overflowed = 1;
    return 0;
}

static __always_inline struct inode_key key_of(struct inode *inode)
{
    return (struct inode_key){BPF_CORE_READ(inode, i_ino), BPF_CORE_READ(inode, i_sb, s_dev)};
}

/* The job's own entry, or NULL. Marks any other job's, and leaves the key as a new one needs it. */
static __always_inline struct tracked_file *find_file(__u32 job_id, struct inode_key *key)
{
    const struct file_number *number = bpf_map_lookup_elem(&inodes, key);
    struct tracked_file *file = number ? bpf_map_lookup_elem(&files, number) : 0;
    if (!file || number->job_id == job_id)
        return file;
    file->flags |= FILE_SHARED;
    key->job_id = job_id;
    number = job_id ? bpf_map_lookup_elem(&inodes, key) : 0;
    return number ? bpf_map_lookup_elem(&files, number) : 0;
}

static __always_inline int is_regular(struct inode *inode)
{
    return (BPF_CORE_READ(inode, i_mode) & TYPE_BITS) == TYPE_REGULAR;
}

static __always_inline __u64 manner_of(unsigned flags, unsigned mode)
{
    if (flags & O_EXCL && flags & O_CREAT)
        return FILE_MADE | FILE_EXCLUSIVE | (flags & O_APPEND ? FILE_APPENDED : 0);
    __u64 made = mode & FMODE_CREATED ? FILE_MADE : 0;
    if (flags & O_TRUNC)
        return made | FILE_REPLACED;
    if (flags & O_APPEND)
        return made | FILE_APPENDED;
    return made && !(mode & FMODE_READ) ? made : made | FILE_UPDATED;
}

static __always_inline void note_write(struct actor actor, struct file *opened, struct inode *inode,
                                       __u64 manner)
{
    struct inode_key key = key_of(inode);
    struct file_number number;
    __u64 bytes = BPF_CORE_READ(inode, i_size);
    /* An entry for a file that has just been made is of an earlier one with that inode's number. */
    if (manner & FILE_MADE)
        bpf_map_delete_elem(&inodes, &key);
    struct tracked_file *file = find_file(actor.job_id, &key);
    if (!actor.job)
        return;
    if (file && file->open_count == 0 && file->closed_bytes != bytes && !(manner & FILE_REPLACED))
        manner |= FILE_SHARED;
    if (file) {
        manner |= FILE_REOPENED;
    } else {
        file = add_file(actor, &number, BPF_CORE_READ(opened, f_path.mnt),
                        BPF_CORE_READ(opened, f_path.dentry));
        if (!file)
            return;
        bpf_get_current_comm(file->program, sizeof file->program);
        file->key = key;
        file->found_bytes = bytes;
        file->found_written_ns = written_ns(inode);
        if (bpf_map_update_elem(&inodes, &key, &number, BPF_NOEXIST) != 0 || key.job_id ||
            BPF_CORE_READ(inode, i_writecount.counter) > 1)
            manner |= FILE_SHARED;
    }
    if ((manner & (FILE_REPLACED | FILE_MADE)) == FILE_REPLACED &&
        (file->flags & (FILE_REPLACED | FILE_MADE)) != FILE_REPLACED)
        manner |= test_read(actor.job, inode, 0);
    file->flags |= manner;
    __sync_fetch_and_add(&file->open_count, 1);
}

/* The file still has the size that it was found with: O_TRUNC takes effect later. */
SEC("fentry/security_file_open")
int on_open(const __u64 *context)
{
    struct file *opened = (struct file *)context[0];
    unsigned mode = BPF_CORE_READ(opened, f_mode);
    struct actor actor = current_actor();
    if ((!actor.job_id && !(mode & FMODE_WRITE)) || mode & FMODE_NOACCOUNT)
        return 0;
    struct inode *inode = BPF_CORE_READ(opened, f_inode);
    if (!is_regular(inode))
        return 0;
    if (mode & FMODE_WRITE && BPF_CORE_READ(inode, i_nlink) > 0)
        note_write(actor, opened, inode, manner_of(BPF_CORE_READ(opened, f_flags), mode));
    if (actor.job && mode & FMODE_READ)
        test_read(actor.job, inode, 1);
    return 0;
}

/* The kernel calls this as the last descriptor or mapping of an open file goes. */
SEC("fentry/locks_remove_file")
int on_close(const __u64 *context)
{
    struct file *closed = (struct file *)context[0];
    unsigned mode = BPF_CORE_READ(closed, f_mode);
    if ((mode & (FMODE_WRITE | FMODE_NOACCOUNT)) != FMODE_WRITE)
        return 0;
    struct inode *inode = BPF_CORE_READ(closed, f_inode);
    struct inode_key key = key_of(inode);
    const struct file_number *number = bpf_map_lookup_elem(&inodes, &key);
    struct tracked_file *file = number ? bpf_map_lookup_elem(&files, number) : 0;
    if (!file)
        return 0;
    __sync_fetch_and_add(&file->open_count, -1);
    file->closed_ns = bpf_ktime_get_ns();
    file->closed_bytes = BPF_CORE_READ(inode, i_size);
    file->closer_pid = current_pid();
    /* Some network file systems say so only after the open. */
    if (mode & FMODE_CREATED)
        file->flags |= FILE_MADE;
    return 0;
}

static __always_inline int note_name(const __u64 *context, __u64 flags)
{
    struct actor actor = current_actor();
    struct file_number number;
    struct tracked_file *file =
        actor.job ? add_file(actor, &number, BPF_CORE_READ((struct path *)context[0], mnt),
                             (struct dentry *)context[1])
                  : 0;
    if (file)
        file->flags |= flags;
    return 0;
}

/* Each of these four hooks begins with a folder and a name in it. The call may yet fail. */
SEC("fentry/security_path_mkdir")
int on_mkdir(const __u64 *context)
{
    return note_name(context, FILE_MADE | FILE_EXCLUSIVE | FILE_IS_FOLDER);
}

SEC("fentry/security_path_symlink")
int on_symlink(const __u64 *context)
{
    return note_name(context, FILE_MADE | FILE_EXCLUSIVE);
}

static __always_inline void note_removal(struct actor actor, const __u64 *context, __u64 flags)
{
    struct inode *inode = BPF_CORE_READ((struct dentry *)context[1], d_inode);
    if (!inode)
        return;
    struct inode_key key = key_of(inode);
    struct tracked_file *file = find_file(actor.job_id, &key);
    flags |= FILE_REMOVED | test_read(actor.job, inode, 0);
    if (!file) {
        note_name(context, flags);
        return;
    }
    file->flags |= flags;
    bpf_map_delete_elem(&inodes, &key);
}

SEC("fentry/security_path_unlink")
int on_unlink(const __u64 *context)
{
    struct actor actor = current_actor();
    if (actor.job)
        note_removal(actor, context, 0);
    return 0;
}

/* The old folder and name are followed by the new. */
SEC("fentry/security_path_rename")
int on_rename(const __u64 *context)
{
    struct actor actor = current_actor();
    if (!actor.job)
        return 0;
    struct inode *inode = BPF_CORE_READ((struct dentry *)context[1], d_inode);
    struct inode_key key = key_of(inode);
    struct tracked_file *file = find_file(actor.job_id, &key);
    note_removal(actor, context + 2, 0);
    if (file && file->flags & FILE_MADE) {
        /* What was written under a temporary name is whole once it has its own. */
        file->flags &= ~(__u64)(FILE_EXCLUSIVE | FILE_APPENDED | FILE_UPDATED);
        if (!set_path(file, BPF_CORE_READ((struct path *)context[2], mnt),
                      (struct dentry *)context[3]))
            actor.job->has_overflowed = 1;
        return 0;
    }
    note_removal(actor, context, FILE_WAS_READ);
    /* The new name is not marked as made: it may hold the only copy of an input. */
    note_name(context + 2, FILE_UPDATED);
    return 0;
}

/* lost_ns is when it ran out of memory, or 0 if it did not. */
static __always_inline void files_note_failure(__u32 job_id, __u64 lost_ns)
{
    struct tracked_job *job = bpf_map_lookup_elem(&file_jobs, &job_id);
    if (!job)
        return;
    job->failures[job->failure_count++ & (TRACKED_FAILURES - 1)] =
        (struct process_failure){bpf_ktime_get_ns(), current_pid()};
    if (!job->lost_ns)
        job->lost_ns = lost_ns;
}
