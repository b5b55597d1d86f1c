#include "agent/step/kernel_file.h"

#include "common/units.h"

#include <ctype.h>
#include <fcntl.h>
#include <limits.h>
#include <stdarg.h>
#include <string.h>

static int open_in(const char *folder, const char *name, int flags)
{
    char path[PATH_MAX];
    snprintf(path, sizeof path, "%s/%s", folder, name);
    return open(path, flags | O_CLOEXEC);
}

bool kernel_file_read(struct kernel_file *file, const char *folder, const char *name)
{
    AUTO_CLOSE int fd = open_in(folder, name, O_RDONLY);
    ssize_t length = fd < 0 ? -1 : read(fd, file->text, sizeof file->text - 1);
    file->text[max64(0, length)] = '\0';
    return length > 0;
}

bool kernel_file_write(const char *folder, const char *name, const char *format, ...)
{
    AUTO_CLOSE int fd = open_in(folder, name, O_WRONLY);
    va_list arguments;
    va_start(arguments, format);
    bool written = fd >= 0 && vdprintf(fd, format, arguments) > 0;
    va_end(arguments);
    return written;
}

static int64_t leading_number(const char *text)
{
    text += strspn(text, ": \t");
    return isdigit((unsigned char)*text) ? strtoll(text, NULL, 10) : UNSET;
}

int64_t kernel_file_value(const struct kernel_file *file, const char *key)
{
    size_t length = strlen(key);
    for (const char *line = file->text; line; line = strchr(line, '\n')) {
        line += *line == '\n';
        if (strncmp(line, key, length) == 0 && (line[length] == ' ' || line[length] == ':'))
            return leading_number(line + length);
    }
    return UNSET;
}

int64_t kernel_file_number(const char *folder, const char *name)
{
    struct kernel_file file;
    kernel_file_read(&file, folder, name);
    return leading_number(file.text);
}

FILE *kernel_file_open(const char *folder, const char *name)
{
    char path[PATH_MAX];
    snprintf(path, sizeof path, "%s/%s", folder, name);
    return fopen(path, "re");
}

int64_t kernel_file_next_number(FILE *stream)
{
    char word[24];
    return stream && fscanf(stream, "%23s", word) == 1 ? leading_number(word) : UNSET;
}

struct process_folder process_folder(pid_t pid)
{
    struct process_folder folder;
    snprintf(folder.path, sizeof folder.path, "/proc/%d", pid);
    return folder;
}
