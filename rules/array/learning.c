#include "rules/array/learning.h"

static bool is_alike(const struct brief *one, const struct brief *other)
{
    return one->reason == other->reason &&
           (one->reason != REASON_ERROR ||
            (one->hint == other->hint && one->exit_code == other->exit_code));
}

static bool has_used_its_retries(const struct brief *brief)
{
    return brief->is_final == 1 && brief->restart_count > 0 && brief->is_given_up != 1;
}

bool waits_with(const struct brief *task, const struct brief *own)
{
    return task->scout != UNSET && task->is_final != 1 && is_alike(task, own);
}

struct lesson lesson_for(const struct tasks *tasks, const struct brief *own)
{
    const struct task *itself = tasks_find(tasks, own->task);
    /* Tasks that end together must not all take each other for scouts, so the order decides. */
    int64_t own_age = itself ? first_attempt(itself)->age : -1;
    struct lesson lesson = {0, false, UNSET, UNSET};
    int64_t exhausted = has_used_its_retries(own);
    int64_t earlier = 0;
    int64_t scout_age = own_age;
    int64_t followed = UNSET;
    for (const struct task *task = tasks->tasks; task < tasks->tasks + tasks->count; task++) {
        const struct brief *first = first_attempt(task);
        if (task == itself)
            continue;
        lesson.failed_for_good += task->last->is_final == 1;
        if (!is_alike(task->last, own))
            continue;
        exhausted += has_used_its_retries(task->last);
        lesson.is_hopeless |= task->last->is_given_up == 1;
        earlier += first->age > own_age;
        followed = max64(followed, task->last->scout);
        if (task->last->is_final == 1 || task->last->scout != UNSET)
            continue;
        lesson.living_scout = task->last->task;
        if (first->age > scout_age) {
            scout_age = first->age;
            lesson.scout = task->last->task;
        }
    }
    lesson.is_hopeless |= exhausted >= SCOUTS_TO_GIVE_UP;
    /* In a large array, the scouts' failures are older than all that was read. */
    if (lesson.scout == UNSET)
        lesson.scout = followed;
    if (earlier < SCOUTS || own->restart_count > 0)
        lesson.scout = UNSET;
    return lesson;
}

int64_t tasks_hopeless_count(const struct tasks *tasks, const struct brief *like)
{
    int64_t exhausted = 0;
    for (const struct task *task = tasks->tasks; task < tasks->tasks + tasks->count; task++) {
        if (task->last->reason == REASON_OK)
            return 0;
        exhausted += is_alike(task->last, like) && has_used_its_retries(task->last);
    }
    return exhausted >= SCOUTS_TO_GIVE_UP ? exhausted : 0;
}
