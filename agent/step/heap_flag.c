#include "agent/step/heap_flag.h"

#include "agent/step/kernel_file.h"
#include "common/units.h"

#include <string.h>

#define WORDS_MAX 1000

static const struct {
    const char *program;
    const char *flag;
    int64_t bare_units_in_mb;
} runtimes[] = {
    {"java", "-Xmx", MIB},
    {"node", "--max-old-space-size=", 1},
};

static int64_t parse_mb(const char *value, int64_t bare_units_in_mb)
{
    char size[24];
    struct error not_a_size;
    int64_t size_mb = 0;
    snprintf(size, sizeof size, "%.*s", (int)strcspn(value, " "), value);
    if (parse_count(size, MAX_SIZE_MB * MIB, &size_mb, &not_a_size))
        return size_mb / bare_units_in_mb;
    return parse_size_mb(size, &size_mb, &not_a_size) ? size_mb : 0;
}

static int64_t search(const char *folder, const char *name, size_t runtime)
{
    AUTO_FCLOSE FILE *words = kernel_file_open(folder, name);
    AUTO_FREE char *word = NULL;
    size_t size = 0;
    int64_t size_mb = 0;
    for (int i = 0; words && i < WORDS_MAX && getdelim(&word, &size, '\0', words) > 0; i++) {
        const char *flag = strstr(word, runtimes[runtime].flag);
        if (flag)
            size_mb =
                parse_mb(flag + strlen(runtimes[runtime].flag), runtimes[runtime].bare_units_in_mb);
    }
    return size_mb;
}

int64_t heap_flag_mb(const char *folder, const char *name)
{
    for (size_t i = 0; i < ARRAY_LENGTH(runtimes); i++) {
        if (strcmp(name, runtimes[i].program) == 0) {
            int64_t size_mb = search(folder, "cmdline", i);
            return size_mb > 0 ? size_mb : search(folder, "environ", i);
        }
    }
    return UNSET;
}

bool heap_flag_is_taken_by(const char *name)
{
    for (size_t i = 0; i < ARRAY_LENGTH(runtimes); i++)
        if (strcmp(name, runtimes[i].program) == 0)
            return true;
    return false;
}
