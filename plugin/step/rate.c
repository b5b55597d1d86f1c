#include "plugin/step/rate.h"

#include "common/clock.h"
#include "common/text.h"
#include "plugin/notice.h"

/* With no hub to count them, so many jobs are taken to be starting. */
#define GUESSED_STARTS 100
#define LONGEST_GUESS_MS (30 * SECOND_MS)

void rate_ask(const struct request *request, const char *partition, struct question *question)
{
    const struct site *site = &request->site;
    struct rate_option rate = request->step.rate;
    if (rate.interval_us == 0)
        return;
    if (rate.interval_us < site->min_start_interval_us) {
        rate.interval_us = site->min_start_interval_us;
        if (!request_is_default(request, OPTION_START_RATE))
            notice("--start-rate is lowered to %g/s, the site's ceiling",
                   1e6 / (double)rate.interval_us);
    }
    if (site->rate_is_partitions && !rate.pool[0])
        TEXT_APPEND(rate.pool, "@%s", partition);
    question->rate = rate;
    question->longest_wait_ms = site->max_jitter_ms;
}

int64_t rate_take_answer(const struct question *question, const struct agent_answer *answer,
                         struct request *request)
{
    struct jitter_option *window = &request->step.jitter;
    if (question->rate.interval_us <= 0)
        return UNSET;
    request->jitter_per_task = false;
    if (answer->slot_wait_ms != UNSET) {
        *window = (struct jitter_option){.max_ms = answer->slot_wait_ms};
        return steady_ms() + answer->slot_wait_ms;
    }
    const char *why = answer->has_hub == 0 ? "this cluster has no hub" : "the hub does not answer";
    if (answer->slot_is_far == 1) {
        why = "its turn is further off than the site lets a job wait";
        *window = (struct jitter_option){.max_ms = question->longest_wait_ms};
    } else if (window->max_ms == 0) {
        window->max_ms = min64(min64(LONGEST_GUESS_MS, question->longest_wait_ms),
                               GUESSED_STARTS * question->rate.interval_us / 1000);
    }
    if (!request_is_default(request, OPTION_START_RATE))
        notice("--start-rate falls back to --start-jitter=%s: %s",
               format_duration(window->max_ms).text, why);
    return UNSET;
}
