#include "rules/array/groups.h"

#include "common/name_table.h"
#include "common/text.h"
#include "rules/array/learning.h"

#include <inttypes.h>

static bool is_failure(const struct brief *brief)
{
    return reason_is_failure(brief->reason) && brief->is_slice != 1;
}

static struct task_group group_of(const struct task *task)
{
    const struct brief *last = task->last;
    if (last->reason != REASON_OK)
        return (struct task_group){reason_is_failure(last->reason) ? FATE_FAILED : FATE_STOPPED,
                                   last, last};
    if (last->hint != HINT_NONE)
        return (struct task_group){FATE_WARNED, last, last};
    for (size_t i = 1; i < task->attempt_count; i++)
        if (is_failure(last + i))
            return (struct task_group){FATE_RESCUED, last + i, last};
    return (struct task_group){FATE_SUCCEEDED, last, last};
}

static void write_key(const struct task_group *group, char *key, size_t size)
{
    const struct brief *example = group->example;
    const int64_t *asked = group->last->efficiency.asked;
    bool has_cause = group->fate == FATE_FAILED || group->fate == FATE_WARNED;
    text_append(key, size, "%d %d", group->fate, example->reason);
    if (has_cause)
        text_append(key, size, " %d", example->hint);
    if (example->reason == REASON_OOM)
        text_append(key, size, " %" PRId64, asked[RESOURCE_MEM]);
    if (example->reason == REASON_TIMEOUT)
        for (enum resource resource = 0; resource < RESOURCE_COUNT; resource++)
            text_append(key, size, " %" PRId64, asked[resource]);
    if (has_cause && example->reason == REASON_ERROR)
        text_append(key, size, " %" PRId64 " %" PRId64, example->exit_code, example->signal);
    if (has_cause)
        text_append(key, size, " %s", shape_of(example->cause, SHAPE_ALL_PARTS).text);
}

static int compare_groups(const void *left, const void *right)
{
    const struct task_group *a = left;
    const struct task_group *b = right;
    if (a->fate != b->fate)
        return a->fate < b->fate ? -1 : 1;
    if (a->is_curable != b->is_curable)
        return a->is_curable ? -1 : 1;
    if (a->tasks.task_count != b->tasks.task_count)
        return a->tasks.task_count > b->tasks.task_count ? -1 : 1;
    return a->last->task < b->last->task ? -1 : 1;
}

static void note_curable(const struct task *task, struct task_groups *groups)
{
    int64_t failures = 0;
    for (size_t i = 0; i < task->attempt_count; i++)
        failures += is_failure(task->last + i);
    task_list_add(&groups->curable, task->last->task);
    if (failures > task->last->budget)
        groups->retries_needed = max64(groups->retries_needed, max64(failures, RETRIES_DEFAULT));
}

void task_groups_make(const struct tasks *tasks, struct task_groups *groups)
{
    g_autoptr(GHashTable) by_key = name_table_new(NULL);
    groups->groups = g_new(struct task_group, tasks->count + 1);
    for (const struct task *task = tasks->tasks; task < tasks->tasks + tasks->count; task++) {
        char key[SHAPE_SIZE + 128] = "";
        if (task->has_moved_on)
            continue;
        struct task_group own = group_of(task);
        write_key(&own, key, sizeof key);
        struct task_group *group = g_hash_table_lookup(by_key, key);
        if (!group) {
            group = &groups->groups[groups->count++];
            *group = own;
            group->is_curable = own.fate == FATE_FAILED && task->last->is_curable == 1;
            bool has_had_retry = task->last->restart_count > 0 || task->last->is_given_up == 1 ||
                                 task->last->scout != UNSET;
            group->tried_in_vain = own.fate == FATE_FAILED && has_had_retry
                                       ? tasks_hopeless_count(tasks, task->last)
                                       : 0;
            group->is_curable &= group->tried_in_vain == 0;
            g_hash_table_insert(by_key, g_strdup(key), group);
        }
        group->differences |= shape_differences(group->example->cause, own.example->cause);
        task_list_add(&group->tasks, task->last->task);
        groups->task_counts[own.fate]++;
        if (group->is_curable)
            note_curable(task, groups);
    }
    qsort(groups->groups, groups->count, sizeof *groups->groups, compare_groups);
}

void task_groups_free(struct task_groups *groups)
{
    for (size_t i = 0; i < groups->count; i++)
        task_list_free(&groups->groups[i].tasks);
    g_free(groups->groups);
    task_list_free(&groups->curable);
    *groups = (struct task_groups){0};
}
