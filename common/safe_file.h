/* Writes a JSON file that is whole and on disk, or absent. */
#pragma once

#include "common/error.h"

#include <jansson.h>

/* Makes the folder if need be. The file gets the folder's owner. `what` names the folder in errors.
 */
bool safe_file_write(const char *what, const char *folder, const char *name, const json_t *object,
                     struct error *error);
