/* An array's tasks that have ended, grouped by what became of them. Pure. */
#pragma once

#include "common/task_list.h"
#include "rules/array/shape.h"
#include "rules/array/tasks.h"

enum fate {
    FATE_FAILED,
    FATE_STOPPED, /* cancelled or preempted */
    FATE_RESCUED,
    FATE_WARNED, /* OK, with a hint */
    FATE_SUCCEEDED,
    FATE_COUNT
};

struct task_group {
    enum fate fate;
    const struct brief *example; /* of its first task; if that was rescued, its last failure */
    const struct brief *last;    /* that task's last attempt */
    shape_parts differences;     /* between its tasks' causes */
    struct task_list tasks;
    bool is_curable;
    int64_t tried_in_vain; /* of the whole array: see tasks_hopeless_count() */
};

/* All zeros is an empty one. */
struct task_groups {
    struct task_group *groups; /* by fate, the curable first, and then the largest */
    size_t count;
    int64_t task_counts[FATE_COUNT];
    struct task_list curable;
    int64_t retries_needed; /* above 0 if the curable ones need a larger --retry than they have */
};

#define AUTO_TASK_GROUPS __attribute__((cleanup(task_groups_free)))

/* Tasks that have moved on are left out. */
void task_groups_make(const struct tasks *tasks, struct task_groups *groups);

void task_groups_free(struct task_groups *groups);
