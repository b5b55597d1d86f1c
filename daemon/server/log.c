#include "daemon/server/log.h"

#include "common/text.h"

#include <stdarg.h>
#include <systemd/sd-journal.h>

void log_line(int priority, const char *format, ...)
{
    char line[2048];
    va_list arguments;
    va_start(arguments, format);
    vsnprintf(line, sizeof line, format, arguments);
    va_end(arguments);
    text_defang(line);
    if (getenv("JOURNAL_STREAM") && getenv("NOTIFY_SOCKET"))
        sd_journal_print(priority, "%s", line);
    else
        fprintf(stderr, "retryd: %s%s\n", priority <= LOG_ERR ? "error: " : "", line);
}
