#include "agent/files/tracker.h"

#include "agent/call.h"
#include "agent/files/expectations.h"
#include "agent/files/folder.h"
#include "agent/files/kernel_record.h"
#include "agent/files/list_file.h"
#include "agent/files/open_files.h"
#include "agent/files/survey.h"
#include "agent/files/undo.h"
#include "agent/files/yields.h"
#include "agent/journal.h"
#include "agent/step/state.h"
#include "common/agent_socket.h"
#include "common/clock.h"
#include "common/nested_sbatch.h"
#include "common/snapshot_folder.h"
#include "rules/files/fate.h"

#include <string.h>

#define LISTING_DEADLINE_MS (3 * SECOND_MS)
#define SURVEY_DEADLINE_MS (5 * SECOND_MS)
#define UNDO_DEADLINE_MS (30 * SECOND_MS)

struct tracker {
    struct sightings sampled;
    GTree *earlier; /* what the attempts that it goes on from have touched, or NULL */
    int sbatch_fd;
    bool has_submitted;
    enum blind_spot blind_spot;
    bool has_checked;
    bool has_final_survey;
};

static GTree *read_earlier(struct job *job, void *unused)
{
    (void)unused;
    json_auto_t *list = snapshot_folder_enter(job->files.snapshot, &job->error)
                            ? json_load_file(SNAPSHOT_FILES, 0, NULL)
                            : NULL;
    return touched_from_json(list);
}

void tracker_begin(struct job *job, bool has_witness, bool is_first_agent)
{
    if (job->tracker || (!job->live.policy.retry_options[0] && !job->files.yields[0]))
        return;
    struct tracker *tracker = job->tracker = g_new(struct tracker, 1);
    *tracker = (struct tracker){{touched_new(), -1, .stop_ms = NEVER_MS}, NULL, -1};
    if (is_first_agent)
        yields_begin(job);
    if (!job->live.policy.retry_options[0])
        return;
    tracker->sbatch_fd = nested_sbatch_listen(job->id);
    job->is_tracked_by_kernel = tracker->sampled.kernel_saw =
        has_witness &&
        (is_first_agent ? kernel_record_begin(job->id) : kernel_record_exists(job->id));
    /* The kernel sees nothing of what the job does on its other nodes. */
    bool needs_listing = !job->is_tracked_by_kernel || job->spans_nodes;
    if (is_first_agent && needs_listing)
        tracker->sampled.before_fd = list_file_of_folder(job, LISTING_DEADLINE_MS);
    bool is_restored = job->live.checkpoint.snapshot.was_restored != UNSET;
    AUTO_CLOSE int earlier_fd =
        is_restored ? list_file_make(job, LISTING_DEADLINE_MS, read_earlier, NULL) : -1;
    tracker->earlier = list_file_read(earlier_fd);
    if (!is_first_agent || tracker->sbatch_fd < 0 || (is_restored && !tracker->earlier) ||
        (needs_listing && tracker->sampled.before_fd < 0))
        tracker->blind_spot = BLIND_UNWATCHED;
}

void tracker_sample(struct job *job, bool is_asleep)
{
    struct tracker *tracker = job->tracker;
    if (!tracker || !job->live.policy.retry_options[0] || job->phase != PHASE_RUNNING)
        return;
    if (job->live.usage.stopped_by[0])
        tracker_note_stop(job);
    /* Once the job is ending, a sample would take what it has let go of for finished. */
    if (tracker->sampled.stop_ms != NEVER_MS ||
        (job->is_tracked_by_kernel && !kernel_record_has_overflowed(job->id)))
        return;
    tracker->sampled.sample_ms = steady_ms();
    /* Even so, somebody else may have appended to a file that it has open. */
    if (is_asleep && g_tree_nnodes(tracker->sampled.files) == 0)
        return;
    AUTO_PID_LIST struct pid_list processes = steps_list_processes(&job->steps);
    if (!open_files_sample(&processes, tracker->sampled.files))
        tracker->blind_spot = BLIND_TOO_MANY;
}

void tracker_note_stop(struct job *job)
{
    if (job->tracker)
        job->tracker->sampled.stop_ms = min64(job->tracker->sampled.stop_ms, steady_ms());
}

static gboolean add_sampled(void *path, void *sampled, void *files)
{
    if (!g_tree_lookup(files, path))
        memcpy(touched_get(files, path), sampled, offsetof(struct touched_file, path));
    return FALSE;
}

static GTree *files_seen(const struct job *job, bool adds_shared_memory)
{
    GTree *files = touched_new();
    if (job->is_tracked_by_kernel)
        kernel_record_read(job->id, adds_shared_memory, files);
    g_tree_foreach(job->tracker->sampled.files, add_sampled, files);
    if (job->tracker->earlier)
        touched_add_earlier(files, job->tracker->earlier);
    return files;
}

GTree *tracker_list_for_snapshot(struct job *job, GTree **folder_before)
{
    tracker_sample(job, false);
    *folder_before = list_file_read(job->tracker->sampled.before_fd);
    bool has_overflowed = job->is_tracked_by_kernel && kernel_record_has_overflowed(job->id);
    return job->tracker->blind_spot != BLIND_NOWHERE || has_overflowed ? NULL
                                                                       : files_seen(job, true);
}

/* Does it go on from work that is saved, which its other files must match? */
static bool goes_on(const struct report *report)
{
    return report->checkpoint.earlier.count > 0 || report->checkpoint.first.files > 0 ||
           report->checkpoint.last.files > 0;
}

