#include "agent/step/process_limits.h"

#include "agent/step/kernel_file.h"

#include <string.h>

/* column is 0 for the soft limit, and 1 for the hard. */
static uint64_t find(const struct kernel_file *file, const char *name, int column)
{
    const char *text = strstr(file->text, name);
    if (!text)
        return UINT64_MAX;
    text += strlen(name);
    for (int i = 0; i < column; i++) {
        text += strspn(text, " ");
        text += strcspn(text, " ");
    }
    char *end;
    uint64_t value = strtoull(text, &end, 10);
    return end == text ? UINT64_MAX : value;
}

bool process_limits_read(pid_t pid, struct process_limits *limits)
{
    struct kernel_file file;
    bool is_read = kernel_file_read(&file, process_folder(pid).path, "limits");
    *limits = (struct process_limits){
        find(&file, "Max file size", 0), find(&file, "Max data size", 0),
        find(&file, "Max data size", 1), find(&file, "Max stack size", 0),
        find(&file, "Max processes", 0), find(&file, "Max open files", 0),
    };
    return is_read;
}
