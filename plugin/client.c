#include "plugin/client.h"

#include "common/text.h"
#include "plugin/command_line.h"
#include "plugin/request.h"
#include "plugin/rlimit.h"
#include "plugin/variables.h"

#include <errno.h>
#include <inttypes.h>
#include <string.h>
#include <sys/random.h>

#define COMMAND_BYTES_MAX 2000

static bool makes_allocation;

static bool is_sbatch(void)
{
    return spank_context() == S_CTX_ALLOCATOR &&
           strcmp(program_invocation_short_name, "salloc") != 0;
}

static bool check_options(const struct options *options, struct error *error)
{
    if (!options_want_retries(options))
        return true;
    if (!is_sbatch())
        return FAIL(error, "--retry: Slurm can requeue only a batch job. Submit it with sbatch");
    return !command_line_forbids_requeue() ||
           FAIL(error,
                "--retry: it requeues the job, which --no-requeue forbids. Drop one of the two");
}

void client_init(spank_t spank)
{
    request_register(spank, check_options);
    makes_allocation =
        spank_context() == S_CTX_ALLOCATOR ||
        !(getenv("SLURM_JOB_ID") || getenv("SLURM_JOBID") || command_line_has("--jobi"));
    if (!makes_allocation)
        return;
    unsetenv(NOTE_OPTIONS);
    unsetenv(NOTE_JOB);
    unsetenv(NOTE_COMMAND);
    unsetenv(NOTE_PARENT_CAP);
    for (const char *const *name = job_variables; *name; name++)
        unsetenv(*name);
}

static void send_note(spank_t spank, const char *name, const char *value)
{
    /* sbatch --export-file empties its own environment, and then adds Slurm's list to it. */
    if (spank_context() == S_CTX_ALLOCATOR)
        spank_job_control_setenv(spank, name + strlen(NOTE_PREFIX), value, 1);
    else
        setenv(name, value, 1);
}

static void describe_submission(spank_t spank)
{
    uint32_t number;
    char text[16];
    if (getrandom(&number, sizeof number, 0) > 0) {
        snprintf(text, sizeof text, "%" PRIu32, number);
        send_note(spank, NOTE_SUBMISSION, text);
    }
    /* Not through send_note(): the controller would keep it in memory for every job. */
    AUTO_FREE char *command = command_line_json();
    if (command && strlen(command) <= COMMAND_BYTES_MAX)
        setenv(NOTE_COMMAND, command, 1);
}

void client_send_options(spank_t spank)
{
    if (is_sbatch())
        describe_submission(spank);

    /*
     * Slurm would leave the options in the environment of everything that salloc starts, and
     * lose them under --export=NONE. srun's own options travel in its launch message.
     */
    for (enum option_id id = 0; id < OPTION_COUNT; id++) {
        if (!request_typed()->given[id])
            continue;
        unsetenv(option_variable("", id).text);
        spank_job_control_unsetenv(spank, option_variable("", id).text);
    }

    char line[OPTIONS_LINE_SIZE];
    options_to_line(request_typed(), line);
    if (spank_context() == S_CTX_ALLOCATOR && line[0])
        send_note(spank, NOTE_OPTIONS, line);
    if (spank_context() == S_CTX_LOCAL && makes_allocation)
        send_note(spank, NOTE_SOLE_STEP, "1");

    int64_t cap_bytes = rlimit_own_cap_bytes();
    if (cap_bytes != UNSET) {
        snprintf(line, sizeof line, "%" PRId64, cap_bytes);
        send_note(spank, NOTE_PARENT_CAP, line);
    }
}
