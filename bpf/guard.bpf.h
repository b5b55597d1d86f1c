/*
 * --mem-guard=auto: refuses a request for memory that cannot fit beside what the job really uses.
 * It reads each process's use from the kernel at that moment, so no figure of ours can be stale.
 */
#pragma once

#include "bpf/registers.bpf.h"

#include <linux/errno.h>
#include <linux/mman.h>

/* Small requests are checked only once they add up to this on a CPU. */
#define BATCH_PAGES 256
/* glibc's heaps for threads are no larger. More than that at once is a runtime's reservation. */
#define THREAD_HEAP_BYTES (64ULL << 20)
#define VM_WRITE 0x2
#define PAGES_MAX 0x7fffffff
#define IS_OF_STEP 31
#define IS_FREE 63
#define VM_NORESERVE 0x200000

struct vm_area_struct {
    unsigned long vm_start, vm_end, vm_flags;
    void *vm_file;
} __attribute__((preserve_access_index));

struct {
    __uint(type, BPF_MAP_TYPE_HASH);
    __uint(map_flags, BPF_F_NO_PREALLOC);
    __uint(max_entries, 4096);
    __type(key, __u32);
    __type(value, struct job_processes);
} jobs SEC(".maps");

struct {
    __uint(type, BPF_MAP_TYPE_PERCPU_ARRAY);
    __uint(max_entries, 1);
    __type(key, __u32);
    __type(value, __u64);
} unchecked SEC(".maps");

struct use {
    __s64 job;
    __s64 step;
    __s64 shared; /* the most that one process has mapped, as several may map the same */
};

/* NULL if the process has ended, and its task's memory may be another's. */
static __always_inline struct mm_struct *memory_of(__u64 task_address, __u32 pid)
{
    struct task_struct *task = (struct task_struct *)task_address;
    return (__u32)BPF_CORE_READ(task, tgid) == pid ? BPF_CORE_READ(task, mm) : 0;
}

static __always_inline __s64 own_pages(struct mm_struct *mm, __u64 inherited_pages)
{
    __s64 pages = private_pages(mm) - (__s64)inherited_pages;
    return pages > 0 ? pages : 0;
}

/*
 * The next two are global, so that the verifier goes through them once, and takes what they return
 * as unknown. Otherwise it follows every path through 256 slots, which takes hours. Before Linux
 * 5.12, such a function takes no pointer.
 */
__noinline __s64 larger(__s64 one, __s64 other)
{
    return one > other ? one : other;
}

/* From the lowest bit: 31 for its own pages, IS_OF_STEP, 31 for its shared pages, and IS_FREE. */
__noinline __u64 look_at_slot(__u64 task_address, __u32 pid, __u64 inherited_pages, __u32 its_step,
                              __u32 own_step)
{
    struct mm_struct *mm = pid ? memory_of(task_address, pid) : 0;
    if (!mm)
        return 1ULL << IS_FREE;
    if (pid == current_pid())
        return 0;
    __s64 own = own_pages(mm, inherited_pages);
    __s64 shared = COUNT_PAGES(mm, SHARED_PAGES);
    shared = shared < 0 ? 0 : shared < PAGES_MAX ? shared : PAGES_MAX;
    return (__u64)(shared << 32 | (own < PAGES_MAX ? own : PAGES_MAX)) |
           (__u64)(its_step == own_step) << IS_OF_STEP;
}

/* Returns 1 if the slot is free. It has no branch, for the same reason. */
static __always_inline __u64 add_process(const struct job_process *process, __u32 step,
                                         struct use *use)
{
    __u64 seen =
        look_at_slot(process->task, process->pid, process->inherited_pages, process->step, step);
    use->job += (__s64)(seen & PAGES_MAX);
    use->step += (__s64)((seen & PAGES_MAX) * (seen >> IS_OF_STEP & 1));
    use->shared = larger(use->shared, (__s64)(seen >> 32 & PAGES_MAX));
    return seen >> IS_FREE;
}

/*
 * Sums the job's other processes, and gives this one a slot. If two take one slot at once, the
 * loser takes another at its next request, and until then is only left out of the sum.
 */
static __always_inline void sum_others(struct job_processes *job, struct member *member,
                                       struct use *use)
{
    __u32 pid = current_pid();
    __u32 own = member->slot;
    if (own >= GUARD_SLOTS || job->slots[own].pid != pid)
        member->slot = GUARD_SLOTS;
    for (__u32 i = 0; i < GUARD_SLOTS && i <= job->count; i++)
        if (add_process(&job->slots[i], member->step, use) && member->slot == GUARD_SLOTS)
            member->slot = i;
    __u64 slot = member->slot;
    /* So that the compiler keeps the test below, which the verifier needs. */
    __asm__ volatile("" : "+r"(slot));
    if (slot >= GUARD_SLOTS)
        return;
    job->slots[slot] = (struct job_process){(__u64)BPF_CORE_READ(current_task(), group_leader), pid,
                                            member->step, member->inherited_pages};
    if (job->count <= slot)
        job->count = slot + 1;
}

