/*
 * The witness: runs in the kernel as each call that maps memory returns, and as each thread exits.
 * A call that succeeded costs one comparison.
 */
#include "bpf/files.bpf.h"
#include "bpf/guard.bpf.h"
#include "bpf/registers.bpf.h"

#include <linux/errno.h>
#include <linux/mman.h>

#define BROKEN_PIPE 13
#define LIMIT_ON_DATA 2
#define LIMIT_ON_ADDRESSES 9
/* SIGILL, SIGABRT, SIGBUS, SIGFPE, SIGSEGV, SIGXCPU, SIGXFSZ and SIGSYS. */
#define CRASH_SIGNALS \
    (1U << 4 | 1U << 6 | 1U << 7 | 1U << 8 | 1U << 11 | 1U << 24 | 1U << 25 | 1U << 31)

struct refusal {
    __u64 time_ns;
    __u64 bytes;
    __u64 limit_bytes;
    __u64 limit_is_data;
};

/* Each living process's latest refusal. */
struct {
    __uint(type, BPF_MAP_TYPE_LRU_HASH);
    __uint(max_entries, 4096);
    __type(key, __u32);
    __type(value, struct refusal);
} refused SEC(".maps");

static __always_inline void find_limit(struct refusal *refusal, __u64 page_shift)
{
    struct task_struct *task = current_task();
    __u64 addresses = BPF_CORE_READ(task, signal, rlim[LIMIT_ON_ADDRESSES].rlim_cur);
    __u64 data = BPF_CORE_READ(task, signal, rlim[LIMIT_ON_DATA].rlim_cur);
    if ((BPF_CORE_READ(task, mm, total_vm) << page_shift) + refusal->bytes > addresses) {
        refusal->limit_bytes = addresses;
    } else if ((BPF_CORE_READ(task, mm, data_vm) << page_shift) + refusal->bytes > data) {
        refusal->limit_bytes = data;
        refusal->limit_is_data = 1;
    }
}

static __always_inline void describe(struct witness_entry *entry, const struct refusal *refusal)
{
    if (entry->deaths)
        return;
    entry->bytes = refusal->bytes;
    entry->limit_bytes = refusal->limit_bytes;
    entry->limit_is_data = refusal->limit_is_data;
    bpf_get_current_comm(entry->program, sizeof entry->program);
}

static __always_inline int note_refusal(__u64 bytes, int only_if_guarded)
{
    struct refusal refusal = {0};
    const struct member *member = current_member();
    struct witness_entry *entry = member ? bpf_map_lookup_elem(&steps, &member->step) : 0;
    if (!entry || (only_if_guarded && !entry->is_guarded))
        return 0;
    __u32 pid = current_pid();
    refusal.time_ns = bpf_ktime_get_ns();
    refusal.bytes = bytes;
    /* An allocator tries several ways, and a dying program asks for scraps: keep the largest. */
    const struct refusal *before = bpf_map_lookup_elem(&refused, &pid);
    if (before && refusal.time_ns - before->time_ns < SECOND_NS && before->bytes > bytes)
        refusal.bytes = before->bytes;
    find_limit(&refusal, entry->caps.page_shift);
    bpf_map_update_elem(&refused, &pid, &refusal, BPF_ANY);
    __sync_fetch_and_add(&entry->refusals, 1);
    describe(entry, &refusal);
    return 0;
}

#define IS_REFUSED(result) ((int)(result) == -ENOMEM && (__s64)(result) < 0)

static __always_inline int refused_mmap(const struct pt_regs *call)
{
    /* Runtimes probe for huge pages and for high addresses, and expect to be refused. */
    if ((ARGUMENT_4(call) & MAP_HUGETLB) || ARGUMENT_1(call) >= USER_ADDRESS_END)
        return 0;
    return note_refusal(ARGUMENT_2(call), 0);
}

static __always_inline int refused_mremap(const struct pt_regs *call)
{
    return ARGUMENT_4(call) & MREMAP_MAYMOVE ? note_refusal(ARGUMENT_3(call), 0) : 0;
}

/* Thread stacks, and the heaps of many runtimes, are reserved first and made writable later. */
static __always_inline int refused_mprotect(const struct pt_regs *call)
{
    return ARGUMENT_3(call) & PROT_WRITE ? note_refusal(ARGUMENT_2(call), 1) : 0;
}

/* brk fails by returning the old end of the heap. */
static __always_inline int after_brk(const struct pt_regs *call, __u64 end)
{
    __u64 wanted = ARGUMENT_1(call);
    return end > 0 && wanted > end ? note_refusal(wanted - end, 1) : 0;
}

