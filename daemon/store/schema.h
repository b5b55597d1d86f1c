/* The store's tables, and the steps from each earlier version of them. */
#pragma once

#include "common/error.h"

#include <sqlite3.h>

/* Step N takes a database from version N to N + 1. A released step never changes. NULL ends it. */
extern const char *const schema_steps[];

/* Each step is one transaction. Refuses a database that is newer than the steps. */
bool schema_migrate(sqlite3 *database, const char *const *steps, struct error *error);

/* Does an attempt await the controller? A job's name cannot match, as its quotes are escaped. */
#define SCHEMA_AWAITS "instr(report, '\"awaits_controller\":1')"
