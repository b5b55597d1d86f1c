#include "plugin/submit/wait.h"

#include "common/cleanup.h"
#include "common/clock.h"
#include "common/units.h"
#include "plugin/submit/slurm_options.h"

#include <errno.h>
#include <fcntl.h>
#include <slurm/slurm.h>
#include <slurm/spank.h>
#include <string.h>
#include <sys/mman.h>
#include <sys/wait.h>

#define LOSES_REQUEUED_JOBS (SLURM_VERSION_NUMBER >= SLURM_VERSION_NUM(26, 5, 0))
#if LOSES_REQUEUED_JOBS
#define JOB_ARGUMENT(id) \
    ((slurm_step_id_t){.job_id = (id), .step_het_comp = NO_VAL, .step_id = NO_VAL})
#else
#define JOB_ARGUMENT(id) (id)
#endif
#define FIRST_PAUSE_MS (2 * SECOND_MS)
/* The controller forgets a job MinJobAge after its end, and sites set that as low as this. */
#define LONGEST_PAUSE_MS (10 * SECOND_MS)

/* The plugin must also load into Slurm's daemons, whatever they export. */
#pragma weak slurm_load_job
#pragma weak slurm_free_job_info_msg
#pragma weak slurm_strerror

static int own_stdout = -1;
static int printed_fd = -1;

bool wait_would_lose_job(void)
{
    return slurm_options_value("wait") && (LOSES_REQUEUED_JOBS || !slurm_options_value("quiet"));
}

/* The worst exit status among the job's tasks, or UNSET while there is no telling. */
static int64_t final_status(uint32_t job_id)
{
    job_info_msg_t *found = NULL;
    int64_t worst = 0;
    if (slurm_load_job(&found, JOB_ARGUMENT(job_id), SHOW_ALL) != SLURM_SUCCESS) {
        bool is_gone = errno == ESLURM_INVALID_JOB_ID;
        slurm_error("--wait: job %u: %s", job_id, slurm_strerror(errno));
        return is_gone ? 1 : UNSET;
    }
    for (uint32_t i = 0; i < found->record_count && worst != UNSET; i++) {
        const slurm_job_info_t *job = &found->job_array[i];
        int status = (int)job->exit_code;
        uint32_t state = job->job_state & JOB_STATE_BASE;
        /* Slurm gives exit code 0 to a job that is cancelled while it waits for its retry. */
        int64_t least = state == JOB_COMPLETE ? 0 : 1;
        /* One that is completing may yet be requeued. */
        if (state < JOB_COMPLETE || job->job_state & JOB_COMPLETING)
            worst = UNSET;
        else
            worst = max64(max64(worst, least), WIFEXITED(status) ? WEXITSTATUS(status) : 1);
    }
    slurm_free_job_info_msg(found);
    return worst;
}

static void wait_for_job(int status, void *unused)
{
    char printed[4096] = "";
    (void)unused;
    fflush(stdout);
    dup2(own_stdout, STDOUT_FILENO);
    if (pread(printed_fd, printed, sizeof printed - 1, 0) <= 0)
        return;
    fputs(printed, stdout);
    fflush(stdout);
    /* "Submitted batch job 4242", or "4242;cluster". A filter may have printed before it. */
    const char *before = memrchr(printed, '\n', strlen(printed) - 1);
    const char *line = before ? before + 1 : printed;
    uint32_t job_id = (uint32_t)strtoul(line + strcspn(line, "0123456789"), NULL, 10);
    if (status != 0 || job_id == 0 || slurm_options_value("test-only"))
        return;
    for (int64_t pause_ms = FIRST_PAUSE_MS;; pause_ms = min64(2 * pause_ms, LONGEST_PAUSE_MS)) {
        sleep_ms(pause_ms);
        int64_t result = final_status(job_id);
        if (result != UNSET)
            _exit((int)result);
    }
}

/* No plugin is told the job's number, so we read it from what sbatch prints. */
bool wait_take_over(struct error *error)
{
    if (slurm_options_value("quiet"))
        return FAIL(error,
                    "on this release of Slurm, sbatch --wait loses a job that is retried, and "
                    "with --quiet we cannot wait in its place. Drop --quiet or --retry");
    if (printed_fd < 0) {
        fflush(stdout);
        own_stdout = fcntl(STDOUT_FILENO, F_DUPFD_CLOEXEC, STDERR_FILENO + 1);
        printed_fd = memfd_create("sbatch", MFD_CLOEXEC);
        if (printed_fd < 0 || on_exit(wait_for_job, NULL) != 0 ||
            dup2(printed_fd, STDOUT_FILENO) < 0)
            return FAIL(error, "cannot wait in place of sbatch --wait: %m");
    }
    return slurm_options_reset("wait") ||
           FAIL(error,
                "this sbatch does not let a plugin wait in its place. Drop --wait or --retry");
}
