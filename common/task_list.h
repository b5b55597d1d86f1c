/* The tasks of an array, as Slurm writes them: 7,31-34. Pure. */
#pragma once

#include "common/error.h"

#include <glib.h>
#include <stddef.h>
#include <stdint.h>

/* The most that Slurm's MaxArraySize allows. */
#define TASK_ID_MAX 4000000

struct task_range {
    int64_t first;
    int64_t last;
};

/* All zeros is an empty one. */
struct task_list {
    GArray *ranges; /* in rising order, and none touches the next */
    int64_t task_count;
};

#define AUTO_TASK_LIST __attribute__((cleanup(task_list_free)))

/* Tasks must come in rising order. One that does not is left out. */
void task_list_add(struct task_list *list, int64_t task);

/* NULL past the last. */
struct task_range *task_list_range(const struct task_list *list, size_t index);

/* Takes "4-9,11-21:2", in any order. A "%8" at the end, as squeue prints it, is passed over. */
bool task_list_parse(const char *text, struct task_list *list, struct error *error);

bool task_list_has(const struct task_list *list, int64_t task);

/*
 * The first ranges that fit in that many characters, and at least one. Sets how many tasks are left
 * out, unless left_out is NULL. The caller frees the text.
 */
char *task_list_format(const struct task_list *list, size_t width, int64_t *left_out);

void task_list_free(struct task_list *list);
