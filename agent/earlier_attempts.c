#include "agent/earlier_attempts.h"

#include "agent/history.h"
#include "common/text.h"
#include "rules/retry/count.h"
#include "rules/slices.h"

#define SIBLINGS_READ 20
#define UNSEEN_RESTARTS_MAX 32
#define RESTARTS_MAX 4096

static void count_slice(const struct report *report, const struct verdict *verdict,
                        enum restart_cost cost, struct earlier_slices *slices)
{
    bool was_resumed = is_resumed(EVIDENCE_OF(report));
    slices->count +=
        (was_resumed && !is_saved(EVIDENCE_OF(report))) || verdict->hint == HINT_SELF_REQUEUED;
    slices->resumes += was_resumed;
    slices->retries += restart_uses_retry(cost);
}

/* A crash between two slices does not make them any less in a row. */
static void note_last_slice(const struct report *report, struct earlier_slices *slices)
{
    const struct evidence *attempt = EVIDENCE_OF(report);
    slices->idle = max64(0, idle_slices(attempt) - !is_resumed(attempt));
    slices->last_digest = report->checkpoint.last.digest;
}

/* costs has an entry for each restart count, as the hub and this node may both know an attempt. */
static void learn_from(const json_t *row, struct job *job, int64_t submission,
                       enum restart_cost costs[RESTARTS_MAX])
{
    struct agent_answer *answer = &job->answer;
    struct report report;
    struct error not_ours;
    struct verdict verdict;
    if (!row_report(row, &report, &not_ours))
        return;
    verdict_from_json(json_object_get(row, "verdict"), &verdict);
    /* An attempt that left no trace on its node has no number to tell its submission by. */
    bool is_untold =
        report.submission.id == UNSET && report.role == ROLE_PRESUMED &&
        (report.outcome.slurm_state == STATE_NODE_FAIL || report.outcome.never_started == 1);
    if (!is_untold && max64(0, report.submission.id) != submission)
        return;
    int64_t first_mb =
        report.request.first_mem_mb > 0 ? report.request.first_mem_mb : report.request.mem_mb;
    if (first_mb > 0 && (answer->first_mem_mb == UNSET || first_mb < answer->first_mem_mb))
        answer->first_mem_mb = first_mb;
    if (report.job.job_id != job->id)
        return;
    int64_t restarts = max64(0, report.job.restart_count);
    bool is_own = job->report.job.batch == 1 && restarts >= job->report.job.restart_count;
    if (is_own || restarts >= RESTARTS_MAX || costs[restarts] != RESTART_UNKNOWN)
        return;
    costs[restarts] = restart_cost(&report, verdict.reason, false);
    bool is_ours = restart_uses_retry(costs[restarts]) || is_resumed(EVIDENCE_OF(&report));
    leftovers_add(&job->leftovers, &report, verdict.reason);
    count_slice(&report, &verdict, costs[restarts], &answer->slices);
    answer->failed_launches =
        max64(0, answer->failed_launches) + (report.outcome.never_started == 1);
    if (report.action.next.watches == 1 && report.action.state != ACTION_STOPPED)
        answer->watches = 1;
    if (action_has_requeued(&report.action))
        answer->last_time_limit_s =
            max64(answer->last_time_limit_s, report.action.next.amounts[RESOURCE_TIME]);
    if (restarts > answer->last_restart_count) {
        answer->last_used_retry = is_ours;
        answer->last_was_saved = is_saved(EVIDENCE_OF(&report));
        note_last_slice(&report, &answer->slices);
        TEXT_COPY(answer->last_reason, reason_names[verdict.reason]);
        TEXT_COPY(answer->last_hint, hints[verdict.hint].name);
        answer->last_restart_count = restarts;
    }
    /* A job that never started has no record of its excluded nodes, nor had a retry added any. */
    if (report.outcome.never_started != 1 &&
        (answer->first_restart_count == UNSET || restarts < answer->first_restart_count)) {
        answer->first_restart_count = restarts;
        TEXT_COPY(answer->first_excluded, report.request.place.excluded);
    }
}

