/*
 * The witness: runs in the kernel as each call that maps memory returns, and as each thread exits.
 * A call that succeeded costs one comparison. Calls of any other kind are not hooked at all.
 */
#include "bpf/witness_map.h"

#include <linux/bpf.h>
#include <linux/errno.h>
#include <linux/mman.h>

#include <bpf/bpf_core_read.h>
#include <bpf/bpf_helpers.h>

#define SECOND_NS 1000000000ULL
#define ANCESTORS_MAX 48
#define USER_ADDRESS_END (1ULL << 47)

/* The few members that we read. The loader finds their offsets in the running kernel. */
struct task_struct {
    int tgid;
    struct task_struct *real_parent;
    __u64 start_time;
} __attribute__((preserve_access_index));

struct pt_regs {
    __u64 di, si, dx, r10;
} __attribute__((preserve_access_index));

struct refusal {
    __u32 step;
    __u64 time_ns;
    __u64 bytes;
};

struct {
    __uint(type, BPF_MAP_TYPE_HASH);
    __uint(map_flags, BPF_F_NO_PREALLOC);
    __uint(max_entries, 16384);
    __type(key, __u32);
    __type(value, struct witness_entry);
} steps SEC(".maps");

/* Each living process's latest refusal. */
struct {
    __uint(type, BPF_MAP_TYPE_LRU_HASH);
    __uint(max_entries, 4096);
    __type(key, __u32);
    __type(value, struct refusal);
} refused SEC(".maps");

static __always_inline struct task_struct *current_task(void)
{
    return (struct task_struct *)bpf_get_current_task();
}

/* By ancestry, which needs no cgroups. */
static __always_inline __u32 find_step(void)
{
    struct task_struct *task = current_task();
    for (int i = 0; i < ANCESTORS_MAX; i++) {
        task = BPF_CORE_READ(task, real_parent);
        __u32 pid = (__u32)BPF_CORE_READ(task, tgid);
        if (pid <= 1)
            break;
        if (bpf_map_lookup_elem(&steps, &pid))
            return pid;
    }
    return 0;
}

static __always_inline int note_refusal(__u64 bytes, int only_if_guarded)
{
    struct refusal refusal = {0};
    refusal.step = find_step();
    struct witness_entry *entry = bpf_map_lookup_elem(&steps, &refusal.step);
    if (!entry || (only_if_guarded && !entry->is_guarded))
        return 0;
    __u32 pid = (__u32)(bpf_get_current_pid_tgid() >> 32);
    refusal.time_ns = bpf_ktime_get_ns();
    refusal.bytes = bytes;
    /* An allocator tries several ways, and a dying program asks for scraps: keep the largest. */
    const struct refusal *before = bpf_map_lookup_elem(&refused, &pid);
    if (before && refusal.time_ns - before->time_ns < SECOND_NS && before->bytes > bytes)
        refusal.bytes = before->bytes;
    bpf_map_update_elem(&refused, &pid, &refusal, BPF_ANY);
    __sync_fetch_and_add(&entry->refusals, 1);
    if (!entry->deaths) {
        entry->bytes = refusal.bytes;
        bpf_get_current_comm(entry->program, sizeof entry->program);
    }
    return 0;
}

/* The context of a system call's hook holds its registers, and then its result. */
#define ARGUMENT(context, name) BPF_CORE_READ((struct pt_regs *)(context)[0], name)
#define IS_REFUSED(result) ((int)(result) == -ENOMEM && (__s64)(result) < 0)

SEC("fexit/__x64_sys_mmap")
int on_mmap(const __u64 *context)
{
    if (!IS_REFUSED(context[1]))
        return 0;
    /* Runtimes probe for huge pages and for high addresses, and expect to be refused. */
    if ((ARGUMENT(context, r10) & MAP_HUGETLB) || ARGUMENT(context, di) >= USER_ADDRESS_END)
        return 0;
    return note_refusal(ARGUMENT(context, si), 0);
}

SEC("fexit/__x64_sys_mremap")
int on_mremap(const __u64 *context)
{
    if (!IS_REFUSED(context[1]) || !(ARGUMENT(context, r10) & MREMAP_MAYMOVE))
        return 0;
    return note_refusal(ARGUMENT(context, dx), 0);
}

/* Thread stacks, and the heaps of many runtimes, are reserved first and made writable later. */
SEC("fexit/__x64_sys_mprotect")
int on_mprotect(const __u64 *context)
{
    if (!IS_REFUSED(context[1]) || !(ARGUMENT(context, dx) & PROT_WRITE))
        return 0;
    return note_refusal(ARGUMENT(context, si), 1);
}

/* brk fails by returning the old end of the heap. */
SEC("fexit/__x64_sys_brk")
int on_brk(const __u64 *context)
{
    __u64 wanted = ARGUMENT(context, di);
    return wanted > context[1] ? note_refusal(wanted - context[1], 1) : 0;
}

/* exec maps a program's static arrays with this: address, length, flags, result. */
SEC("fexit/vm_brk_flags")
int on_static_data(const __u64 *context)
{
    return (int)context[3] == -ENOMEM ? note_refusal(context[1], 0) : 0;
}

/* A program takes longer to die the longer it has lived, and a crash may dump core first. */
static __always_inline __u64 dying_time_ns(__u64 now_ns, __u64 status)
{
    __u64 signal = status & 0x7f;
    __u64 age_ns = now_ns - BPF_CORE_READ(current_task(), start_time);
    __u64 longest_ns = 60 * SECOND_NS;
    if (signal == 9 || signal == 15)
        return 0;
    if (status & 0x80)
        return longest_ns;
    return age_ns / 20 < longest_ns ? SECOND_NS + age_ns / 20 : longest_ns;
}

SEC("fentry/do_exit")
int on_exit(const __u64 *context)
{
    __u64 status = context[0];
    __u64 ids = bpf_get_current_pid_tgid();
    __u32 pid = (__u32)(ids >> 32);
    const struct refusal *found = pid == (__u32)ids ? bpf_map_lookup_elem(&refused, &pid) : 0;
    if (!found)
        return 0;
    struct refusal refusal = *found;
    bpf_map_delete_elem(&refused, &pid);
    struct witness_entry *entry = bpf_map_lookup_elem(&steps, &refusal.step);
    if (!entry || status == 0)
        return 0;
    __sync_fetch_and_add(&entry->failures, 1);
    __u64 now_ns = bpf_ktime_get_ns();
    if (now_ns - refusal.time_ns >= dying_time_ns(now_ns, status))
        return 0;
    if (!entry->deaths) {
        entry->bytes = refusal.bytes;
        bpf_get_current_comm(entry->program, sizeof entry->program);
    }
    __sync_fetch_and_add(&entry->deaths, 1);
    return 0;
}

char kernel_license[] SEC("license") = "GPL";
