#include "common/error.h"

#include <errno.h>
#include <stdarg.h>

void error_set(struct error *error, const char *format, ...)
{
    int cause = errno;
    struct error written;
    va_list arguments;
    va_start(arguments, format);
    vsnprintf(written.text, sizeof written.text, format, arguments);
    va_end(arguments);
    *error = written;
    errno = cause;
}
