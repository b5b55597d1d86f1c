/* Lines for the job's stderr, held until slurmstepd has opened it. */
#pragma once

#include "common/cleanup.h"

void notice(const char *format, ...) PRINTF_LIKE(1);

/* In a task: writes what is held. */
void notice_flush(void);

/* The same in a callback, which must not hang with the file. It needs notice_prepare() first. */
void notice_prepare(void);
void notice_flush_in_stepd(void);

void notice_discard(void);
