#include "rules/array/tasks.h"

#include "common/cleanup.h"

void tasks_add(struct tasks *tasks, struct brief brief)
{
    if (!tasks->briefs) {
        tasks->briefs = g_array_new(FALSE, FALSE, sizeof brief);
        tasks->causes = g_string_chunk_new(BUFSIZ);
        tasks->uid = brief.uid;
    }
    if (brief.uid != tasks->uid)
        return;
    brief.cause = g_string_chunk_insert_const(tasks->causes, brief.cause);
    brief.age = tasks->briefs->len;
    g_array_append_val(tasks->briefs, brief);
}

/* Not by their ends: a node that was cut off ends its attempt after the next has. */
static int compare_briefs(const void *left, const void *right)
{
    const struct brief *a = left;
    const struct brief *b = right;
    if (a->task != b->task)
        return a->task < b->task ? -1 : 1;
    if (a->start_ms != b->start_ms)
        return a->start_ms > b->start_ms ? -1 : 1;
    return (a->restart_count < b->restart_count) - (a->restart_count > b->restart_count);
}

void tasks_sort(struct tasks *tasks)
{
    if (!tasks->briefs)
        return;
    g_array_sort(tasks->briefs, compare_briefs);
    tasks->tasks = g_new(struct task, tasks->briefs->len);
    struct task *task = NULL;
    for (size_t i = 0; i < tasks->briefs->len; i++) {
        const struct brief *brief = &g_array_index(tasks->briefs, struct brief, i);
        if (!task || brief->task != task->last->task) {
            task = &tasks->tasks[tasks->count++];
            *task = (struct task){brief, 1};
        } else if (brief == task->last + task->attempt_count &&
                   brief->restart_count < brief[-1].restart_count) {
            task->attempt_count++;
        }
    }
}

static int compare_id(const void *id, const void *task)
{
    int64_t other = ((const struct task *)task)->last->task;
    return (*(const int64_t *)id > other) - (*(const int64_t *)id < other);
}

struct task *tasks_find(const struct tasks *tasks, int64_t id)
{
    return tasks->count ? bsearch(&id, tasks->tasks, tasks->count, sizeof *tasks->tasks, compare_id)
                        : NULL;
}

enum reason tasks_overall_reason(const struct tasks *tasks)
{
    size_t counts[REASON_COUNT] = {0};
    for (size_t i = 0; i < tasks->count; i++)
        counts[tasks->tasks[i].last->reason]++;
    return reason_commonest(counts);
}

void tasks_free(struct tasks *tasks)
{
    g_free(tasks->tasks);
    g_clear_pointer(&tasks->briefs, g_array_unref);
    g_clear_pointer(&tasks->causes, g_string_chunk_free);
    *tasks = (struct tasks){0};
}
