#include "daemon/log.h"

#include "common/clock.h"
#include "common/text.h"
#include "common/units.h"

#include <stdarg.h>
#include <systemd/sd-journal.h>

static void write_line(int priority, const char *format, va_list arguments)
{
    char line[2048];
    vsnprintf(line, sizeof line, format, arguments);
    text_defang(line);
    if (getenv("JOURNAL_STREAM") && getenv("NOTIFY_SOCKET"))
        sd_journal_print(priority, "%s", line);
    else
        fprintf(stderr, "retryd: %s%s\n", priority <= LOG_ERR ? "error: " : "", line);
}

void log_line(int priority, const char *format, ...)
{
    va_list arguments;
    va_start(arguments, format);
    write_line(priority, format, arguments);
    va_end(arguments);
}

void log_now_and_then(const char *format, ...)
{
    static struct {
        const char *format;
        int64_t quiet_until_ms;
    } recent[16];
    size_t i = 0;
    while (i + 1 < ARRAY_LENGTH(recent) && recent[i].format && recent[i].format != format)
        i++;
    if (steady_ms() < recent[i].quiet_until_ms)
        return;
    recent[i].format = format;
    recent[i].quiet_until_ms = steady_ms() + MINUTE_MS;
    va_list arguments;
    va_start(arguments, format);
    write_line(LOG_ERR, format, arguments);
    va_end(arguments);
}

void log_helper_line(const char *subject, const char *line)
{
    log_line(LOG_INFO, "%s: %s", subject, line);
}
