#include "rules/sizing/suggestion.h"

#include "common/text.h"
#include "rules/sizing/estimate.h"
#include "rules/verdict/advice.h"
#include "rules/verdict/evidence.h"

#include <string.h>

/* A cgroup is also charged for kernel memory and the program's code, which a peak leaves out. */
#define UNSEEN_MEMORY_MB 16
/* Run times vary with the node and the file system, and unused time is not wasted. */
#define TIME_MARGIN 1.25
#define RUNS_THAT_BOUND 100

const struct field suggestion_fields[] = {
    NUMBER_FIELD(struct suggestion, runs),
    NUMBER_FIELD(struct suggestion, lower_bounds),
    NUMBER_FIELD(struct suggestion, mem_mb),
    NUMBER_FIELD(struct suggestion, mem_per_cpu_mb),
    NUMBER_FIELD(struct suggestion, time_limit_s),
    NUMBER_FIELD(struct suggestion, ladder.start_mb),
    NUMBER_FIELD(struct suggestion, ladder.rungs_mb),
    {NULL},
};

static int64_t at_least(double amount)
{
    return amount < (double)MAX_SIZE_MB ? (int64_t)amount + (amount > (double)(int64_t)amount)
                                        : MAX_SIZE_MB;
}

/* The allocation whose guard would have held it: the default guard's, and the one that it had. */
static int64_t memory_used_mb(const struct evidence *evidence)
{
    double default_share = GUARD_DEFAULT_PERCENT / 100.0;
    bool has_share = evidence->request->guard_mb > 0 && evidence->request->mem_mb > 0 &&
                     evidence->request->guard_fixed != 1;
    double share = has_share
                       ? (double)evidence->request->guard_mb / (double)evidence->request->mem_mb
                       : default_share;
    enum guard_mode mode = evidence->request->guard_mode;
    bool caps_sum = (mode == GUARD_CGROUP || mode == GUARD_AUTO) &&
                    !strstr(evidence->request->guard_flags, "per-task");
    int64_t capped_kb =
        caps_sum ? evidence->usage->peak_kb
                 : max64(evidence->usage->process_peak_kb, evidence->usage->process_capped_kb);
    if (evidence->usage->peak_kb <= 0)
        return UNSET;
    double peak_mb = (double)max64(evidence->usage->peak_kb, polled_peak_kb(evidence)) / KIB;
    return max64(max64(at_least(peak_mb / default_share), at_least(peak_mb) + UNSEEN_MEMORY_MB),
                 at_least((double)capped_kb / KIB / share));
}

static int64_t if_positive(int64_t amount)
{
    return amount > 0 ? amount : UNSET;
}

/* A program that goes on after a refusal, as a pool's worker does, peaks far below its need. */
static void allow_for_refusal(const struct evidence *evidence, struct reading *memory)
{
    bool has_words = evidence->output->kind == OUTPUT_MEMORY && evidence->usage->refusals != 0;
    if (memory->had == UNSET || memory->wanted != UNSET || evidence->usage->own_limit[0])
        return;
    if (has_words)
        memory->wanted = max64(memory_needed_mb(evidence), min64(2 * memory->had, MAX_SIZE_MB));
    else if (evidence->usage->refusals > 0)
        memory->used = max64(memory->used, memory->had);
}

