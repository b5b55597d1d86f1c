/* Writes a JSON file that is whole, or absent. */
#pragma once

#include "common/error.h"

#include <jansson.h>

enum durability {
    SURVIVES_WRITER,
    SURVIVES_POWER_CUT
};

/* Makes the folder if need be, and gives the file the folder's owner. `what` names it in errors. */
bool safe_file_write(const char *what, const char *folder, const char *name, const json_t *object,
                     enum durability durability, struct error *error);