void earlier_attempts_read(struct job *job, int64_t submission, int64_t array_job_id)
{
    struct query query;
    fields_clear(query_fields, &query);
    query.job_id = job->id;
    json_auto_t *rows = history_find_attempts(job, query);
    if (array_job_id != UNSET) {
        query.job_id = UNSET;
        query.family_id = array_job_id;
        query.limit = SIBLINGS_READ;
        json_auto_t *siblings = history_find_attempts(job, query);
        json_array_extend(rows, siblings);
    }
    enum restart_cost costs[RESTARTS_MAX] = {RESTART_UNKNOWN};
    job->leftovers = (struct leftovers){""};
    job->answer.slices = (struct earlier_slices){.last_digest = UNSET};
    for (size_t i = 0; i < json_array_size(rows); i++)
        learn_from(json_array_get(rows, i), job, submission, costs);
    /* So that max-resume is never passed, an attempt that nobody knows of counts as resumed. */
    int64_t restarts = max64(job->answer.last_restart_count, job->report.job.restart_count);
    for (int64_t i = 0; i < min64(restarts, RESTARTS_MAX); i++)
        job->answer.slices.resumes += costs[i] == RESTART_UNKNOWN;
    job->answer.has_heard_hub = job->config.hub.host[0] && !job->hub_is_away;
    if (job->answer.last_restart_count != UNSET)
        job->answer.free_restarts = free_restarts(costs, RESTARTS_MAX);
}

static void read_again(struct job *job)
{
    fields_clear(agent_answer_fields, &job->answer);
    earlier_attempts_read(job, max64(0, job->report.submission.id), UNSET);
}

static bool record_unseen(struct job *job, int64_t restart_count)
{
    const struct report *own = &job->report;
    static struct report unseen;
    /* A requeue sets the submit time anew. */
    bool is_same_run = job->facts.job.restart_count == own->job.restart_count;
    int64_t requeued_ms =
        is_same_run ? min64(job->facts.submit_ms, own->job.start_ms) : own->job.start_ms;
    report_init(&unseen);
    unseen.role = ROLE_PRESUMED;
    unseen.job = own->job;
    unseen.job.node[0] = '\0';
    unseen.job.restart_count = restart_count;
    unseen.job.start_ms = unseen.outcome.end_ms =
        requeued_ms - (own->job.restart_count - restart_count);
    unseen.request.place = own->request.place;
    TEXT_COPY(unseen.request.account, own->request.account);
    unseen.outcome.slurm_state = STATE_REQUEUED;
    unseen.outcome.never_started = unseen.outcome.is_unreported = 1;
    return history_store_now(job, &unseen);
}

void earlier_attempts_complete(struct job *job)
{
    struct report *report = &job->report;
    int64_t restarts = report->job.restart_count;
    if (report->job.batch != 1 || report->job.is_cron == 1 || report->role != ROLE_ATTEMPT ||
        !job->facts.exists || restarts <= max64(0, report->policy.known_restarts))
        return;
    report->policy.known_restarts = restarts;
    read_again(job);
    int64_t first = job->answer.last_restart_count + 1;
    if (first < restarts && restarts - first <= UNSEEN_RESTARTS_MAX && history_is_whole(job)) {
        while (first < restarts && record_unseen(job, first))
            first++;
        /* Only a history that could store those is trusted with the count: no budget is passed. */
        read_again(job);
    }
    report->policy.free_restarts = max64(report->policy.free_restarts, job->answer.free_restarts);
    report->checkpoint.earlier = job->answer.slices;
    /*
     * With no hub, a slice on another node is unknown here. It saved nothing if the files are
     * older.
     */
    int64_t slice_began_ms = job->facts.submit_ms - report->request.time_limit_s * SECOND_MS;
    if (job->answer.last_restart_count < restarts - 1 && report->checkpoint.first.digest != UNSET &&
        report->checkpoint.first.changed_ms < slice_began_ms)
        report->checkpoint.earlier.idle = max64(1, report->checkpoint.earlier.idle);
}
