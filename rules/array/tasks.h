/* An array's attempts, sorted into its tasks. Pure. */
#pragma once

#include "rules/array/brief.h"

#include <glib.h>

struct task {
    const struct brief *last;
    size_t attempt_count; /* the earlier ones follow the last, newest first */
    bool has_moved_on;    /* it waits for another attempt or runs one, or was cancelled meanwhile */
};

/* All zeros is an empty one. */
struct tasks {
    struct task *tasks; /* in rising order, once they are sorted */
    size_t count;
    GArray *briefs;
    int64_t uid;          /* of them all */
    GStringChunk *causes; /* holds each text once */
};

#define AUTO_TASKS __attribute__((cleanup(tasks_free)))

static inline const struct brief *first_attempt(const struct task *task)
{
    return task->last + task->attempt_count - 1;
}

/* Attempts come newest first. */
void tasks_add(struct tasks *tasks, struct brief brief);

/* After the last. Where Slurm has reused the id, only its latest holder is kept. */
void tasks_sort(struct tasks *tasks);

/* NULL if no attempt of it has ended. */
struct task *tasks_find(const struct tasks *tasks, int64_t id);

/* The commonest reason among the tasks that did not succeed, or OK if all did. */
enum reason tasks_overall_reason(const struct tasks *tasks);

void tasks_free(struct tasks *tasks);
