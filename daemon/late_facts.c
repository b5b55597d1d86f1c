#include "daemon/late_facts.h"

#include "common/clock.h"
#include "common/query.h"
#include "common/text.h"
#include "common/wire.h"
#include "rules/controller_facts.h"
#include "slurm/controller.h"
#include "slurm/job_list.h"
#include "slurm/setup.h"

#include <string.h>

#define DAEMON_DEADLINE_MS (5 * SECOND_MS)
#define LONGEST_INTERVAL_MS (30 * SECOND_MS)
/* The controller forgets a job after MinJobAge. With less, each job's own agent must ask. */
#define LEAST_JOB_AGE_S 20
#define ROUNDS_PER_JOB_AGE 4
#define REPORTS_MAX 10000

static void read_setup(struct late_facts *late)
{
    static int64_t read_again_ms;
    if (steady_ms() < read_again_ms)
        return;
    struct slurm_setup setup;
    struct error promises_nothing;
    bool is_read = setup_read(&setup, &promises_nothing);
    int64_t age_s = is_read && setup.min_job_age_s > 0 ? setup.min_job_age_s : INT32_MAX;
    TEXT_COPY(late->cluster, is_read && age_s >= LEAST_JOB_AGE_S ? setup.cluster : "");
    late->interval_ms =
        min64(LONGEST_INTERVAL_MS, max64(LEAST_JOB_AGE_S, age_s) * SECOND_MS / ROUNDS_PER_JOB_AGE);
    read_again_ms = steady_ms() + late->interval_ms;
}

/* Each request also says for which cluster the daemon may promise that reports will be completed.
 */
static json_t *ask_daemon(struct late_facts *late, json_int_t after_id, struct error *error)
{
    json_auto_t *request = json_pack("{s:s, s:I, s:s}", "op", "list-awaiting", "after_id", after_id,
                                     "completes", late->is_failing ? "" : late->cluster);
    json_t *answer = wire_call(late->config->socket, request, DAEMON_DEADLINE_MS, error);
    late->has_heard_daemon |= answer != NULL;
    if (answer)
        late->is_hub = json_is_true(json_object_get(answer, "is_hub"));
    return answer;
}

/* Each row is [job id, uid, report as text], which takes a tenth of the memory of its object. */
static bool list_awaiting(struct late_facts *late, json_t *rows, struct error *error)
{
    for (json_int_t after_id = 0; json_array_size(rows) < REPORTS_MAX;) {
        json_auto_t *answer = ask_daemon(late, after_id, error);
        json_t *page = json_object_get(answer, "awaiting");
        if (json_array_size(page) == 0)
            return answer;
        for (size_t i = 0; i < json_array_size(page); i++) {
            const json_t *row = json_array_get(page, i);
            AUTO_FREE char *text = json_dumps(json_object_get(row, "report"), JSON_COMPACT);
            json_array_append_new(rows,
                                  json_pack("[I, I, s]", (json_int_t)row_number(row, "job_id"),
                                            (json_int_t)row_number(row, "uid"), text));
            after_id = json_integer_value(json_object_get(row, "id"));
        }
    }
    late->interval_ms = 0;
    return true;
}

/* Empties the array. */
static bool send_back(const struct late_facts *late, json_t *reports, struct error *error)
{
    json_auto_t *request = json_pack("{s:s, s:O}", "op", "store-batch", "reports", reports);
    json_auto_t *answer = wire_call(late->config->socket, request, DAEMON_DEADLINE_MS, error);
    json_array_clear(reports);
    return answer;
}

static bool complete(const struct late_facts *late, const json_t *rows,
                     const struct job_facts *facts, struct error *error)
{
    json_auto_t *reports = json_array();
    size_t bytes = 0;
    for (size_t i = 0; i < json_array_size(rows); i++) {
        struct report report;
        json_auto_t *object =
            json_loads(json_string_value(json_array_get(json_array_get(rows, i), 2)), 0, NULL);
        if (!report_from_json(object, &report, error))
            continue;
        merge_late_facts(&report, &facts[i]);
        if (report.awaits_controller == 1)
            continue;
        /* A step that ends later raises the node's revision by at least two, and so still wins. */
        report.revision++;
        json_auto_t *completed = report_to_json(&report);
        size_t size = json_dumpb(completed, NULL, 0, JSON_COMPACT) + 1;
        if (bytes + size > WIRE_BATCH_BYTES) {
            if (!send_back(late, reports, error))
                return false;
            bytes = 0;
        }
        bytes += size;
        json_array_append(reports, completed);
    }
    return send_back(late, reports, error);
}

bool late_facts_round(struct late_facts *late, struct error *error)
{
    read_setup(late);
    late->cost_ms = 0;
    json_auto_t *rows = json_array();
    if (!list_awaiting(late, rows, error))
        return false;
    size_t count = json_array_size(rows);
    AUTO_FREE struct job_key *keys = calloc(count + 1, sizeof *keys);
    for (size_t i = 0; keys && i < count; i++)
        keys[i] = (struct job_key){json_integer_value(json_array_get(json_array_get(rows, i), 0)),
                                   json_integer_value(json_array_get(json_array_get(rows, i), 1))};

    struct rows facts = {0};
    int64_t began_ms = steady_ms();
    bool is_read = count == 0 || (keys && job_list_read_facts(keys, count, &facts, error));
    late->cost_ms = steady_ms() - began_ms;
    bool is_done = is_read && (count == 0 || complete(late, rows, facts.data, error));
    rows_free(&facts);
    /* The daemon must stop, or start, taking such reports now, and not at the next round. */
    bool has_changed = late->is_failing != !is_read;
    if (has_changed) {
        struct error told_next_round;
        late->is_failing = !is_read;
        json_decref(ask_daemon(late, FIELD_NUMBER_MAX, &told_next_round));
    }
    return is_done;
}
