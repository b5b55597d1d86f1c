/* The system call that the running task is in, on x86-64 and on arm64. */
#pragma once

#include "bpf/members.bpf.h"

#if defined(FOR_X86_64)

#define SYSTEM_CALL(name) "__x64_sys_" name
#define USER_ADDRESS_END (1ULL << 47)

enum {
    CALL_MMAP = 9,
    CALL_MPROTECT = 10,
    CALL_BRK = 12,
    CALL_MREMAP = 25
};

struct pt_regs {
    __u64 di, si, dx, r10, orig_ax, cs;
} __attribute__((preserve_access_index));

#define CALL_NUMBER(registers) BPF_CORE_READ(registers, orig_ax)
#define ARGUMENT_1(registers) BPF_CORE_READ(registers, di)
#define ARGUMENT_2(registers) BPF_CORE_READ(registers, si)
#define ARGUMENT_3(registers) BPF_CORE_READ(registers, dx)
#define ARGUMENT_4(registers) BPF_CORE_READ(registers, r10)

#define USER_CODE_SEGMENT 0x33
#define KERNEL_STACK_BYTES 16384

/* They lie at the top of the task's kernel stack. A kernel with larger stacks gives NULL. */
static __always_inline const struct pt_regs *registers_on_stack(void)
{
    const struct pt_regs *registers =
        (const void *)(BPF_CORE_READ(current_task(), stack) + KERNEL_STACK_BYTES -
                       bpf_core_type_size(struct pt_regs));
    return BPF_CORE_READ(registers, cs) == USER_CODE_SEGMENT ? registers : 0;
}

#elif defined(FOR_AARCH64)

#define SYSTEM_CALL(name) "__arm64_sys_" name
#define USER_ADDRESS_END (1ULL << 48)

enum {
    CALL_BRK = 214,
    CALL_MREMAP = 216,
    CALL_MMAP = 222,
    CALL_MPROTECT = 226
};

struct pt_regs {
    __u64 regs[31];
    __u64 orig_x0;
    __s32 syscallno;
} __attribute__((preserve_access_index));

#define CALL_NUMBER(registers) BPF_CORE_READ(registers, syscallno)
#define ARGUMENT_1(registers) BPF_CORE_READ(registers, orig_x0)
#define ARGUMENT_2(registers) BPF_CORE_READ(registers, regs[1])
#define ARGUMENT_3(registers) BPF_CORE_READ(registers, regs[2])
#define ARGUMENT_4(registers) BPF_CORE_READ(registers, regs[3])

/* Every arm64 kernel that has fexit has the helper below. */
static __always_inline const struct pt_regs *registers_on_stack(void)
{
    return 0;
}

#endif

/* Linux 5.15 brought a helper for this. Older headers know neither of these two. */
enum bpf_func_id___newer {
    BPF_FUNC_task_pt_regs___newer = 175
};
static struct task_struct *(*const get_typed_task)(void) = (void *)158;
static long (*const get_registers)(struct task_struct *task) = (void *)175;

static __always_inline const struct pt_regs *current_registers(void)
{
    if (bpf_core_enum_value_exists(enum bpf_func_id___newer, BPF_FUNC_task_pt_regs___newer))
        return (const struct pt_regs *)get_registers(get_typed_task());
    return registers_on_stack();
}
