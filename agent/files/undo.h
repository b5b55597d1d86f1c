/* Sets an attempt's files aside, as its owner. It erases nothing, and is safe to repeat. */
#pragma once

#include "agent/job.h"
#include "rules/files/touched.h"

/* Carries out the fates. One that fails becomes FATE_LEFT. */
void undo_files(struct job *job, int64_t timeout_ms, GTree *files);
