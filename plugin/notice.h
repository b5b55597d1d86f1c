/* Lines for the job's stderr. They are held until a task writes them, as the file may hang. */
#pragma once

#include "common/cleanup.h"

void notice(const char *format, ...) PRINTF_LIKE(1);

/* In a task. */
void notice_flush(void);

void notice_discard(void);
