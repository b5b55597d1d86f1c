#include "plugin/notice.h"

#include "common/text.h"

#include <stdarg.h>

static char held[4096];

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

void notice_discard(void)
{
    held[0] = '\0';
}