static void note_submissions(const struct job *job)
{
    struct tracker *tracker = job->tracker;
    tracker->has_submitted |=
        tracker->sbatch_fd >= 0 && nested_sbatch_was_told(tracker->sbatch_fd, job->files.owner.uid);
}

/* The next attempt's agent needs the socket's name. */
static void stop_listening(const struct job *job)
{
    note_submissions(job);
    cleanup_fd(&job->tracker->sbatch_fd);
    job->tracker->sbatch_fd = -1;
}

void tracker_check(struct job *job)
{
    struct report *report = &job->report;
    if (!job->is_at_close || !job->tracker || job->tracker->has_checked)
        return;
    job->tracker->has_checked = true;
    stop_listening(job);
    if (report->outcome.exit_code == 0)
        yields_check(job);
    if (report->job.restart_count <= 0 || report->files.sign != SIGN_NONE ||
        report->checkpoint.first.files > 0 || report->checkpoint.earlier.count > 0)
        return;
    g_autoptr(GTree) seen = job->leftovers.expectations[0] ? files_seen(job, false) : NULL;
    if (seen && report->outcome.exit_code == 0)
        expectations_check(job, seen, LISTING_DEADLINE_MS);
    if (report->files.sign == SIGN_NONE)
        leftovers_judge(&job->leftovers, report);
}

static bool must_be_sure(const struct job *job)
{
    /* Where Slurm has requeued the job, it runs again whatever we do. */
    return job->report.policy.retry_is_default == 1 && job->retry.is_slurms_requeue != 1 &&
           (job->retry.restarts <= 0 || job->retry.requeues > 0);
}

static enum blind_spot blind_spot_of(const struct job *job)
{
    const struct tracker *tracker = job->tracker;
    g_autoptr(GTree) before = list_file_read(tracker->sampled.before_fd);
    if (!job->undo)
        return BLIND_UNWATCHED;
    if (job->is_tracked_by_kernel && kernel_record_has_overflowed(job->id))
        return BLIND_TOO_MANY;
    return before && !folder_list_is_whole(before) ? BLIND_LARGE_FOLDER : tracker->blind_spot;
}

static void take_survey(struct job *job)
{
    struct tracker *tracker = job->tracker;
    struct file_changes *changes = &job->report.files;
    g_autoptr(GTree) seen = files_seen(job, false);
    struct sightings sightings = tracker->sampled;
    sightings.files = seen;
    g_clear_pointer(&job->undo, g_tree_unref);
    job->undo = survey_files(job, &sightings, SURVEY_DEADLINE_MS);
    if (job->undo)
        fates_decide(job->undo, must_be_sure(job), job->is_tracked_by_kernel && !job->spans_nodes);
    tracker->has_final_survey = !job->is_at_time_limit;
    note_submissions(job);
    changes->has_submitted = tracker->has_submitted ? 1 : UNSET;
    changes->blind_spot = blind_spot_of(job);
}

/* If the job may not run again, nothing is set aside, and all that it has changed is listed. */
static bool may_rerun(struct job *job, bool keeps_files, bool is_undone, struct error *why_not)
{
    struct file_changes *changes = &job->report.files;
    if (!must_be_sure(job) ||
        (changes->has_submitted != 1 && changes->blind_spot == BLIND_NOWHERE &&
         (!job->undo || fates_are_sure(job->undo, keeps_files))))
        return true;
    if (job->undo) {
        fates_give_up(job->undo, is_undone);
        leftovers_record(job->undo, changes);
    }
    changes->bars_rerun = 1;
    return FAIL(why_not, "a rerun could give other results than a single run, and the job did not "
                         "ask for one with --retry");
}

static bool leaves_files_alone(const struct job *job, const struct next_attempt *next)
{
    return next->resumes == 1 || next->restores == 1 || goes_on(&job->report) ||
           (next->keeps_files == 1 && !must_be_sure(job));
}

bool tracker_plan(struct job *job, const struct next_attempt *next, struct error *why_not)
{
    if (leaves_files_alone(job, next))
        return true;
    if (job->tracker)
        take_survey(job);
    else if (!job->undo)
        job->report.files.blind_spot = BLIND_UNWATCHED;
    return may_rerun(job, next->keeps_files == 1, false, why_not);
}

bool tracker_undo(struct job *job, struct error *why_not)
{
    const struct next_attempt *next = &job->retry.action.next;
    if (leaves_files_alone(job, next) || job->notes.has_undone == 1)
        return true;
    if (job->tracker && !job->tracker->has_final_survey) {
        take_survey(job);
        if (!may_rerun(job, next->keeps_files == 1, false, why_not))
            return false;
        job_save(job);
        journal_save(job, SURVIVES_POWER_CUT);
    }
    if (!job->undo)
        return true;
    /* Slurm keeps a requeued job waiting for this long, unless our change has it start sooner. */
    int64_t waits_ms = max64(2 * SURVEY_DEADLINE_MS, job->facts.site_requeue_wait_ms);
    undo_files(job, min64(UNDO_DEADLINE_MS, waits_ms / 2), job->undo);
    leftovers_record(job->undo, &job->report.files);
    job->notes.has_undone = 1;
    return may_rerun(job, next->keeps_files == 1, true, why_not);
}

void tracker_end(struct job *job)
{
    /* After a late epilog or in a recovery, the record may be the next attempt's. */
    if (job->live.policy.retry_options[0] &&
        (call_time_left_ms(job->epilog) > 0 || !agent_socket_identity(job->id)))
        kernel_record_end(job->id);
    if (job->tracker)
        stop_listening(job);
}
