#include "agent/progress.h"

#include "agent/files/list_file.h"
#include "agent/output.h"
#include "common/clock.h"
#include "common/text.h"
#include "rules/files/likely_checkpoint.h"
#include "slurm/job_paths.h"

/* A job that ends sooner is not worth a process. */
#define FIRST_LOOK_MS (5 * SECOND_MS)
#define LISTING_DEADLINE_MS (2 * SECOND_MS)

struct progress_watch {
    struct output_follower output;
    int64_t read_ms; /* on the wall clock */
    bool has_failed; /* each look at a file system that hangs would leave a process behind */
};

void progress_look(struct job *job)
{
    struct job_usage *usage = &job->live.usage;
    int64_t start_ms = job->live.job.start_ms;
    if (!job->knows_outputs || wall_ms() - start_ms < FIRST_LOOK_MS)
        return;
    struct progress_watch *watch = job->progress;
    if (!watch)
        watch = job->progress = g_new0(struct progress_watch, 1);
    /* What srun writes for a job's other nodes counts as written here too. */
    if (usage->written_ms >= watch->read_ms && !watch->has_failed) {
        watch->read_ms = wall_ms();
        watch->has_failed = !job_try(job, output_follow(&job->files, watch->read_ms - start_ms,
                                                        &watch->output, &job->error));
    }
    if (watch->has_failed)
        return;
    struct estimate estimate = counters_estimate(
        &watch->output.counters, usage->written_ms - start_ms, wall_ms() - start_ms);
    static struct secrets secrets;
    char line[COUNTER_LINE_SIZE];
    secrets = job->files.secrets;
    TEXT_COPY(line, estimate.line);
    secrets_learn(&secrets, line);
    secrets_mask(&secrets, line);
    TEXT_COPY(usage->progress_line, line[0] && secrets.is_incomplete == 1 ? WITHHELD : line);
    usage->needed_s = estimate.needed_s;
    usage->is_stuck = estimate.is_stuck ? 1 : UNSET;
}

int64_t progress_tick(struct job *job)
{
    if (job->script && job->phase == PHASE_RUNNING && steady_ms() >= job->due.announcement_ms)
        progress_look(job);
    return NEVER_MS;
}

/* A job that is submitted from the home folder has the folders of its owner's other jobs in it. */
static void leave_out_other_jobs(struct job *job, GTree *listing)
{
    struct rows jobs = {0};
    g_autoptr(GPtrArray) files = touched_in_order(listing);
    job_try(job, job_outputs_read(job->files.owner.uid, &jobs, &job->error));
    const struct job_output_row *rows = jobs.data;
    for (const struct job_output_row *row = rows; row < rows + jobs.count; row++) {
        for (guint i = 0; i < files->len && !path_is_within(job->files.folder, row->folder); i++) {
            struct touched_file *file = files->pdata[i];
            if (row->job_id != job->id && path_is_within(file->path, row->folder))
                file->found_written_ns = UNSET;
        }
    }
    rows_free(&jobs);
}

void progress_find_checkpoint(struct job *job)
{
    struct checkpoint *checkpoint = &job->report.checkpoint;
    const struct evidence *attempt = EVIDENCE_OF(&job->report);
    AUTO_CLOSE int fd = list_file_of_folder(job, LISTING_DEADLINE_MS);
    g_autoptr(GTree) listing = list_file_read(fd);
    if (listing)
        likely_checkpoint(listing, attempt, checkpoint->likely_path,
                          sizeof checkpoint->likely_path);
    if (!listing || !checkpoint->likely_path[0])
        return;
    leave_out_other_jobs(job, listing);
    likely_checkpoint(listing, attempt, checkpoint->likely_path, sizeof checkpoint->likely_path);
}
