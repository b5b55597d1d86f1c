/* The agent's side of bpf/files.bpf.h. */
#pragma once

#include "rules/files/touched.h"

/* Forgets any earlier attempt's record. False if this node's kernel cannot keep one. */
bool kernel_record_begin(int64_t job_id);

bool kernel_record_exists(int64_t job_id);
bool kernel_record_has_overflowed(int64_t job_id);

/* Adds what it has. A file that was open as a process failed, or later, is half-written. */
void kernel_record_read(int64_t job_id, bool adds_shared_memory, GTree *files);

void kernel_record_end(int64_t job_id);
