#include "plugin/client.h"

#include "common/text.h"
#include "plugin/request.h"
#include "plugin/rlimit.h"
#include "plugin/variables.h"

#include <inttypes.h>
#include <string.h>

static bool makes_allocation;

static bool names_a_job_id(void)
{
    AUTO_FCLOSE FILE *command_line = fopen("/proc/self/cmdline", "re");
    AUTO_FREE char *word = NULL;
    size_t size = 0;
    while (command_line && getdelim(&word, &size, '\0', command_line) > 0)
        if (text_starts_with(word, "--jobi"))
            return true;
    return !command_line;
}

void client_init(spank_t spank)
{
    request_register(spank);
    makes_allocation = spank_context() == S_CTX_ALLOCATOR ||
                       !(getenv("SLURM_JOB_ID") || getenv("SLURM_JOBID") || names_a_job_id());
    if (!makes_allocation)
        return;
    unsetenv(NOTE_OPTIONS);
    unsetenv(NOTE_JOB);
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

void client_send_options(spank_t spank)
{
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
