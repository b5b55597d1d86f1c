#include "plugin/notice.h"

#include "common/text.h"
#include "plugin/hook.h"
#include "plugin/worker.h"

#include <stdarg.h>
#include <string.h>

#define WRITE_DEADLINE_MS INT64_C(2000)

static char held[4096];
static struct worker writer;

void notice(const char *format, ...)
{
    char line[768];
    va_list arguments;
    va_start(arguments, format);
    vsnprintf(line, sizeof line, format, arguments);
    va_end(arguments);
    TEXT_APPEND(held, "retryd: %s\n", text_defang(line));
}

void notice_flush(void)
{
    if (held[0])
        dprintf(STDERR_FILENO, "%s", held);
    notice_discard();
}

static void write_and_free(intptr_t argument)
{
    AUTO_FREE char *text = (char *)argument; /* NOLINT(performance-no-int-to-ptr) */
    dprintf(STDERR_FILENO, "%s", text);
}

void notice_prepare(void)
{
    worker_prepare(&writer);
}

void notice_flush_in_stepd(void)
{
    char *text = held[0] ? strdup(held) : NULL;
    if (text)
        worker_call(&writer, write_and_free, (intptr_t)text, hook_deadline_ms(WRITE_DEADLINE_MS));
    notice_discard(); /* NOLINT(clang-analyzer-unix.Malloc) */
}

void notice_discard(void)
{
    held[0] = '\0';
}
