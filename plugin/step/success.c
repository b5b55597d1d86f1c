#include "plugin/step/success.h"

#include "common/job_state_file.h"
#include "common/text.h"
#include "common/wire.h"
#include "plugin/stepd_conf.h"

#include <stdio_ext.h>
#include <sys/stat.h>

/*
 * SPANK has no callback for a signal. But before one, slurmstepd logs "*** JOB ... CANCELLED" to
 * the job's stderr, and its log calls fflush(stdout) for each such line. So we leave a byte in the
 * buffer of its stdout, which is /dev/null, and look whether it is still there. Should we miss a
 * signal, the daemon still gets the job's true state from the controller.
 */
void success_watch_for_signal(void)
{
    struct stat own;
    struct stat null;
    if (fstat(fileno(stdout), &own) == 0 && stat("/dev/null", &null) == 0 &&
        own.st_rdev == null.st_rdev)
        putchar(' ');
}

bool success_was_signalled(void)
{
    return __fpending(stdout) == 0;
}

/*
 * A guarded job's output is read even if it succeeds, for a child that was refused memory. A job
 * with retries may have requeued itself, and its next attempt must be told the true reason at once.
 * One that was restarted may have an earlier attempt that nobody has recorded.
 */
static bool is_plain(const struct report *report)
{
    const struct job_usage *usage = &report->usage;
    return report->job.node[0] && (report->job.restart_count <= 0 || report->job.is_cron == 1) &&
           report->outcome.exit_code == 0 && report->request.guard_mb == UNSET &&
           !report->policy.retry_options[0] && usage->oom_kills <= 0 &&
           usage->refusal_failures <= 0 && usage->refusal_deaths <= 0 && usage->stalled_s <= 0 &&
           usage->crash_signal <= 0 && usage->gpu.fault == GPU_FAULT_NONE && !usage->stopped_by[0];
}

bool success_has_stderr(void)
{
    /* slurmstepd shares the open file with the script. Its offset asks nothing of a file server. */
    return lseek(STDERR_FILENO, 0, SEEK_CUR) > 0;
}

bool success_is_plain(const struct launch *launch, struct report *report)
{
    if (launch->job_node_count > 1 || launch->is_heterogeneous || success_was_signalled() ||
        job_flag_is_raised(launch->job_id, JOB_FLAG_STEP_FAILED))
        return false;
    struct error left_to_agent;
    AUTO_CLOSE int fd = job_state_open(launch->job_id);
    return fd >= 0 && job_state_read(fd, LOCKED_SKIP, report, &left_to_agent) && is_plain(report);
}

bool success_report(struct report *report, const struct site *site)
{
    struct error left_to_agent;

    report->awaits_controller = 1;
    report->outcome.slurm_state = STATE_RUNNING;
    report->outcome.elapsed_s = max64(0, report->outcome.end_ms - report->job.start_ms) / SECOND_MS;
    report_forget_private(report);
    if (!report->job.cluster[0] && &slurm_conf)
        TEXT_COPY(report->job.cluster, slurm_conf.cluster_name);
    json_auto_t *request =
        json_pack("{s:s, s:o}", "op", "store-success", "report", report_to_json(report));
    json_auto_t *answer = wire_call(site->socket, request, WIRE_JOB_DEADLINE_MS, &left_to_agent);
    if (!json_is_true(json_object_get(answer, "stored")))
        return false;
    job_flag_raise(report->job.job_id, JOB_FLAG_SETTLED);
    return true;
}