bool run_from_attempt(const struct evidence *evidence, const struct verdict *verdict,
                      struct run *run)
{
    enum reason reason = verdict->reason;
    int64_t wanted_mb = reason == REASON_OOM
                            ? max64(verdict->ask.amounts[RESOURCE_MEM], evidence->request->mem_mb)
                            : verdict->ask.amounts[RESOURCE_MEM];
    *run = (struct run){
        .memory = {if_positive(evidence->request->mem_mb), memory_used_mb(evidence),
                   if_positive(wanted_mb)},
        .time = {if_positive(evidence->request->time_limit_s), evidence->outcome->elapsed_s,
                 reason == REASON_TIMEOUT ? if_positive(2 * evidence->request->time_limit_s)
                                          : UNSET},
        .memory_cpus =
            evidence->request->mem_per_cpu_mb > 0
                ? if_positive(evidence->request->mem_mb / evidence->request->mem_per_cpu_mb)
                : UNSET,
    };
    if (reason == REASON_OK)
        allow_for_refusal(evidence, &run->memory);
    if (evidence->request->mem_per_gpu == 1)
        run->memory = (struct reading){UNSET, UNSET, UNSET};
    /*
     * A slice fills whatever limit it has, and the last is only a remainder: neither calls for
     * another.
     */
    bool is_slice = verdict->hint == HINT_RESUMED || verdict->hint == HINT_SELF_REQUEUED ||
                    (reason == REASON_TIMEOUT && evidence->checkpoint->path[0]);
    if (is_slice || evidence->checkpoint->earlier.count > 0 ||
        evidence->checkpoint->snapshot.was_restored != UNSET)
        run->time = (struct reading){run->time.had, run->time.had, UNSET};
    /* It may have exited 0 at its warning, with its work undone. */
    if (reason == REASON_OK && verdict->hint == HINT_NONE && verdict->advice[0])
        run->time.used = run->time.had;
    /* These did only a part of their work, or needed no more than they had. */
    if (waited_for_network(evidence) || verdict->hint == HINT_LEFTOVERS ||
        verdict->hint == HINT_HIDDEN_FAILURE || verdict->hint == HINT_RESERVED_MEMORY)
        return false;
    return reason == REASON_OK || is_slice || run->memory.wanted != UNSET ||
           run->time.wanted != UNSET;
}

static bool has_finished(const struct run *run)
{
    return run->memory.wanted == UNSET && run->time.wanted == UNSET;
}

struct readings {
    const struct run *runs;
    size_t count;
    const struct reading *(*of)(const struct run *run);
    int64_t (*pad)(struct estimate estimate);
};

/* What a run that ran out calls for, given the runs that finished. */
static int64_t floor_after(const struct readings *readings, size_t failed)
{
    const struct reading *failure = readings->of(&readings->runs[failed]);
    int64_t floor = failure->wanted;
    for (size_t i = 0; i < readings->count; i++) {
        const struct reading *other = readings->of(&readings->runs[i]);
        if (!has_finished(&readings->runs[i]))
            continue;
        if (other->used > failure->had)
            return min64(floor, readings->pad((struct estimate){(double)failure->had + 1}));
        if (i > failed && other->had > failure->had)
            floor = min64(floor, other->had);
    }
    return floor;
}

static int64_t amount_to_ask(const struct readings *readings)
{
    double measured[ESTIMATE_WINDOW];
    size_t count = 0;
    int64_t floor = UNSET;
    int64_t most_had = UNSET;
    int64_t most_used = UNSET;
    for (size_t i = 0; i < readings->count; i++) {
        const struct reading *reading = readings->of(&readings->runs[i]);
        most_had = max64(most_had, reading->had);
        most_used = max64(most_used, reading->used);
        if (has_finished(&readings->runs[i]) && reading->used != UNSET)
            measured[count++] = (double)reading->used;
        else if (i + RUNS_THAT_BOUND >= readings->count)
            floor =
                max64(floor, reading->wanted == UNSET ? reading->used : floor_after(readings, i));
    }
    if (count == 0)
        return max64(floor, readings->of(&readings->runs[readings->count - 1])->had);
    int64_t amount = readings->pad(estimate_next(measured, count));
    /* A margin alone must not take it past what was granted, which may be a partition's limit. */
    return max64(floor, most_had >= most_used ? min64(amount, most_had) : amount);
}

static const struct reading *memory_of(const struct run *run)
{
    return &run->memory;
}

static const struct reading *time_of(const struct run *run)
{
    return &run->time;
}

static int64_t pad_memory(struct estimate estimate)
{
    int64_t least_mb = at_least(estimate.amount);
    return round_size_mb(least_mb, least_mb + at_least(estimate.margin / 2));
}

static int64_t pad_time(struct estimate estimate)
{
    return round_limit_s(at_least(estimate.amount * TIME_MARGIN));
}

static struct ladder ladder_for(const struct run *runs, size_t count, int64_t top_mb)
{
    struct need needs[ESTIMATE_WINDOW];
    size_t known = 0;
    size_t failures = 0;
    for (size_t i = 0; i < count; i++) {
        if (has_finished(&runs[i]) && runs[i].memory.used != UNSET)
            needs[known++] = (struct need){runs[i].memory.used, runs[i].time.used};
    }
    /* A failure with no larger run to show for it may need anything up to the top. */
    for (size_t i = 0; i < count; i++) {
        size_t larger = 0;
        if (runs[i].memory.wanted == UNSET)
            continue;
        for (size_t other = 0; other < count; other++)
            larger += has_finished(&runs[other]) && runs[other].memory.had > runs[i].memory.had;
        if (larger == 0)
            needs[known + failures++] = (struct need){top_mb, runs[i].time.used};
    }
    return ladder_choose(needs, known + failures, top_mb);
}

