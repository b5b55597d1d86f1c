/*
 * The journals on this host, one for each attempt that an agent has not done with. Its owner holds
 * a lock, which the kernel frees if that agent dies. agent/journal.h has what is in one.
 */
#pragma once

#include "common/safe_file.h"

#include <stdint.h>

struct journal_key {
    int64_t job_id;
    int64_t start_ms; /* 0 for a retry that release 78b9f87 stored */
};

bool journal_file_write(struct journal_key key, const json_t *object, enum durability durability,
                        struct error *error);

/* NULL if there is none, and JSON's null if it is damaged. The caller owns it. */
json_t *journal_file_read(struct journal_key key);

/* Renames one that cannot be understood, and adds its path to the error. */
void journal_file_set_aside(struct journal_key key, struct error *error);
void journal_file_remove(struct journal_key key);

/* Makes this process its owner. False if another one lives. */
bool journal_claim(struct journal_key key);
void journal_disclaim(struct journal_key key);

/* False if the job has none. */
bool journals_find_latest(int64_t job_id, struct journal_key *key);

/*
 * Those that have no owner, and that no hook of Slurm's will come for. visit may be NULL. False if
 * there is none.
 */
bool journals_visit_orphans(void (*visit)(struct journal_key key, void *context), void *context);
