#include "common/criu.h"

#include "common/text.h"
#include "common/units.h"

#include <fcntl.h>
#include <linux/capability.h>
#include <signal.h>
#include <string.h>
#include <sys/prctl.h>
#include <sys/stat.h>
#include <sys/syscall.h>
#include <sys/wait.h>

/* From Linux 5.9 on. */
#ifndef CAP_CHECKPOINT_RESTORE
#define CAP_CHECKPOINT_RESTORE 40
#endif

#define LOG "criu.log"
#define ARGUMENTS_MAX 32

void criu_keep_capability(void)
{
    prctl(PR_SET_KEEPCAPS, 1);
}

bool criu_limit_capabilities(bool keeps, struct error *error)
{
    struct __user_cap_header_struct header = {_LINUX_CAPABILITY_VERSION_3, 0};
    struct __user_cap_data_struct sets[_LINUX_CAPABILITY_U32S_3] = {{0}};
    __u32 mask = keeps ? CAP_TO_MASK(CAP_CHECKPOINT_RESTORE) : 0;
    sets[CAP_TO_INDEX(CAP_CHECKPOINT_RESTORE)] = (struct __user_cap_data_struct){mask, mask, mask};
    return (syscall(SYS_capset, &header, sets) == 0 &&
            (!keeps ||
             prctl(PR_CAP_AMBIENT, PR_CAP_AMBIENT_RAISE, CAP_CHECKPOINT_RESTORE, 0, 0) == 0)) ||
           FAIL(error, "this node cannot give CRIU its capability, which needs Linux 5.9: %m");
}

const char *criu_path(void)
{
    static const char *const paths[] = {"/usr/local/sbin/criu", "/usr/sbin/criu"};
    for (size_t i = 0; i < ARRAY_LENGTH(paths); i++)
        if (access(paths[i], X_OK) == 0)
            return paths[i];
    return NULL;
}

/* Its errors read "(00.01) Error (criu/files.c:12): TEXT". */
static bool fail_with_log(struct error *error)
{
    AUTO_FCLOSE FILE *log = fopen(LOG, "re");
    char line[512];
    while (log && fgets(line, sizeof line, log)) {
        char *place = strstr(line, "Error (");
        char *text = place ? strstr(place, "): ") : NULL;
        if (text)
            return FAIL(error, "CRIU says: %s", text_trim(text + strlen("): ")));
    }
    return FAIL(error, "CRIU failed, and gave no reason");
}

static _Noreturn void become_criu(const char *const *argv, int first_pid)
{
    sigset_t none;
    sigemptyset(&none);
    sigprocmask(SIG_SETMASK, &none, NULL);
    prctl(PR_SET_PDEATHSIG, SIGKILL);
    umask(S_IRWXG | S_IRWXO);
    if (first_pid > 0)
        dprintf(open("/proc/sys/kernel/ns_last_pid", O_WRONLY | O_CLOEXEC), "%d", first_pid);
    execve(argv[0], (char *const *)argv, (char *[]){"PATH=/usr/sbin:/usr/bin", NULL});
    _exit(EXIT_FAILURE);
}

bool criu_run(const char *verb, const char *const *arguments, int first_pid, struct error *error)
{
    /*
     * It reads no config file, as one could name a script for it to run. It checks the CPU, as a
     * program has chosen its code by that CPU's flags.
     */
    const char *argv[ARGUMENTS_MAX] = {criu_path(),           verb,
                                       "--no-default-config", "--unprivileged",
                                       "--shell-job",         "--images-dir=.",
                                       "--cpu-cap=cpu",       "--manage-cgroups=ignore",
                                       ("--log-file=" LOG)};
    size_t count = 0;
    if (!argv[0])
        return FAIL(error, "CRIU is not installed on the node");
    while (argv[count])
        count++;
    while (*arguments && count + 1 < ARGUMENTS_MAX)
        argv[count++] = *arguments++;
    unlink(LOG);
    int status = 0;
    pid_t pid = fork();
    if (pid == 0)
        become_criu(argv, first_pid);
    if (pid < 0 || waitpid(pid, &status, 0) < 0)
        return FAIL(error, "CRIU cannot be started: %m");
    return status == 0 || fail_with_log(error);
}
