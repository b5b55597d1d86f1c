/* The clock, and a machine on which there is nothing to measure, guard or read. */
#include "agent/files/tracker.h"
#include "agent/journal.h"
#include "agent/output.h"
#include "agent/step/guard.h"
#include "agent/step/sampler.h"
#include "agent/step/witness.h"
#include "agent/steps.h"
#include "common/clock.h"
#include "common/wire.h"
#include "slurm/setup.h"
#include "tests/simulation/world.h"

#include <errno.h>
#include <signal.h>

#pragma GCC diagnostic ignored "-Wunused-parameter"
/* NOLINTBEGIN(misc-unused-parameters, readability-non-const-parameter) */

int64_t now_ms;
pid_t living_stepd;

int64_t steady_ms(void)
{
    return now_ms;
}
int64_t steady_us(void)
{
    return now_ms * 1000;
}
int64_t uptime_ms(void)
{
    return now_ms;
}
int64_t wall_ms(void)
{
    return now_ms;
}
void sleep_ms(int64_t duration_ms)
{
    now_ms += duration_ms;
}

void config_load(const char *path, struct config *config, config_complaint complain)
{
}
void setup_read_site(const char *partition, struct site *site)
{
    site->mode = MODE_ON;
}
bool setup_read(struct slurm_setup *setup, struct error *error)
{
    TEXT_COPY(setup->cluster, "c");
    return true;
}
bool wire_tell(const char *path, json_t *message)
{
    return true;
}
bool journal_load_state_file(struct job *job)
{
    return false;
}

bool output_scan(const struct job_files *files, const struct output_search *search,
                 struct report *report, struct error *error)
{
    return true;
}
bool output_append(const struct job_files *files, int stderr_fd, const char *text,
                   struct error *error)
{
    return true;
}

int kill(pid_t pid, int sig)
{
    errno = ESRCH;
    return pid == living_stepd ? 0 : -1;
}

void cgroup_find(pid_t task, struct cgroup *cgroup)
{
}
void witness_forget_job(int64_t job_id)
{
}
bool process_has_ended(pid_t pid)
{
    return false;
}
int64_t script_stepd_writes(const struct job *job)
{
    return UNSET;
}
void sampler_start(struct job *job, struct step *step)
{
}
void sampler_sample(struct job *job, struct step *step, bool is_last)
{
}
int64_t sampler_tick(struct job *job, struct step *step)
{
    return NEVER_MS;
}
void tracker_begin(struct job *job, bool has_witness, bool is_first_agent)
{
}
void tracker_end(struct job *job)
{
}
void guard_start(struct job *job, struct step *step)
{
}
bool guard_add_task(struct job *job, struct step *step, pid_t task)
{
    return true;
}
bool guard_check(struct job *job, struct step *step, bool is_last)
{
    return false;
}
int64_t guard_tick(struct job *job, struct step *step)
{
    return NEVER_MS;
}
void guard_finish(struct job *job, struct step *step)
{
}

/* NOLINTEND(misc-unused-parameters, readability-non-const-parameter) */
