/*
 * retryd-witness on|off: puts the witness into the kernel, or takes it out. The plugin runs this as
 * slurmd starts. The witness is pinned, so it needs no process and outlives restarts.
 */
#include "common/cleanup.h"
#include "common/error.h"
#include "common/kernel_parts.h"
#include "common/run_folder.h"

#include <bpf/btf.h>
#include <bpf/libbpf.h>
#include <errno.h>
#include <glob.h>
#include <limits.h>
#include <linux/magic.h>
#include <stdbool.h>
#include <stdlib.h>
#include <string.h>
#include <sys/resource.h>
#include <sys/stat.h>
#include <sys/vfs.h>
#include <unistd.h>

/* The eBPF object is part of this program, so that no packaging tool strips or misjudges it. */
__asm__(".pushsection .rodata; .balign 8; program_start: .incbin \"witness.bpf\"; program_end: "
        ".popsection");
extern const char program_start[] __attribute__((visibility("hidden")));
extern const char program_end[] __attribute__((visibility("hidden")));

#define KERNEL_TYPES_PATH "/sys/kernel/btf/vmlinux"
/* The inode that the kernel gives its first pid namespace. */
#define FIRST_PID_NAMESPACE 0xeffffffcU

/* Of every release. */
static void remove_witness(void)
{
    glob_t found = {0};
    glob("/sys/fs/bpf/retryd-*/*", 0, NULL, &found);
    glob("/sys/fs/bpf/retryd-*", GLOB_APPEND, NULL, &found);
    for (size_t i = 0; i < found.gl_pathc; i++)
        remove(found.gl_pathv[i]);
    globfree(&found);
}

static bool is_possible(struct error *error)
{
    struct stat namespace;
    struct statfs mount;
    if (stat("/proc/self/ns/pid", &namespace) < 0 || namespace.st_ino != FIRST_PID_NAMESPACE)
        return FAIL(error, "slurmd is in a container, whose pids the kernel does not use");
    if (statfs("/sys/fs/bpf", &mount) < 0 || (unsigned long)mount.f_type != BPF_FS_MAGIC)
        return FAIL(error, "/sys/fs/bpf is not mounted");
    if (access(KERNEL_TYPES_PATH, R_OK) < 0)
        return FAIL(error, "the kernel was built without BTF");
    struct btf *types = btf__parse(KERNEL_TYPES_PATH, NULL);
    if (libbpf_get_error(types))
        return FAIL(error, "libbpf is too old to read this kernel's BTF. Build retryd against a "
                           "newer one: Linux 6 needs libbpf 1.0");
    btf__free(types);
    return true;
}

/* For each part, the names of its programs, or NULL to leave it out. */
typedef const char *const *part_list[PART_COUNT];

static bool is_of_parts(const struct bpf_program *program, const part_list parts)
{
    for (enum kernel_part part = 0; part < PART_COUNT; part++)
        for (const char *const *name = parts[part]; name && *name; name++)
            if (strcmp(*name, bpf_program__name(program)) == 0)
                return true;
    return false;
}

static bool pin_map(struct bpf_object *object, const char *path, struct error *error)
{
    return bpf_map__pin(bpf_object__find_map_by_name(object, strrchr(path, '/') + 1), path) == 0 ||
           FAIL(error, "cannot pin %s: %m", path);
}

/* Before 1.0, libbpf returns an error's code in place of a pointer, and may leave errno alone. */
static bool has_failed(long code)
{
    if (code < 0)
        errno = -code < __LIBBPF_ERRNO__START ? (int)-code : EINVAL;
    return code != 0;
}

