/*
 * The daemon's real history, in memory. A report may wait in the spool, and so come out of order.
 */
#include "agent/history.h"

#include "common/spool.h"
#include "daemon/history.h"
#include "daemon/store/search.h"
#include "tests/simulation/world.h"

#define SPOOL_MAX 8

static struct report spool[SPOOL_MAX];
static int64_t spooled;

static struct store *store(void)
{
    static struct store *opened;
    struct error error;
    return opened = opened ? opened : store_open(":memory:", &error);
}

static void add(const struct report *report)
{
    struct error error;
    json_auto_t *object = report_to_json(report);
    AUTO_FREE char *text = json_dumps(object, JSON_COMPACT);
    trace("stored: restarts %d, role %d, revision %d, action %d", (int)report->job.restart_count,
          report->role, (int)report->revision, report->action.state);
    require(history_add(store(), &(struct history_entry){report, text}, &error) &&
                store_commit(store(), &error),
            error.text);
}

bool history_store_now(struct job *job, const struct report *report)
{
    (void)job;
    if (agent_acts())
        add(report);
    return agent_acts();
}

void history_tell(struct job *job)
{
    if (faults.late_reports == 0 || !one_in(2))
        history_store_now(job, &job->report);
}

bool history_deliver(struct job *job)
{
    if (faults.late_reports == 0 || !one_in(2))
        return history_store_now(job, &job->report);
    faults.late_reports--;
    if (agent_acts())
        spool[spooled++] = job->report;
    return true;
}

int64_t spool_count(const char *folder)
{
    (void)folder;
    return spooled;
}

static json_t *find(struct query query)
{
    struct error error;
    query.as_is = 1;
    json_auto_t *page = search_attempts(store(), &query, &error);
    return json_incref(json_object_get(page, "attempts"));
}

json_t *history_find_attempts(struct job *job, struct query query)
{
    (void)job;
    return find(query);
}

json_t *history_of_job(void)
{
    struct query query;
    while (spooled > 0)
        add(&spool[--spooled]);
    fields_clear(query_fields, &query);
    query.job_id = slurm_job.id;
    return find(query);
}
