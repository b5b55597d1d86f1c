#include "common/records/action.h"

#include "common/text.h"

#include <inttypes.h>

static const char *const state_names[ACTION_STATE_COUNT] = {"",        "planned", "requeued",
                                                            "retried", "stopped", "left-to-slurm"};
static const char *const requeuer_names[REQUEUER_COUNT] = {"", "nobody", "slurm"};

/* Its keys begin with "action.", which is the path of its members here. */
struct prefixed {
    struct action action;
};

const struct field action_fields[] = {
    WORD_FIELD(struct prefixed, action.state, state_names, ANYONE),
    WORD_FIELD(struct prefixed, action.requeuer, requeuer_names, ANYONE),
    TEXT_FIELD(struct prefixed, action.text, ANYONE),
    NUMBER_FIELD(struct prefixed, action.raises_siblings, ANYONE),
    NEXT_ATTEMPT_FIELDS(struct prefixed, action.next),
    {NULL},
};

struct next_attempt next_attempt_unchanged(const struct job_request *request)
{
    struct next_attempt next = {.mem_per_cpu_mb = request->mem_per_cpu_mb, .place = request->place};
    for (enum resource resource = 0; resource < RESOURCE_COUNT; resource++)
        next.amounts[resource] = request_amount(request, resource);
    return next;
}

bool next_attempt_cover(struct next_attempt *all, const struct next_attempt *one)
{
    struct next_attempt before = *all;
    bool is_largest = one->amounts[RESOURCE_MEM] > all->amounts[RESOURCE_MEM];
    if (is_largest)
        *all = *one;
    for (enum resource resource = 0; resource < RESOURCE_COUNT; resource++)
        all->amounts[resource] = max64(before.amounts[resource], one->amounts[resource]);
    return is_largest;
}

bool action_has_requeued(const struct action *action)
{
    return action->state == ACTION_REQUEUED || action->state == ACTION_RETRIED;
}

bool action_is_unfinished(const struct action *action)
{
    return action->state == ACTION_PLANNED || action->state == ACTION_REQUEUED;
}

struct action_text action_summary(const struct action *action)
{
    struct action_text summary = {""};
    TEXT_APPEND(summary.text, "%s%s", action_is_unfinished(action) ? "not confirmed: " : "",
                action->text);
    return summary;
}

struct action_text action_sentence(const struct action *action, int64_t attempt)
{
    struct action_text sentence = {""};
    if (action->state == ACTION_RETRIED)
        TEXT_APPEND(sentence.text, "%s in the queue for attempt %" PRId64 ": %s.",
                    action->requeuer == REQUEUED_BY_SLURM ? "Slurm put it back" : "It was put back",
                    attempt + 1, action->text);
    else if (action->state == ACTION_REQUEUED)
        TEXT_APPEND(
            sentence.text,
            "It was put back in the queue, but the controller has not confirmed the change (%s).",
            action->text);
    else if (action->state == ACTION_PLANNED)
        TEXT_APPEND(sentence.text,
                    "A retry was planned (%s), but the controller has not confirmed it.",
                    action->text);
    else if (action->state != ACTION_NONE)
        TEXT_APPEND(sentence.text, "It was %s.", action->text);
    return sentence;
}

void allow_suspects(struct next_attempt *next)
{
    if (next->avoids_suspects == 1)
        next->place
            .excluded[min64(max64(0, next->suspects_offset), sizeof next->place.excluded - 1)] =
            '\0';
    next->avoids_suspects = 0;
}
