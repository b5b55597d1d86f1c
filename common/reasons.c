#include "common/reasons.h"

#include <string.h>

const char *const reason_names[REASON_COUNT] = {
    "OK",        "OOM",       "TIMEOUT",   "STALL", "NETWORK",
    "NODE_FAIL", "PREEMPTED", "CANCELLED", "ERROR", "UNKNOWN",
};

const char *const reason_phrases[REASON_COUNT] = {
    [REASON_OK] = "succeeded",
    [REASON_OOM] = "ran out of memory",
    [REASON_TIMEOUT] = "ran out of time",
    [REASON_STALL] = "stalled",
    [REASON_NETWORK] = "lost a connection",
    [REASON_NODE_FAIL] = "was failed by its node",
    [REASON_PREEMPTED] = "was preempted or requeued",
    [REASON_CANCELLED] = "was cancelled",
    [REASON_ERROR] = "failed",
    [REASON_UNKNOWN] = "ended for an unknown reason",
};

bool reason_is_failure(enum reason reason)
{
    return reason != REASON_OK && reason != REASON_CANCELLED && reason != REASON_PREEMPTED;
}

bool reason_is_curable(enum reason reason)
{
    return reason_is_failure(reason) && reason != REASON_ERROR && reason != REASON_UNKNOWN;
}

enum reason reason_commonest(const size_t counts[REASON_COUNT])
{
    enum reason commonest = REASON_OK;
    for (enum reason reason = REASON_OK + 1; reason < REASON_COUNT; reason++)
        if (counts[reason] > (commonest == REASON_OK ? 0 : counts[commonest]))
            commonest = reason;
    return commonest;
}

