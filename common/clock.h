/* Milliseconds. Deadlines and durations use the steady clock; only dates use the wall clock. */
#pragma once

#include <stdbool.h>
#include <stdint.h>

int64_t steady_ms(void);
int64_t steady_us(void);
int64_t wall_ms(void);
int64_t uptime_ms(void);
int64_t thread_cpu_ms(void);

/* Signals that do not end the process do not shorten the sleep. */
void sleep_ms(int64_t duration_ms);

/* Waits for poll(2) events on a descriptor. False once the deadline has passed. */
bool wait_for_fd(int fd, short events, int64_t deadline_ms);
