/* retryd-agent: does the plugin's errands, as root. Its stderr goes to slurmd's log. */
#include "common/clock.h"
#include "common/ledger.h"
#include "common/text.h"
#include "common/wire.h"
#include "daemon/agent/merge.h"
#include "daemon/agent/output.h"
#include "daemon/config.h"
#include "daemon/spool.h"

#include <signal.h>
#include <string.h>

/* A job's end is held up for no longer than this by a daemon that is frozen. */
#define DAEMON_DEADLINE_MS 500

struct job {
    const struct errand *errand;
    int ledger_fd;
    struct config config;
    struct report report;
    struct job_facts facts;
};

static struct error error;

/* No failure ends an errand: each step does what it can with what there is. */
static bool attempt(bool succeeded)
{
    if (!succeeded)
        fprintf(stderr, "%s\n", error.text);
    return succeeded;
}

static bool ask_controller(struct job *job)
{
    return attempt(controller_find_job(job->errand->job_id, UNSET, &job->facts, &error));
}

/* Reads the ledger as it is now, adds the controller's facts, and writes it back. */
static void update_ledger(struct job *job, void (*also)(struct job *job))
{
    struct report *report = &job->report;
    bool is_locked = job->ledger_fd >= 0 && attempt(ledger_begin(job->ledger_fd, report, &error));
    if (!is_locked)
        report_init(report);
    report->job_id = job->errand->job_id;
    report->uid = job->errand->uid;
    merge_controller_facts(report, &job->facts);
    if (report->start_ms == UNSET)
        report->start_ms = wall_ms();
    if (also)
        also(job);
    if (is_locked)
        attempt(ledger_commit(job->ledger_fd, report, &error));
}

static void mark_end(struct job *job)
{
    struct report *report = &job->report;
    struct slurm_setup setup;
    if (!report->cluster[0] && attempt(controller_read_setup(&setup, &error)))
        TEXT_COPY(report->cluster, setup.cluster);
    if (!report->node[0])
        TEXT_COPY(report->node, getenv("SLURMD_NODENAME"));
    if (!report->nodes[0])
        TEXT_COPY(report->nodes, getenv("SLURM_NODELIST"));
    if (report->end_ms == UNSET)
        report->end_ms = max64(report->start_ms, wall_ms());
    if (report->elapsed_s == UNSET)
        report->elapsed_s = max64(0, report->end_ms - report->start_ms) / SECOND_MS;
}

static bool deliver(const struct job *job)
{
    const struct report *report = &job->report;
    json_auto_t *request =
        json_pack("{s:s, s:o}", "op", "report", "report", report_to_json(report));
    json_auto_t *answer = wire_call(job->config.socket, request, DAEMON_DEADLINE_MS, &error);
    return attempt(answer) || attempt(spool_put(job->config.spool, report, &error));
}

static void describe(struct job *job)
{
    if (ask_controller(job) && attempt(ledger_begin(job->ledger_fd, &job->report, &error))) {
        job->report.time_limit_s = job->facts.report.time_limit_s;
        attempt(ledger_commit(job->ledger_fd, &job->report, &error));
    }
}

static void stop(struct job *job)
{
    update_ledger(job, NULL);
    attempt(controller_stop(job->errand, job->report.oom_kills > 0, &error));
}

static void tell_user(const struct job *job)
{
    struct verdict verdict;
    diagnose(&job->report, &verdict);
    attempt(output_explain(job->errand, &job->report, &verdict, &error));
}

static void explain(struct job *job)
{
    update_ledger(job, NULL);
    tell_user(job);
}

static void mark_end_and_scan(struct job *job)
{
    const struct report *report = &job->report;
    mark_end(job);
    /* A job that asked for nothing and succeeded keeps its output to itself. */
    if (report->exit_code != 0 || report->guard_mb != UNSET || report->slurm_polls_memory == 1 ||
        strcmp(report->slurm_state, "TIMEOUT") == 0)
        attempt(output_scan(job->errand, job->config.signatures, &job->report, &error));
}

/* Can the controller still change its mind? Then the epilog asks it again. */
static bool is_settled(const struct job *job)
{
    /* Slurm calls a job that ends by itself after its limit timed out, even if it exits 0. */
    if (!job->facts.exists || job->facts.is_overdue)
        return false;
    /* An srun that is interrupted cancels its job only after the step has ended. */
    return job->report.batch == 1 || job->report.exit_code == 0;
}

static void close_job(struct job *job)
{
    ask_controller(job);
    update_ledger(job, mark_end_and_scan);
    tell_user(job);
    bool has_key = job->report.batch == 1 || job->facts.exists;
    if (has_key && !job->facts.is_overdue && deliver(job) && is_settled(job))
        ledger_raise(job->errand->job_id, LEDGER_SETTLED);
    /* The script may have exited 0 before the guard could kill it, or on SIGTERM. */
    if (job->report.stopped_by[0] && strcmp(job->report.slurm_state, "RUNNING") == 0)
        stop(job);
}

static void epilog(struct job *job)
{
    update_ledger(job, NULL);
    const char *node = getenv("SLURMD_NODENAME");
    const char *nodes = getenv("SLURM_NODELIST");
    bool speaks_for_job =
        job->report.batch == 1 || !node || !nodes || controller_is_first_node(node, nodes);
    bool ran_here = job->report.node[0];
    if (!speaks_for_job && !ran_here)
        return;
    if (speaks_for_job)
        ask_controller(job);
    update_ledger(job, mark_end);
    deliver(job);
}

static const struct {
    const char *verb;
    void (*run)(struct job *job);
} errands[] = {
    {ERRAND_DESCRIBE, describe}, {ERRAND_STOP, stop},     {ERRAND_EXPLAIN, explain},
    {ERRAND_CLOSE, close_job},   {ERRAND_EPILOG, epilog},
};

int main(int argc, char **argv)
{
    static struct errand errand;
    if (argc != 2 || !errand_decode(argv[1], &errand, &error) || chdir("/") < 0) {
        fprintf(stderr, "retryd-agent is run by the retryd plugin, not by hand.\n");
        return 2;
    }
    /* Slurm signals the whole job as it ends, and with proctrack/linuxproc that includes us. */
    signal(SIGTERM, SIG_IGN);
    signal(SIGPIPE, SIG_IGN);

    static struct job job = {.errand = &errand};
    config_load(CONFIG_PATH, &job.config, NULL);
    job.ledger_fd = ledger_open(errand.job_id, &error);
    attempt(job.ledger_fd >= 0);
    for (size_t i = 0; i < ARRAY_LENGTH(errands); i++)
        if (strcmp(errand.verb, errands[i].verb) == 0)
            errands[i].run(&job);
    return 0;
}
