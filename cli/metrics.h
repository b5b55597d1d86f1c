/* A summary in the text format of Prometheus. */
#pragma once

#include <jansson.h>
#include <stdint.h>

/* summary is from summary_finish(), and covers the last window_s seconds. */
void metrics_print(FILE *stream, const json_t *summary, int64_t window_s);
