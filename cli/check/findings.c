#include "cli/check/findings.h"

#include "common/text.h"

#include <limits.h>
#include <stdarg.h>

static int faults;

void found(enum finding finding, const char *format, ...)
{
    static const char *const labels[] = {"ok", "note", "FAULT"};
    char line[2 * PATH_MAX];
    va_list arguments;
    va_start(arguments, format);
    vsnprintf(line, sizeof line, format, arguments);
    va_end(arguments);
    printf("%-6s %s\n", labels[finding], text_defang(line));
    faults += finding == FAULT;
}

int findings_count_faults(void)
{
    return faults;
}
