#include "agent/step/reserve.h"

#include "agent/step/kernel_file.h"
#include "agent/step/processes.h"
#include "common/data_limit.h"
#include "common/isolate.h"

#define FOLLOWED_MAX 1024
/* A limit is left alone while it is this close to what it should be. */
#define SLACK_MB 4

struct reserve {
    pid_t pid;
    int64_t untouched_kb;
};

/*
 * prlimit() on another user needs CAP_SYS_RESOURCE, which a container may lack. A child then makes
 * these changes as the owner.
 */
struct moves {
    int64_t cap_mb;
    size_t count;
    pid_t pids[64];
    int64_t limits_mb[64];
};

static void move(struct moves *moves, pid_t pid, int64_t limit_mb)
{
    if (data_limit_move(pid, moves->cap_mb, limit_mb) || moves->count == ARRAY_LENGTH(moves->pids))
        return;
    moves->pids[moves->count] = pid;
    moves->limits_mb[moves->count++] = limit_mb;
}

static bool move_all(void *data, struct error *error)
{
    (void)error;
    const struct moves *moves = data;
    for (size_t i = 0; i < moves->count; i++)
        data_limit_move(moves->pids[i], moves->cap_mb, moves->limits_mb[i]);
    return true;
}

static void finish_moves(struct moves *moves, const struct owner *owner)
{
    struct error tried_again;
    if (moves->count > 0)
        isolate((struct isolation){"the job's limits", SECOND_MS, owner}, move_all, moves,
                sizeof *moves, &tried_again);
}

static int64_t read_untouched_kb(pid_t pid)
{
    struct kernel_file status;
    kernel_file_read(&status, process_folder(pid).path, "status");
    return max64(0, kernel_file_value(&status, "VmData") - kernel_file_value(&status, "RssAnon") -
                        max64(0, kernel_file_value(&status, "VmSwap")));
}

/*
 * Memory that is being filled is no reserve: a limit that was raised for it would let the next
 * request through. So count only what would be left after two more looks at the same rate.
 */
static int64_t lasting_kb(int64_t before_kb, int64_t now_kb)
{
    return now_kb >= before_kb ? before_kb : max64(0, now_kb - 2 * (before_kb - now_kb));
}

int64_t reserve_follow(const struct pid_list *processes, int64_t cap_mb, const struct owner *owner,
                       GArray **reserves)
{
    g_autoptr(GArray) before = *reserves;
    struct moves moves = {cap_mb};
    size_t count = processes->count < FOLLOWED_MAX ? processes->count : FOLLOWED_MAX;
    int64_t uncovered_kb = 0;
    *reserves = g_array_set_size(g_array_new(FALSE, FALSE, sizeof(struct reserve)), (guint)count);
    struct reserve *seen = &g_array_index(*reserves, struct reserve, 0);
    for (size_t i = 0; i < count; i++) {
        struct process_limits limits;
        /* Until exec() a task is a copy of slurmstepd, and its program would keep a raised limit.
         */
        bool is_slurms = process_is_slurms(processes->pids[i]);
        seen[i] = (struct reserve){processes->pids[i],
                                   is_slurms ? 0 : read_untouched_kb(processes->pids[i])};
        if (is_slurms || !process_limits_read(seen[i].pid, &limits) ||
            !data_limit_is_ours(limits.data_bytes, limits.hard_data_bytes, cap_mb))
            continue;
        int64_t limit_mb = (int64_t)(limits.data_bytes / MIB);
        /* A process that is new has its parent's limit, and after fork() its parent's reserve. */
        int64_t before_kb = min64(seen[i].untouched_kb, (limit_mb - cap_mb) * KIB);
        for (size_t j = 0; before && j < before->len; j++)
            if (g_array_index(before, struct reserve, j).pid == seen[i].pid)
                before_kb = g_array_index(before, struct reserve, j).untouched_kb;
        int64_t wanted_mb = cap_mb + lasting_kb(before_kb, seen[i].untouched_kb) / KIB;
        if (llabs(wanted_mb - limit_mb) > SLACK_MB)
            move(&moves, seen[i].pid, wanted_mb);
        uncovered_kb = max64(uncovered_kb, seen[i].untouched_kb - (wanted_mb - cap_mb) * KIB);
    }
    finish_moves(&moves, owner);
    return uncovered_kb;
}

void reserve_lift(const struct pid_list *processes, int64_t cap_mb, const struct owner *owner)
{
    struct moves moves = {cap_mb};
    for (size_t i = 0; i < processes->count; i++)
        move(&moves, processes->pids[i], UNSET);
    finish_moves(&moves, owner);
}