static __always_inline int is_over(__s64 pages, __u64 cap_pages)
{
    return cap_pages && pages > (__s64)cap_pages;
}

static __always_inline int does_not_fit(struct member *member, const struct guard_caps *caps,
                                        __s64 pages)
{
    __u32 job_id = (__u32)caps->job_id;
    struct job_processes *job = bpf_map_lookup_elem(&jobs, &job_id);
    if (!job)
        return 0;
    struct mm_struct *mm = BPF_CORE_READ(current_task(), mm);
    __s64 unknown_zero = larger(0, 0);
    struct use others = {unknown_zero, unknown_zero, COUNT_PAGES(mm, SHARED_PAGES)};
    __s64 own = own_pages(mm, member->inherited_pages) + pages;
    sum_others(job, member, &others);
    if (own <= (__s64)caps->spared_pages)
        return 0;
    if (is_over(own, caps->process_pages) || is_over(own, caps->step_pages)) {
        member->was_crowded = 0;
        return 1;
    }
    member->was_crowded = others.job * 10 >= (__s64)caps->step_pages;
    return is_over(own + others.step + others.shared, caps->step_pages) ||
           is_over(own + others.job + others.shared, caps->job_pages);
}

/* The kernel also asks for fork(), exec(), stacks, files and shared memory, which do not count. */
static __always_inline int is_for_heap(void)
{
    const struct pt_regs *registers = current_registers();
    __s64 number = CALL_NUMBER(registers);
    if (number != CALL_MMAP)
        return number == CALL_BRK || number == CALL_MREMAP;
    __u64 flags = ARGUMENT_4(registers);
    return (flags & (MAP_ANONYMOUS | MAP_SHARED | MAP_STACK | MAP_GROWSDOWN)) == MAP_ANONYMOUS;
}

/* Of mprotect(), whose size is only in its arguments, bytes is that size and pages a guess. */
static __always_inline int check(__u64 pages, __u64 bytes)
{
    __u32 first = 0;
    __u64 *batch = bpf_map_lookup_elem(&unchecked, &first);
    if (!batch)
        return 0;
    *batch += pages;
    if (*batch < BATCH_PAGES)
        return 0;
    struct member *member = current_member();
    const struct witness_entry *entry = member ? bpf_map_lookup_elem(&steps, &member->step) : 0;
    if (entry && entry->caps.job_id && !member->is_slurms) {
        /* The batch stays full, or a heap that grows in step with such requests goes unchecked. */
        if (!bytes && !is_for_heap())
            return 0;
        /* And here, so that the allocator's next way of asking is checked too. */
        if (does_not_fit(member, &entry->caps,
                         (__s64)(bytes ? bytes >> entry->caps.page_shift : pages)))
            return -ENOMEM;
    }
    *batch = 0;
    return 0;
}

/*
 * Its arguments are the address space and the pages that it is to gain. The kernel does not ask
 * about a MAP_NORESERVE mapping, nor should we: pyarrow maps 1 GiB so for its first small array.
 */
SEC("fmod_ret/security_vm_enough_memory_mm")
int guard_commit(const __u64 *context)
{
    return check(context[1], 0);
}

/*
 * glibc reserves a thread's heap, and makes it writable bit by bit. Most builds reserve it with
 * MAP_NORESERVE; in all, it ends on a multiple of its size and grows from its lower end. A thread's
 * stack lacks that flag, and leaves a guard page below it.
 */
static __always_inline int is_thread_heap(struct vm_area_struct *mapping)
{
    __u64 flags = BPF_CORE_READ(mapping, vm_flags);
    __u64 start = BPF_CORE_READ(mapping, vm_start);
    __u64 end = BPF_CORE_READ(mapping, vm_end);
    if (flags & VM_WRITE || BPF_CORE_READ(mapping, vm_file))
        return 0;
    return flags & VM_NORESERVE ||
           (end % THREAD_HEAP_BYTES == 0 && end - start <= THREAD_HEAP_BYTES &&
            ARGUMENT_1(current_registers()) == start);
}

/* The arguments are the mapping, and two forms of the protection. */
SEC("fmod_ret/security_file_mprotect")
int guard_thread_heap(const __u64 *context)
{
    if ((context[2] & (PROT_WRITE | PROT_EXEC)) != PROT_WRITE ||
        !is_thread_heap((struct vm_area_struct *)context[0]))
        return 0;
    __u64 bytes = ARGUMENT_2(current_registers());
    return bytes > 0 && bytes <= THREAD_HEAP_BYTES ? check(bytes / 4096, bytes) : 0;
}