static bool attach_and_pin(struct bpf_object *object, const part_list parts, struct error *error)
{
    struct bpf_program *program;
    bpf_object__for_each_program (program, object)
        bpf_program__set_autoload(program, is_of_parts(program, parts));
    if (has_failed(bpf_object__load(object)))
        return FAIL(error, "the kernel does not take the program: %m");
    if (mkdir(WITNESS_FOLDER, 0700) < 0)
        return FAIL(error, "cannot make " WITNESS_FOLDER ": %m");
    bpf_object__for_each_program (program, object) {
        char path[PATH_MAX];
        if (!is_of_parts(program, parts))
            continue;
        snprintf(path, sizeof path, WITNESS_FOLDER "/%s", bpf_program__name(program));
        struct bpf_link *link = bpf_program__attach(program);
        if (has_failed(libbpf_get_error(link)))
            return FAIL(error, "cannot attach %s: %m", bpf_program__section_name(program));
        bool is_pinned =
            !has_failed(bpf_link__pin(link, path)) || FAIL(error, "cannot pin %s: %m", path);
        /* The pin alone must keep it attached, so that a failure further on can undo this. */
        bpf_link__destroy(link);
        if (!is_pinned)
            return false;
    }
    return true;
}

/* A trial leaves nothing behind, and no job sees it. */
static bool install(const part_list parts, bool is_trial, struct error *error)
{
    remove_witness();
    struct bpf_object *object =
        bpf_object__open_mem(program_start, (size_t)(program_end - program_start), NULL);
    if (has_failed(libbpf_get_error(object)))
        return FAIL(error, "libbpf cannot read the program: %m");
    /* The steps come last, as the plugin takes that map to mean that all is in place. */
    static const char *const maps[] = {WITNESS_MEMBERS_PATH, GUARD_JOBS_PATH, FILE_JOBS_PATH,
                                       FILES_PATH,           INODES_PATH,     WITNESS_MAP_PATH};
    bool installed = attach_and_pin(object, parts, error);
    for (size_t i = 0; installed && !is_trial && i < ARRAY_LENGTH(maps); i++)
        installed = pin_map(object, maps[i], error);
    bpf_object__close(object);
    if (!installed || is_trial)
        remove_witness();
    return installed;
}

/* To slurmd's log, and for retryd check. */
static void tell_failure(enum kernel_part part, const struct error *error)
{
    make_run_folder(AGENTS_FOLDER);
    AUTO_FCLOSE FILE *kept = fopen(WITNESS_FAILURES_PATH, "ae");
    fprintf(stderr, "%s: %s\n", kernel_parts[part].without_it, error->text);
    if (kept)
        fprintf(kept, "%s: %s\n", kernel_parts[part].without_it, error->text);
}

static bool takes_alone(enum kernel_part part, const char *const *programs, struct error *error)
{
    part_list alone = {NULL};
    alone[part] = programs;
    return *programs && install(alone, true, error);
}

static bool install_what_it_takes(struct error *error)
{
    part_list parts;
    for (enum kernel_part part = 0; part < PART_COUNT; part++)
        parts[part] = kernel_parts[part].programs;
    if (install(parts, false, error))
        return true;
    for (enum kernel_part part = 0; part < PART_COUNT; part++) {
        const struct kernel_part_spec *spec = &kernel_parts[part];
        if ((part != PART_THREAD_HEAPS || parts[PART_GUARD]) &&
            takes_alone(part, spec->programs, error))
            continue;
        parts[part] = takes_alone(part, spec->tracepoints, error) ? spec->tracepoints : NULL;
        if (!parts[PART_PROCESSES])
            return false;
        if (!parts[part])
            tell_failure(part, error);
    }
    return install(parts, false, error);
}

int main(int argc, char **argv)
{
    struct error error;
    if (argc != 2 || (strcmp(argv[1], "on") != 0 && strcmp(argv[1], "off") != 0)) {
        fputs("Usage: retryd-witness on|off\n", stderr);
        return 2;
    }
    bool is_on = strcmp(argv[1], "on") == 0;
    if (is_on && access(WITNESS_MAP_PATH, F_OK) == 0)
        return 0;
    unlink(WITNESS_FAILURES_PATH);
    if (!is_on)
        remove_witness();
    if (!getenv("LIBBPF_LOG_LEVEL"))
        libbpf_set_print(NULL);
    /* Before Linux 5.11, maps count as locked memory. */
    setrlimit(RLIMIT_MEMLOCK, &(struct rlimit){RLIM_INFINITY, RLIM_INFINITY});
    if (!is_on || (is_possible(&error) && install_what_it_takes(&error)))
        return 0;
    tell_failure(PART_PROCESSES, &error);
    return 1;
}
