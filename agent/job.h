/* All that the agent knows of the one attempt that it owns. */
#pragma once

#include "common/agent_request.h"
#include "common/journals.h"
#include "common/records/report.h"
#include "common/records/retry.h"
#include "common/site.h"
#include "rules/files/leftovers.h"
#include "rules/verdict/verdict.h"

#include <glib.h>

/* What a duty returns if it need not run again. */
#define NEVER_MS INT64_MAX

enum phase {
    PHASE_RUNNING,
    PHASE_ENDING, /* it is being judged, and retried */
    PHASE_ENDED,  /* its report has been made, and the epilog may still revise it */
    PHASE_LEFT,   /* the job has left the node, and its journal is gone */
    PHASE_DONE
};

/* What a journal keeps beside the report, the retry and the job's files. */
struct progress_notes {
    enum phase phase;
    int64_t ended_by_itself; /* 1 if Slurm never signalled the script */
    int64_t has_told_user;
    int64_t
        is_settled; /* 1 if the report is delivered, and the controller cannot change its mind */
    int64_t has_had_delay;
    int64_t has_failed_step;
    int64_t has_unwitnessed_step;
    int64_t has_undone;
    int64_t has_snapshot_folder;
};

/* The steady times at which the duties that belong to no step are next due. */
struct duties {
    int64_t journal_ms;
    int64_t announcement_ms;
    int64_t warning_ms;
    int64_t rescue_ms;
    int64_t time_limit_ms;
    int64_t slurms_notice_ms;
    int64_t prompt_start_ms;
    int64_t snapshot_ms;   /* of a job that waits in the queue with one */
    int64_t peers_ms;      /* before which they are not asked about a stall again */
    int64_t controller_ms; /* after its silence */
    int64_t give_up_ms;    /* on an epilog that does not come */
};

/* For agent/prompt_start.h, as things stood at the retry's change. */
struct next_start {
    int64_t begin_ms; /* on the wall clock */
    int64_t requeue_wait_ms;
    bool cleans_up_alone; /* no Epilog and no other node can keep the job completing */
    bool wakes_scheduler;
    int64_t looks;
};

struct call;
struct step;
struct checkpoint_watch;
struct gpu_sampler;
struct tracker;
struct past;
struct progress_watch;
struct snapshot_watch;

/* NOLINTNEXTLINE(clang-analyzer-optin.performance.Padding): there is one, grouped by subject */
struct job {
    int64_t id;
    char node[NODE_NAME_SIZE];
    char nodes[1024]; /* as the epilog has them */
    char config_path[PATH_MAX];
    struct config config;
    enum phase phase;
    struct progress_notes notes;
    struct duties due;
    struct journal_key journal;
    bool has_journal;
    bool has_said_journal_fails;

    /* What its steps have described and measured. The journal holds this one. */
    struct report live;
    /* A copy of that, to which the controller's word and the other evidence are added. */
    struct report report;
    struct job_files files;
    struct job_facts facts;
    struct verdict verdict; /* from evidence_judge() */

    GQueue steps;
    struct step *script; /* until its step has ended */
    bool is_off;         /* only its warning is left to us */
    bool knows_outputs;
    bool spans_nodes; /* or is heterogeneous */
    bool is_stopping; /* the guard is killing all of its steps */
    int64_t announced_checkpoint_ms;
    int64_t stepd_writes;
    struct checkpoint_watch *checkpoint;
    struct gpu_sampler *gpus;
    struct progress_watch *progress;
    struct snapshot_watch *snapshot;
    bool is_being_saved;
    int64_t snapshot_looks;
    struct tracker *tracker;
    bool is_tracked_by_kernel;
    GTree *undo; /* its files with their fates, once a retry is planned. The journal holds these */
    struct leftovers leftovers;
    const struct past *past; /* NULL unless it has failed, and has succeeded before */

    struct call *call;    /* that is being served, or that waits for the end; not owned */
    struct call *closing; /* the last step's */
    struct call *epilog;
    struct agent_answer answer;

    bool has_looked_at_limit;
    int64_t known_limit_s; /* as agent/time_limit.c last saw it, or 0 */
    bool is_at_time_limit; /* it is being judged while it still runs */
    bool is_at_close;      /* or as its last step ends, while its files are still this attempt's */
    bool has_had_epilog;
    bool has_died_with_node; /* it was running when the node last went down */
    bool has_scanned_output;
    bool has_read_past;
    bool has_told_array;
    bool has_listed_checkpoint;

    struct retry retry;
    struct retry stored_retry;
    int64_t silences;
    int64_t begin_ms; /* that its change gave the job, or 0 */
    bool sent_change; /* by itself, not through another task's agent */
    int64_t left_ms;  /* on the wall clock: when the job left the node */
    struct next_start next_start;

    bool daemon_is_away; /* each gets one deadline, however many revisions follow */
    bool hub_is_away;
    struct error error;
};

void job_init(struct job *job, const struct agent_request *first);

/* An admin may have changed retryd.conf since the job began. */
void job_read_config(struct job *job);

/* No failure ends the agent: this logs job->error if there is one, and returns its argument. */
bool job_try(struct job *job, bool succeeded);

/* Sets job->facts. */
bool job_ask_controller(struct job *job);

/* The site's settings as they are now. */
const struct site *job_site(const struct job *job);

/* Has Slurm end the job as failed on every node; or only kill that step, unless it is UNSET. */
void job_stop(struct job *job, int64_t step_id);

/* Has a step of the job run here? */
bool job_ran_here(const struct job *job);

/* Makes job->report anew from job->live. */
void job_load(struct job *job);

/* Makes a new revision, and copies to job->live all but the usage, which is this node's own. */
void job_save(struct job *job);

/* Fills in the report's key. */
void job_identify(struct job *job);
