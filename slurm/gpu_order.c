#include "slurm/gpu_order.h"

#include "common/cleanup.h"
#include "common/text.h"
#include "slurm/call.h"
#include "slurm/hostlist.h"
#include "slurm/setup.h"

#include <glib.h>
#include <string.h>

#define DEVICE_PREFIX "/dev/nvidia"
#define INCLUDE_DEPTH_MAX 4

struct reading {
    const char *node;
    char detector[16];
    bool has_own_detector; /* on a line for this node, which wins over the file's */
    struct gpu_order order;
};

/* Of "KEY=VALUE" among the line's words, without quotes. "" if it is not there. */
static const char *value_of(char **words, const char *key)
{
    for (; *words; words++)
        if (g_ascii_strncasecmp(*words, key, strlen(key)) == 0)
            return *words + strlen(key);
    return "";
}

static void add_device(const char *path, void *context)
{
    struct gpu_order *order = context;
    int64_t minor = UNSET;
    struct error is_not_nvidias;
    if (text_starts_with(path, DEVICE_PREFIX))
        parse_count(path + strlen(DEVICE_PREFIX), UINT8_MAX, &minor, &is_not_nvidias);
    if (order->count < GPUS_MAX)
        order->minors[order->count++] = (int)minor;
}

static void read_line(char **words, struct reading *reading)
{
    const char *nodes = value_of(words, "NodeName=");
    const char *detector = value_of(words, "AutoDetect=");
    if (*nodes && position_in_hostlist(reading->node, nodes) < 0)
        return;
    if (*detector && (*nodes || !reading->has_own_detector)) {
        TEXT_COPY(reading->detector, detector);
        reading->has_own_detector = *nodes;
    }
    if (strcasecmp(value_of(words, "Name="), "gpu") != 0)
        return;
    hostlist_visit(value_of(words, "File="), add_device, &reading->order);
    hostlist_visit(value_of(words, "Files="), add_device, &reading->order);
    if (*value_of(words, "MultipleFiles="))
        add_device("", &reading->order);
}

/* NOLINTNEXTLINE(misc-no-recursion): to INCLUDE_DEPTH_MAX */
static bool read_file(char *name, int depth, struct reading *reading, struct error *error)
{
    const char *path = *name == '/' ? name : setup_path_of(name);
    AUTO_FCLOSE FILE *stream = fopen(path, "re");
    if (!stream || depth > INCLUDE_DEPTH_MAX)
        return FAIL(error, "cannot read %s", path);
    g_autoptr(GString) line = g_string_new("");
    for (char part[4096]; fgets(part, sizeof part, stream);) {
        part[strcspn(part, "#")] = '\0';
        g_string_append(line, g_strchomp(part));
        if (g_str_has_suffix(line->str, "\\")) {
            g_string_truncate(line, line->len - 1);
            continue;
        }
        g_auto(GStrv) words = NULL;
        bool has_words = g_shell_parse_argv(line->str, NULL, &words, NULL);
        g_string_truncate(line, 0);
        if (has_words && words[1] && strcasecmp(words[0], "include") == 0 &&
            !read_file(words[1], depth + 1, reading, error))
            return false;
        if (has_words)
            read_line(words, reading);
    }
    return true;
}

static int compare_minors(const void *one, const void *other)
{
    return *(const int *)one - *(const int *)other;
}

/*
 * Slurm keeps the order of the File= lines. With AutoDetect it sorts the devices by name, and then
 * by their links, which only NVML tells it, and which are in NVML's order.
 */
static bool read_order(void *data, struct error *error)
{
    struct reading *reading = data;
    struct gpu_order *order = &reading->order;
    if (!read_file((char[]){"gres.conf"}, 0, reading, error))
        return false;
    order->is_nvmls = strcasecmp(reading->detector, "nvml") == 0;
    if (strcasecmp(reading->detector, "nvidia") != 0)
        return true;
    qsort(order->minors, (size_t)order->count, sizeof *order->minors, compare_minors);
    for (bool lists_none = order->count == 0; lists_none && order->count < GPUS_MAX; order->count++)
        order->minors[order->count] = order->count;
    return true;
}

bool gpu_order_read(const char *node, struct gpu_order *order, struct error *error)
{
    struct reading reading = {node};
    bool is_read = call_slurm(read_order, &reading, sizeof reading, error);
    *order = reading.order;
    return is_read;
}
