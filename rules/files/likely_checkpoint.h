/* Guesses, from the names and times in a job's working folder, where it saves its state. Pure. */
#pragma once

#include "common/records/evidence.h"
#include "rules/files/touched.h"

/* The listing's first entry is the folder. The path is relative to it, or "" if nothing fits. */
void likely_checkpoint(GTree *listing, const struct evidence *attempt, char *path, size_t size);