const struct hint_spec hints[HINT_COUNT] = {
    [HINT_NONE] = {"", "", REASON_UNKNOWN},
    [HINT_REFUSED_ALLOCATION] = {"refused-allocation", "it was refused memory", REASON_OOM},
    [HINT_SHARED_MEMORY] = {"shared-memory", "its memory was in /dev/shm", REASON_OOM},
    [HINT_HEAP_LIMIT] = {"heap-limit", "it filled its own heap", REASON_OOM},
    [HINT_NODE_MEMORY] = {"node-memory", "its node ran out of memory", REASON_NODE_FAIL,
                          "More --mem will not help."},
    [HINT_CPU_BOUND] = {"cpu-bound", "it was busy computing", REASON_TIMEOUT},
    [HINT_TOO_FEW_CPUS] = {"too-few-cpus", "it had too few CPUs", REASON_TIMEOUT,
                           "It needs more CPUs, or fewer threads."},
    [HINT_IO_WAIT] = {"io-wait", "it waited for I/O", REASON_TIMEOUT,
                      "Faster or node-local storage would help; more CPUs would not."},
    [HINT_MEMORY_PRESSURE] = {"memory-pressure", "it was short of memory", REASON_TIMEOUT,
                              "It needs more memory: more time alone will hardly help.",
                              "mem=x2,time=x2"},
    [HINT_IDLE] = {"idle", "it was idle", REASON_TIMEOUT,
                   "If it hung, more time will not help, and --stall-limit would stop it early."},
    [HINT_GPU_MEMORY] = {"gpu-memory", "its GPU ran out of memory", REASON_ERROR,
                         "The GPU ran out of memory, so more --mem will not help. Use smaller "
                         "batches, or a GPU with more memory.",
                         "never"},
    [HINT_DISK_FULL] =
        {"disk-full", "a disk was full", REASON_ERROR,
         "A disk is full, or a quota is exceeded. Free some space, or write elsewhere.", "never"},
    [HINT_RESERVED_MEMORY] = {"reserved-memory", "it reserved more than the guard allows",
                              REASON_OOM,
                              "More --mem is not the cure: this node's guard counts memory that is "
                              "reserved and never used.",
                              "same,watch"},
    [HINT_PROCESS_LIMIT] =
        {"process-limit", "it had too many processes", REASON_ERROR,
         "It could start no more threads or processes, and more memory will not help. Raise ulimit "
         "-u, which counts all of yours on the node, or start fewer.",
         "never"},
    [HINT_OPEN_FILES] =
        {"open-files", "it had too many files open", REASON_ERROR,
         "It had too many files open. Raise ulimit -n in the script, or open fewer at once.",
         "never", .repeats = true},
    [HINT_FILE_SIZE] = {"file-size", "a file grew too large", REASON_ERROR,
                        "A file grew too large. Raise ulimit -f, or write to a file system that "
                        "takes larger files.",
                        "never", .repeats = true},
    [HINT_LAUNCH] = {"launch", "Slurm could not start it", REASON_ERROR,
                     "Mend that path, and submit it again. The compute nodes may not see what the "
                     "submit host does.",
                     "never", .repeats = true},
    [HINT_MISSING_LIBRARY] =
        {"missing-library", "a library is missing", REASON_ERROR,
         "A shared library is missing, or is the wrong version. Load the module or environment "
         "that the program was built with, or set LD_LIBRARY_PATH.",
         "never", .repeats = true},
    [HINT_LICENSE] =
        {"license", "it got no licence", REASON_ERROR,
         "No licence was free, or its server was away. --retry tries again after a wait.",
         "same,delay=1m"},
    [HINT_ILLEGAL_INSTRUCTION] = {"illegal-instruction", "it was built for another CPU",
                                  REASON_ERROR,
                                  "The program was most likely built for another CPU. Build it on "
                                  "this kind of node, or choose nodes with --constraint.",
                                  "other-kind", .retries_once = true},
    [HINT_CONNECTION_REFUSED] = {"connection-refused", "a connection was refused", REASON_NETWORK,
                                 NULL, "same,delay=30s", .retries_once = true},
    [HINT_HIDDEN_FAILURE] = {"hidden-failure", "a part of it failed", REASON_OK,
                             "Its results may be incomplete. With set -e -o pipefail, the script "
                             "would have failed too."},
    [HINT_WARNED] = {"warned", "it ended at its warning", REASON_TIMEOUT},
    [HINT_RESUMED] = {"resumed", "", REASON_TIMEOUT},
    [HINT_SELF_REQUEUED] = {"self-requeued", "", REASON_PREEMPTED},
    [HINT_GPU_FAULT] =
        {"gpu-fault", "its GPU failed", REASON_NODE_FAIL,
         "The GPU or its driver failed, and not the program. Tell the site's admins."},
    [HINT_COLLECTIVE_TIMEOUT] =
        {"collective-timeout", "its ranks waited for each other", REASON_NETWORK,
         "Its ranks waited for each other until their library gave up. One may have hung, or its "
         "node or link may be slow. If it repeats, check that every rank makes the same calls.",
         "other-node"},
    [HINT_IDLE_GPU] = {"idle-gpu", "a GPU was idle", REASON_OK,
                       "Check that the program can use a GPU and is told to, or ask for fewer."},
    [HINT_MISSING_RESULT] = {"missing-result", "its result is missing", REASON_ERROR,
                             "Look in its output for a command that failed. With set -e -o "
                             "pipefail, the script would have stopped there.",
                             "never"},
    [HINT_LEFTOVERS] = {"leftovers", "an earlier attempt had left files", REASON_ERROR,
                        "Put its files back as they were before the first attempt, and submit it "
                        "again with the size of this one.",
                        "never"},
    [HINT_OFFLINE] =
        {"offline", "it could not reach a host", REASON_NETWORK,
         "This node cannot reach that host. Check its name. Compute nodes often have no "
         "internet: fetch the data first, or use your site's proxy.",
         "never", .repeats = true},
    [HINT_NOT_RESTORED] = {"not-restored", "its snapshot was lost", REASON_ERROR,
                           "It must run again from its start.", "same"},
};

enum hint hint_find(const char *name)
{
    for (enum hint hint = 0; hint < HINT_COUNT; hint++)
        if (strcmp(name, hints[hint].name) == 0)
            return hint;
    return HINT_NONE;
}
