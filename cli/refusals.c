#include "cli/refusals.h"

#include "cli/verbs.h"
#include "common/task_list.h"

#include <inttypes.h>
#include <string.h>

#define LIST_WIDTH 200

struct refusal {
    struct job_identity job; /* the first */
    struct task_list tasks;
    char why[];
};

void refusals_add(struct refusals *refusals, const struct job_identity *job, const char *why)
{
    struct refusal *same = NULL;
    if (!refusals->reasons)
        refusals->reasons = g_ptr_array_new_with_free_func(g_free);
    for (guint i = 0; i < refusals->reasons->len && job->array_job_id != UNSET; i++) {
        struct refusal *other = refusals->reasons->pdata[i];
        if (other->job.array_job_id == job->array_job_id && strcmp(other->why, why) == 0 &&
            task_list_range(&other->tasks, other->tasks.ranges->len - 1)->last < job->array_task_id)
            same = other;
    }
    if (!same) {
        same = g_malloc0(sizeof *same + strlen(why) + 1);
        same->job = *job;
        memcpy(same->why, why, strlen(why) + 1);
        g_ptr_array_add(refusals->reasons, same);
    }
    task_list_add(&same->tasks, max64(0, job->array_task_id));
}

void refusals_say(struct refusals *refusals, const char *before, const char *after)
{
    for (guint i = 0; refusals->reasons && i < refusals->reasons->len; i++) {
        struct refusal *refusal = refusals->reasons->pdata[i];
        int64_t left_out;
        AUTO_FREE char *list = task_list_format(&refusal->tasks, LIST_WIDTH, &left_out);
        if (refusal->tasks.task_count == 1)
            complain(EXIT_NO_RETRY, "%s %s%s: %s", before, job_label(&refusal->job).text, after,
                     refusal->why);
        else
            complain(EXIT_NO_RETRY, "%s %" PRId64 "_[%s%s]%s: %s", before,
                     refusal->job.array_job_id, list, left_out > 0 ? ",..." : "", after,
                     refusal->why);
        task_list_free(&refusal->tasks);
    }
    g_clear_pointer(&refusals->reasons, g_ptr_array_unref);
}
