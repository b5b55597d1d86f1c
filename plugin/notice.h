/* Lines for the job's stderr, held until slurmstepd has opened it. */
#pragma once

#include "common/cleanup.h"

void notice(const char *format, ...) PRINTF_LIKE(1);

/* Writes what is held, or drops it. */
void notice_flush(void);
void notice_discard(void);
