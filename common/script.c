#include "common/script.h"

#include "common/text.h"
#include "common/units.h"

#include <fcntl.h>
#include <string.h>
#include <sys/stat.h>

static int64_t digest_of(uint64_t hash)
{
    return (int64_t)(hash % FIELD_NUMBER_MAX);
}

static int64_t digest_directives(const char *text)
{
    uint64_t hash = HASH_START;
    for (; (text = strstr(text, "\n#SBATCH")); text++)
        hash = hash_bytes(hash, text, 1 + strcspn(text + 1, "\n"));
    return digest_of(hash);
}

/* "program || exit 1" only passes on the program's failure, so it is left out. */
static void find_exits(const char *text, int64_t codes[SCRIPT_EXITS_MAX])
{
    bool is_found[UINT8_MAX + 1] = {false};
    size_t count = 0;
    for (const char *at = text; count < SCRIPT_EXITS_MAX && (at = strstr(at, "exit ")); at++) {
        const char *before = at;
        while (before > text && strchr(" \t", before[-1]))
            before--;
        int64_t code = strtoll(at + strlen("exit "), NULL, 10);
        if (code <= 0 || code > UINT8_MAX || is_found[code] || before == text || before[-1] == '|')
            continue;
        is_found[code] = true;
        codes[count++] = code;
    }
}

/* As in "ulimit -v $((SLURM_MEM_PER_CPU * 1024))", or through a variable of the script's own. */
static bool caps_memory(const char *text)
{
    bool reads_memory = strstr(text, "SLURM_MEM_PER_") || strstr(text, "RETRYD_MEM_");
    for (const char *at = text; reads_memory && (at = strstr(at, "ulimit ")); at++)
        if (strcspn(at, "vd") < strcspn(at, "$") && strcspn(at, "$") < strcspn(at, ";\n"))
            return true;
    return false;
}

char *script_read(const char *path, struct submission *submission)
{
    struct stat status;
    AUTO_CLOSE int fd = open(path, O_RDONLY | O_CLOEXEC | O_NONBLOCK);
    if (fd < 0 || fstat(fd, &status) < 0 || !S_ISREG(status.st_mode))
        return NULL;
    size_t size = (size_t)min64(status.st_size, SCRIPT_BYTES_MAX);
    char *text = calloc(1, size + 1);
    if (!text || read(fd, text, size) != (ssize_t)size) {
        free(text);
        return NULL;
    }
    submission->script_digest = digest_of(hash_bytes(HASH_START, text, strlen(text)));
    submission->directives_digest = digest_directives(text);
    submission->script_requeues = strstr(text, "scontrol requeue") ? 1 : UNSET;
    submission->script_caps_memory = caps_memory(text) ? 1 : UNSET;
    find_exits(text, submission->script_exits);
    text_copy(submission->interpreter,
              (size_t)min64(sizeof submission->interpreter, (int64_t)strcspn(text, "\n") + 1),
              text);
    return text;
}

void script_find_files(const char *text, char *list, size_t size)
{
    static const char *const endings[] = {
        ".py",   ".r",   ".jl",   ".m",    ".sh",  ".pl",   ".nf",  ".smk", ".jar", ".sif",
        ".yaml", ".yml", ".toml", ".json", ".cfg", ".conf", ".ini", ".in",  ".inp"};
    static const char gaps[] = " \t\r\n\"'=;&|()<>";
    for (size_t length; *text; text += length) {
        size_t gap = strspn(text, gaps);
        bool is_output = memchr(text, '>', gap);
        text += gap;
        length = strcspn(text, *text == '#' ? "\n" : gaps);
        char word[200];
        text_copy(word, (size_t)min64(sizeof word, (int64_t)length + 1), text);
        const char *ending = strrchr(word, '.');
        bool is_file = text_starts_with(word, "./") || (ending && TEXT_FIND(ending, endings) >= 0);
        if (is_file && !is_output && !strpbrk(word, "#$:") && !strstr(list, word) &&
            strlen(list) + length + 1 < size)
            text_append(list, size, "%s\n", word);
    }
}
