#include "common/kernel_parts.h"

#include "common/run_folder.h"
#include "common/text.h"

const struct kernel_part_spec kernel_parts[PART_COUNT] = {
    [PART_PROCESSES] = {{"on_fork", "on_exec", "on_exit"},
                        "the kernel tells which of a job's processes crashed or was killed",
                        "none of our kernel programs is loaded, so refused allocations are known "
                        "only from output, and --mem-guard=auto falls back to ulimit",
                        {"on_fork", "on_exec", "on_late_exit"}},
    [PART_REFUSALS] = {{"on_mmap", "on_mremap", "on_mprotect", "on_brk"},
                       "the kernel's witness of refused allocations is loaded",
                       "refused allocations are known only from a job's output",
                       {"on_any_call"}},
    [PART_STATIC_DATA] = {{"on_static_data"},
                          "the kernel tells of a program whose static arrays do not fit",
                          "a program whose static arrays do not fit is taken for a crash"},
    [PART_GUARD] = {{"guard_commit"},
                    "the kernel guards jobs by the memory that they really use",
                    "--mem-guard=auto falls back to ulimit"},
    [PART_THREAD_HEAPS] = {{"guard_thread_heap"},
                           "the kernel guards the heaps of threads too",
                           "a thread's small allocations are not refused, so the job is killed "
                           "at its limit instead"},
    [PART_FILES] = {{"on_open", "on_close", "on_mkdir", "on_symlink", "on_unlink", "on_rename"},
                    "the kernel records the files of jobs that may be retried",
                    "a job's files are only sampled, so fewer are set aside before a retry, and "
                    "the site's default reruns fewer jobs"},
};

static bool is_pinned(const char *program)
{
    char path[128] = "";
    TEXT_APPEND(path, WITNESS_FOLDER "/%s", program ? program : "none");
    return access(path, F_OK) == 0;
}

bool kernel_part_is_loaded(enum kernel_part part)
{
    return access(WITNESS_MAP_PATH, F_OK) == 0 && (is_pinned(kernel_parts[part].programs[0]) ||
                                                   is_pinned(kernel_parts[part].tracepoints[0]));
}
