/* Which step each process belongs to. It follows fork(), so it needs no cgroups and no parents. */
#pragma once

#include "bpf/witness_map.h"

#include <linux/bpf.h>

#include <bpf/bpf_core_read.h>
#include <bpf/bpf_helpers.h>

#define SECOND_NS 1000000000ULL

/* The few members that we read. The loader finds their offsets in the running kernel. */
struct task_struct {
    int pid;
    int tgid;
    int exit_code;
    char *stack;
    struct task_struct *group_leader;
    struct mm_struct *mm;
    struct signal_struct *signal;
    struct fs_struct *fs;
    __u64 start_time;
} __attribute__((preserve_access_index));

struct signal_struct {
    struct mm_struct *oom_mm;
    struct rlimit {
        unsigned long rlim_cur, rlim_max;
    } __attribute__((preserve_access_index)) rlim[16];
} __attribute__((preserve_access_index));

struct percpu_counter {
    __s64 count;
} __attribute__((preserve_access_index));

struct mm_struct {
    struct percpu_counter rss_stat[4];
    unsigned long total_vm, data_vm;
} __attribute__((preserve_access_index));

/* Before Linux 6.2. The loader drops what follows three underscores from a name. */
struct mm_rss_stat {
    struct {
        __s64 counter;
    } __attribute__((preserve_access_index)) count[4];
} __attribute__((preserve_access_index));

struct mm_struct___old {
    struct mm_rss_stat rss_stat;
} __attribute__((preserve_access_index));

enum {
    ANONYMOUS_PAGES = 1,
    SWAPPED_PAGES = 2,
    SHARED_PAGES = 3
};

#define COUNT_PAGES(mm, kind)                                                          \
    (bpf_core_type_exists(struct mm_rss_stat)                                          \
         ? BPF_CORE_READ((struct mm_struct___old *)(mm), rss_stat.count[kind].counter) \
         : BPF_CORE_READ(mm, rss_stat[kind].count))

struct {
    __uint(type, BPF_MAP_TYPE_HASH);
    __uint(map_flags, BPF_F_NO_PREALLOC);
    __uint(max_entries, 16384);
    __type(key, __u32);
    __type(value, struct witness_entry);
} steps SEC(".maps");

/* A process for which there is no room is neither watched nor guarded. */
struct {
    __uint(type, BPF_MAP_TYPE_HASH);
    __uint(max_entries, 32768);
    __type(key, __u32);
    __type(value, struct member);
} members SEC(".maps");

static __always_inline struct task_struct *current_task(void)
{
    return (struct task_struct *)bpf_get_current_task();
}

static __always_inline __u32 current_pid(void)
{
    return (__u32)(bpf_get_current_pid_tgid() >> 32);
}

static __always_inline struct member *current_member(void)
{
    __u32 pid = current_pid();
    return bpf_map_lookup_elem(&members, &pid);
}

/* What cannot be dropped, but for shared memory. */
static __always_inline __s64 private_pages(struct mm_struct *mm)
{
    return COUNT_PAGES(mm, ANONYMOUS_PAGES) + COUNT_PAGES(mm, SWAPPED_PAGES);
}

/* Its arguments are the parent and the child, which has not run yet. */
SEC("tp_btf/sched_process_fork")
int on_fork(const __u64 *context)
{
    struct task_struct *child = (struct task_struct *)context[1];
    __u32 pid = (__u32)BPF_CORE_READ(child, tgid);
    if (pid != (__u32)BPF_CORE_READ(child, pid))
        return 0;
    const struct member *parent = current_member();
    if (!parent) {
        /* Whatever was missed of an earlier process with this pid, a stranger is no member. */
        bpf_map_delete_elem(&members, &pid);
        return 0;
    }
    __s64 pages = private_pages(BPF_CORE_READ(child, mm));
    struct member member = {parent->step, 0, parent->is_slurms, 0, pages > 0 ? pages : 0};
    bpf_map_update_elem(&members, &pid, &member, BPF_ANY);
    return 0;
}

SEC("tp_btf/sched_process_exec")
int on_exec(const __u64 *context)
{
    struct member *member = current_member();
    (void)context;
    if (member)
        *member = (struct member){member->step, member->slot};
    return 0;
}
