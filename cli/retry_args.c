#include "cli/retry_args.h"

#include "cli/ask.h"
#include "common/clock.h"
#include "common/text.h"
#include "rules/retry/avoid.h"
#include "rules/retry/count.h"
#include "rules/retry/gres.h"
#include "slurm/cluster.h"

#include <inttypes.h>
#include <string.h>

#define OWN_OPTIONS_MAX 8

const struct option *retry_args_options(const struct option *own, size_t count)
{
    static struct option table[OWN_OPTIONS_MAX + OPTION_COUNT];
    memcpy(table, own, count * sizeof *own);
    for (int id = OPTION_RETRY; id <= OPTION_RETRY_ON; id++)
        table[count++] =
            (struct option){option_specs[id].name,
                            option_specs[id].value_optional ? optional_argument : required_argument,
                            NULL, RETRY_ARGS_BASE + id};
    return table;
}

void retry_args_set_option(int option, const char *value, struct options *typed)
{
    struct error error;
    if (!options_set(typed, (enum option_id)(option - RETRY_ARGS_BASE), value, &error))
        exit((int)complain(EXIT_USAGE, "%s", error.text));
}

/*
 * The attempts of a key are several jobs, so there are more of them than the last one's restarts.
 */
static int64_t count_retries(const json_t *attempts, const struct report *last)
{
    size_t earlier = json_array_size(attempts) - 1;
    AUTO_FREE enum restart_cost *costs = calloc(earlier + 1, sizeof *costs);
    for (size_t i = 0; costs && i < earlier; i++) {
        struct attempt attempt;
        attempt_from_row(json_array_get(attempts, i), &attempt);
        costs[i] = restart_cost(&attempt.report, attempt.verdict.reason, true);
    }
    return retries_used(max64((int64_t)earlier, last->job.restart_count),
                        costs ? free_restarts(costs, earlier) : 0);
}

/* Asked once, for all of an array's tasks. */
static const char *suspect_nodes(void)
{
    static char suspects[SUSPECTS_SIZE];
    static bool is_known;
    if (!is_known) {
        json_auto_t *nodes = ask_for_nodes();
        suspects_from_answer(nodes, suspects, sizeof suspects);
    }
    is_known = true;
    return suspects;
}

struct step_result retry_args_plan(const json_t *attempts, const struct options *typed,
                                   struct attempt *last, struct action *plan)
{
    struct options options = *typed;
    struct options own = {0};
    job_latest_attempt(attempts, last);
    struct error checked_at_start;
    options_from_line(&own, last->report.policy.retry_options, &checked_at_start);
    options_fill(&options, &own);
    /* A resume by hand is a new job, which knows nothing of those before it. */
    struct checkpoint *checkpoint = &last->report.checkpoint;
    checkpoint->earlier.resumes =
        max64(checkpoint->earlier.resumes,
              (int64_t)json_array_size(attempts) - 1 - max64(0, checkpoint->earlier.retries));
    struct plan_input input = {&last->report,
                               &last->verdict,
                               &options,
                               count_retries(attempts, &last->report),
                               (double)(steady_us() % 1000) / 1000,
                               wall_ms(),
                               cluster_read,
                               cluster_read_reservation,
                               suspect_nodes()};
    return plan_retry(&input, plan);
}

json_t *retry_args_sbatch_options(const struct report *report, const struct next_attempt *next)
{
    json_t *words = json_array();
    const int64_t *amounts = next->amounts;
    for (enum resource resource = 0; resource < RESOURCE_COUNT; resource++) {
        bool is_needless = resource == RESOURCE_CPUS && amounts[resource] == 1;
        if (amounts[resource] > 0 && !is_needless)
            json_array_append_new(
                words,
                json_string(
                    resource_option(resource, amounts[resource], next->mem_per_cpu_mb,
                                    request_mem_per_gpu_mb(&report->request, amounts[RESOURCE_MEM]))
                        .text));
    }
    struct gres_request gres = gres_after(&report->request.gres, &next->gres);
    /* Only where a retry may have changed it. */
    bool may_differ =
        gres_is_changed(&next->gres) || strcasestr(report->policy.retry_options, "gres");
    for (enum gres_scope scope = 0; scope < GRES_SCOPE_COUNT && may_differ; scope++) {
        struct gres_option option =
            scope == GRES_PER_NODE && report->submission.has_gpus_per_node == 1
                ? gres_gpus_per_node_option(gres.lists[scope])
                : gres_option(scope, gres.lists[scope]);
        if (option.text[0])
            json_array_append_new(words, json_string(option.text));
    }
    if (next->time_min_s > 0)
        json_array_append_new(words,
                              json_sprintf("--time-min=%s", format_clock(next->time_min_s).text));
    struct guard_option guard = request_guard(&report->request);
    guard.mode = next->watches == 1 ? GUARD_WATCH : guard.mode;
    bool is_fixed = report->request.guard_fixed == 1 && report->request.mem_mb > 0;
    if (is_fixed || guard.mode == GUARD_WATCH) {
        int64_t cap_mb =
            guard_scale_mb(report->request.guard_mb, report->request.mem_mb, amounts[RESOURCE_MEM]);
        json_array_append_new(
            words, json_sprintf("--mem-guard=%s",
                                guard_with_size(&guard, is_fixed ? cap_mb : UNSET).text));
    }
    /* Also what an earlier retry changed, since a new submission starts from nothing. */
    const char *const places[][2] = {
        {"partition", next->place.partition},
        {"qos", report->request.association_id > 0 ? next->place.qos : ""},
        {"constraint", next->place.constraint},
        {"exclude", next->place.excluded},
    };
    for (size_t i = 0; i < ARRAY_LENGTH(places); i++)
        if (places[i][1][0])
            json_array_append_new(words, json_sprintf("--%s=%s", places[i][0], places[i][1]));
    if (next->delay_ms >= 10 * SECOND_MS)
        json_array_append_new(words,
                              json_sprintf("--begin=now+%" PRId64, next->delay_ms / SECOND_MS));
    return words;
}
