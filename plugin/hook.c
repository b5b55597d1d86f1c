#include "plugin/hook.h"

#include "common/clock.h"
#include "common/run_folder.h"
#include "common/units.h"
#include "plugin/stepd_conf.h"

#include <fcntl.h>
#include <stdatomic.h>

/* From 23.11 on, the epilog's process is given only a part of slurm.conf, without this. */
#define EPILOG_TIMEOUT_FILE RUN_FOLDER "/epilog-timeout"
/* The waits end this much early, for the work between them. */
#define MARGIN_PERCENT 5

static int64_t deadline_ms;

/* In Slurm's settings, 0 and the two highest values mean that there is none. */
static void limit_to_third_of(int64_t timeout_s, int64_t *budget_ms)
{
    if (timeout_s > 0 && timeout_s < NO_VAL16)
        *budget_ms = min64(*budget_ms, timeout_s * SECOND_MS / 3);
}

static void begin(int64_t timeout_s, int64_t other_timeout_s)
{
    int64_t budget_ms = HOOK_LONGEST_MS;
    limit_to_third_of(timeout_s, &budget_ms);
    limit_to_third_of(other_timeout_s, &budget_ms);
    deadline_ms = steady_ms() + budget_ms * (100 - MARGIN_PERCENT) / 100;
}

void hook_begin_in_step(void)
{
    begin(&slurm_conf ? slurm_conf.unkillable_timeout : 0, 0);
}

static int64_t epilog_timeout_s(void)
{
#if SLURM_VERSION_NUMBER >= SLURM_VERSION_NUM(25, 5, 0)
    return &slurm_conf ? slurm_conf.epilog_timeout : 0;
#else
    return &slurm_conf ? slurm_conf.prolog_epilog_timeout : 0;
#endif
}

void hook_begin_in_epilog(void)
{
    int64_t noted_s = 0;
    AUTO_CLOSE int fd = open(EPILOG_TIMEOUT_FILE, O_RDONLY | O_CLOEXEC);
    begin(epilog_timeout_s(), read(fd, &noted_s, sizeof noted_s) > 0 ? noted_s : 0);
}

void hook_begin_in_slurmd(void)
{
    int64_t timeout_s = epilog_timeout_s();
    begin(0, 0);
    make_run_folder(AGENTS_FOLDER);
    AUTO_CLOSE int fd = open(EPILOG_TIMEOUT_FILE, O_WRONLY | O_CREAT | O_CLOEXEC, 0600);
    if (write(fd, &timeout_s, sizeof timeout_s) < 0)
        unlink(EPILOG_TIMEOUT_FILE);
}

int64_t hook_deadline_ms(int64_t longest_ms)
{
    return min64(deadline_ms, steady_ms() + longest_ms);
}
