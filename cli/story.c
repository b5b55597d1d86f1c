#include "cli/story.h"

#include "rules/slices.h"

#include <inttypes.h>

bool story_has_slice(const struct attempt *attempt)
{
    return attempt->verdict.hint == HINT_RESUMED || attempt->verdict.hint == HINT_SELF_REQUEUED;
}

int64_t story_lost_s(const struct attempt *attempt)
{
    const struct evidence *evidence = EVIDENCE_OF(&attempt->report);
    if (!attempt->report.checkpoint.path[0] && !is_resumed(evidence) && !is_saved(evidence))
        return UNSET;
    return attempt->verdict.reason == REASON_OK
               ? 0
               : max64(0, attempt->report.outcome.elapsed_s) - saved_seconds(evidence);
}

struct story story_of(const json_t *job)
{
    struct story story = {0, 0, UNSET};
    bool is_sliced = false;
    for (size_t i = 0; i < json_array_size(job); i++) {
        struct attempt attempt;
        attempt_from_row(json_array_get(job, i), &attempt);
        is_sliced |= story_has_slice(&attempt) || (i > 0 && attempt.report.checkpoint.path[0]);
        story.slices += attempt.report.outcome.never_started != 1;
        story.work_s += max64(0, attempt.report.outcome.elapsed_s);
        if (story_lost_s(&attempt) != UNSET)
            story.lost_s = max64(0, story.lost_s) + story_lost_s(&attempt);
    }
    story.slices = is_sliced ? story.slices : 0;
    return story;
}

void story_print(const struct story *story)
{
    if (story->slices < 2)
        return;
    printf("It has run in %" PRId64 " slices, for %s in all.", story->slices,
           format_clock(story->work_s).text);
    if (story->lost_s > 0)
        printf(" Of that, %s came after a slice's last\ncheckpoint, and was lost.",
               format_clock(story->lost_s).text);
    printf("\n\n");
}
