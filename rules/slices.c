#include "rules/slices.h"

/* From a program's last write to its script's end. */
#define DYING_MS (2 * SECOND_MS)

int64_t checkpoint_time_ms(const struct evidence *attempt)
{
    const struct listing *last = &attempt->checkpoint->last;
    /* If the node died, there is no final listing: use the last change that was sampled. */
    return last->digest != UNSET ? last->changed_ms : attempt->usage->checkpoint_ms;
}

static bool got_further(const struct listing *first, const struct listing *last)
{
    return last->files > first->files || last->bytes > first->bytes ||
           last->counter > first->counter;
}

enum progress progress_of(const struct evidence *attempt)
{
    const struct checkpoint *checkpoint = attempt->checkpoint;
    if (!checkpoint->path[0])
        return PROGRESS_NOT_ASKED;
    if (checkpoint->last.files == 0)
        return PROGRESS_NO_FILE;
    if (checkpoint->first.digest == UNSET || checkpoint->last.digest == UNSET) {
        /* Without both listings, compare the files' mtime with the attempt's start. */
        int64_t saved_ms = checkpoint_time_ms(attempt);
        if (saved_ms > attempt->job->start_ms && saved_ms > checkpoint->first.changed_ms)
            return PROGRESS_MADE;
        return checkpoint->failure[0] ? PROGRESS_UNSEEN : PROGRESS_NONE;
    }
    if (checkpoint->last.skipped > 0 && checkpoint->last.changed_ms <= checkpoint->first.changed_ms)
        return PROGRESS_NONE;
    bool was_written = checkpoint->last.changed_ms != checkpoint->first.changed_ms;
    if (was_written && checkpoint->was_unread == 1 &&
        !got_further(&checkpoint->first, &checkpoint->last))
        return PROGRESS_STARTED_OVER;
    return checkpoint->last.digest != checkpoint->first.digest ? PROGRESS_MADE : PROGRESS_NONE;
}

/* Was its only save written as it ended, and no further on than the one before? */
static bool may_be_cut_off(const struct evidence *attempt)
{
    const struct checkpoint *checkpoint = attempt->checkpoint;
    int64_t dying_ms = attempt->outcome->end_ms - DYING_MS;
    bool has_saved_before = attempt->usage->checkpoint_ms > checkpoint->first.changed_ms &&
                            attempt->usage->checkpoint_ms < dying_ms;
    return attempt->outcome->end_ms != UNSET && checkpoint->last.changed_ms >= dying_ms &&
           !has_saved_before && !got_further(&checkpoint->first, &checkpoint->last);
}

bool gives_retries_back(const struct evidence *attempt)
{
    return progress_of(attempt) == PROGRESS_MADE &&
           (is_resumed(attempt) || !may_be_cut_off(attempt));
}

int64_t idle_slices(const struct evidence *attempt)
{
    const struct checkpoint *checkpoint = attempt->checkpoint;
    enum progress progress = progress_of(attempt);
    if (progress == PROGRESS_NOT_ASKED || progress == PROGRESS_MADE)
        return 0;
    /* A step may have saved while Slurm was ending the slice before, after our look. */
    bool has_saved_since = checkpoint->earlier.last_digest != UNSET &&
                           checkpoint->first.digest != UNSET &&
                           checkpoint->first.digest != checkpoint->earlier.last_digest;
    return 1 + (has_saved_since ? 0 : max64(0, checkpoint->earlier.idle));
}

bool is_resumed(const struct evidence *attempt)
{
    return attempt->action->next.resumes == 1 && attempt->action->state != ACTION_STOPPED;
}

bool is_saved(const struct evidence *attempt)
{
    return attempt->action->next.restores == 1 && attempt->action->state != ACTION_STOPPED;
}

int64_t saved_seconds(const struct evidence *attempt)
{
    int64_t ran_s = max64(0, attempt->outcome->elapsed_s);
    /* Its exit code is the job's word that it has saved. */
    if (progress_of(attempt) == PROGRESS_NOT_ASKED)
        return is_resumed(attempt) || is_saved(attempt) ? ran_s : 0;
    if (progress_of(attempt) != PROGRESS_MADE)
        return 0;
    return max64(0, ran_s - max64(0, attempt->outcome->end_ms - checkpoint_time_ms(attempt)) /
                                SECOND_MS);
}