/*
 * The context of a system call's hook holds its registers, and then its result. Linux 5.10 lets
 * no program read the former for mremap, so all take them from the task.
 */
SEC("fexit/" SYSTEM_CALL("mmap"))
int on_mmap(const __u64 *context)
{
    return IS_REFUSED(context[1]) ? refused_mmap(current_registers()) : 0;
}

SEC("fexit/" SYSTEM_CALL("mremap"))
int on_mremap(const __u64 *context)
{
    return IS_REFUSED(context[1]) ? refused_mremap(current_registers()) : 0;
}

SEC("fexit/" SYSTEM_CALL("mprotect"))
int on_mprotect(const __u64 *context)
{
    return IS_REFUSED(context[1]) ? refused_mprotect(current_registers()) : 0;
}

SEC("fexit/" SYSTEM_CALL("brk"))
int on_brk(const __u64 *context)
{
    return after_brk(current_registers(), context[1]);
}

/* In place of those four, where the kernel has no fexit. It runs after every system call. */
SEC("tp_btf/sys_exit")
int on_any_call(const __u64 *context)
{
    const struct pt_regs *call = (const struct pt_regs *)context[0];
    __s64 number = CALL_NUMBER(call);
    if (number == CALL_BRK)
        return after_brk(call, context[1]);
    if (!IS_REFUSED(context[1]))
        return 0;
    return number == CALL_MMAP       ? refused_mmap(call)
           : number == CALL_MREMAP   ? refused_mremap(call)
           : number == CALL_MPROTECT ? refused_mprotect(call)
                                     : 0;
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

/* Returns when it ran out of memory, or 0 if that is not why it ends. */
static __always_inline __u64 note_end(struct witness_entry *entry, const struct member *member,
                                      const struct refusal *refusal, __u64 status)
{
    __u64 signal = status & 0x7f;
    __u64 now_ns = bpf_ktime_get_ns();
    __u64 killed_ns = signal == 9 && BPF_CORE_READ(current_task(), signal, oom_mm) ? now_ns : 0;
    if (signal == 0)
        __sync_fetch_and_add(&entry->bad_exits, 1);
    if (signal < 32 && (CRASH_SIGNALS >> signal & 1) && !entry->crash_signal) {
        bpf_get_current_comm(entry->crashed_program, sizeof entry->crashed_program);
        entry->crash_signal = signal;
    }
    if (killed_ns && !entry->killed_program[0])
        bpf_get_current_comm(entry->killed_program, sizeof entry->killed_program);
    if (!refusal)
        return killed_ns;
    __sync_fetch_and_add(&entry->failures, 1);
    if (now_ns - refusal->time_ns >= dying_time_ns(now_ns, status))
        return killed_ns;
    describe(entry, refusal);
    __sync_fetch_and_add(&entry->deaths, 1);
    if (member->was_crowded)
        __sync_fetch_and_add(&entry->crowded_deaths, 1);
    return refusal->time_ns;
}

static __always_inline int note_exit(__u64 status)
{
    __u32 pid = current_pid();
    if (pid != (__u32)bpf_get_current_pid_tgid())
        return 0;
    const struct member *member = bpf_map_lookup_elem(&members, &pid);
    if (!member) {
        /* If a slurmstepd is killed, nothing is refused to the processes that it leaves behind. */
        bpf_map_delete_elem(&steps, &pid);
        return 0;
    }
    struct witness_entry *entry = bpf_map_lookup_elem(&steps, &member->step);
    if (entry && status != 0) {
        __u64 lost_ns = note_end(entry, member, bpf_map_lookup_elem(&refused, &pid), status);
        /* A writer whose reader has had enough, as in `yes | head`, has not failed. */
        if (entry->tracked_job_id && status != BROKEN_PIPE)
            files_note_failure((__u32)entry->tracked_job_id, lost_ns);
    }
    bpf_map_delete_elem(&refused, &pid);
    bpf_map_delete_elem(&members, &pid);
    return 0;
}

SEC("fentry/do_exit")
int on_exit(const __u64 *context)
{
    return note_exit(context[0]);
}

/* In its place, where the kernel has no fentry. It comes later, once the memory has been freed. */
SEC("tp_btf/sched_process_exit")
int on_late_exit(const __u64 *context)
{
    (void)context;
    return note_exit((__u32)BPF_CORE_READ(current_task(), exit_code));
}

char kernel_license[] SEC("license") = "GPL";