static void share_among_cpus(struct suggestion *suggestion, int64_t cpus)
{
    if (suggestion->mem_mb > 0 && cpus > 0)
        suggestion->mem_per_cpu_mb = divide_up(suggestion->mem_mb, cpus);
}

struct suggestion suggest(const struct run *runs, size_t count)
{
    struct suggestion suggestion;
    fields_clear(suggestion_fields, &suggestion);
    suggestion.runs = (int64_t)count;
    suggestion.lower_bounds = 0;
    if (count == 0)
        return suggestion;
    for (size_t i = 0; i < count; i++)
        suggestion.lower_bounds += !has_finished(&runs[i]);
    suggestion.mem_mb = amount_to_ask(&(struct readings){runs, count, memory_of, pad_memory});
    int64_t time_s = amount_to_ask(&(struct readings){runs, count, time_of, pad_time});
    suggestion.time_limit_s = time_s > 0 ? divide_up(time_s, 60) * 60 : UNSET;
    share_among_cpus(&suggestion, runs[count - 1].memory_cpus);
    suggestion.ladder = ladder_for(runs, count, suggestion.mem_mb);
    return suggestion;
}

void suggestion_cover(struct suggestion *suggestion, const struct run *run)
{
    struct suggestion own = suggest(run, 1);
    int64_t *rungs_mb = suggestion->ladder.rungs_mb;
    if (max64(run->memory.used, run->memory.wanted) > suggestion->mem_mb) {
        suggestion->mem_mb = max64(suggestion->mem_mb, own.mem_mb);
        share_among_cpus(suggestion, run->memory_cpus);
    }
    if (max64(run->time.used, run->time.wanted) > suggestion->time_limit_s)
        suggestion->time_limit_s = max64(suggestion->time_limit_s, own.time_limit_s);
    for (size_t i = 0; i < LADDER_RUNGS && rungs_mb[i] > 0; i++)
        if (i + 1 == LADDER_RUNGS || rungs_mb[i + 1] <= 0)
            rungs_mb[i] = max64(rungs_mb[i], suggestion->mem_mb);
}

struct ask suggestion_ask(const struct suggestion *suggestion)
{
    return (struct ask){
        .amounts =
            {[RESOURCE_MEM] = suggestion->mem_mb, [RESOURCE_TIME] = suggestion->time_limit_s},
        .mem_per_cpu_mb = suggestion->mem_per_cpu_mb,
    };
}

struct ask suggestion_ladder_ask(const struct suggestion *suggestion, struct ask_text *retries)
{
    const struct ladder *ladder = &suggestion->ladder;
    struct ask ask = suggestion_ask(suggestion);
    ask.amounts[RESOURCE_MEM] = ladder->start_mb;
    if (ask.mem_per_cpu_mb > 0)
        ask.mem_per_cpu_mb =
            divide_up(ladder->start_mb, divide_up(suggestion->mem_mb, suggestion->mem_per_cpu_mb));
    TEXT_COPY(retries->text, "--retry-oom=mem=");
    for (size_t i = 0; i < LADDER_RUNGS && ladder->rungs_mb[i] > 0; i++)
        TEXT_APPEND(retries->text, "%s%s", i ? "/" : "",
                    format_size_option(ladder->rungs_mb[i]).text);
    return ask;
}

bool suggestion_is_worth_it(enum resource resource, int64_t amount, int64_t had)
{
    int64_t least_gain = resource == RESOURCE_MEM ? SMALLEST_SIZE_MB : SHORTEST_LIMIT_S;
    return amount > max64(0, had) || (amount > 0 && had - amount >= max64(least_gain, had / 5));
}

bool name_tells_jobs_apart(const char *name)
{
    static const char *const nameless[] = {"", "wrap", "sbatch", "interactive", "bash", "sh"};
    return TEXT_FIND(name, nameless) < 0;
}
