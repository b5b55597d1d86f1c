#include "common/kernel_log.h"

#include "common/units.h"

#include <errno.h>
#include <fcntl.h>
#include <unistd.h>

int kernel_log_open(void)
{
    return open("/dev/kmsg", O_RDONLY | O_NONBLOCK | O_CLOEXEC);
}

bool kernel_log_next(int log_fd, struct kernel_log_record *record)
{
    ssize_t length = read(log_fd, record->text, sizeof record->text - 1);
    record->text[max64(0, length)] = '\0';
    return length > 0 || (length < 0 && errno == EPIPE);
}
