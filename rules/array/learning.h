/*
 * What one failed task of an array can learn from the others. Pure.
 *
 * While no task has succeeded, only the first few to fail in one way are retried at once. These
 * scouts show whether retries can cure that failure, and the others wait for one of them.
 */
#pragma once

#include "rules/array/tasks.h"

#define SCOUTS 14
/* So many must have used every retry before the others are given up. */
#define SCOUTS_TO_GIVE_UP 10

struct lesson {
    int64_t failed_for_good; /* other tasks, for any reason */
    bool is_hopeless;        /* by those that failed as this one did, and this one */
    int64_t scout;           /* the task to wait for, or UNSET */
    int64_t living_scout;    /* one that has not ended yet, other than this one; or UNSET */
};

/* The tasks are sorted, and none has succeeded. */
struct lesson lesson_for(const struct tasks *tasks, const struct brief *own);

/* Has it failed as that one did, and been requeued to wait for a scout? */
bool waits_with(const struct brief *task, const struct brief *own);

/* How many have failed like that after every retry, if they are enough and none has succeeded. */
int64_t tasks_hopeless_count(const struct tasks *tasks, const struct brief *like);
