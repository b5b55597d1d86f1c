#include "slurm/accounting.h"

#include "common/text.h"
#include "slurm/call.h"

#include <pwd.h>
#include <slurm/slurmdb.h>
#include <string.h>
#include <strings.h>

/* Neither is in Slurm's public headers. */
#define ENFORCES_LIMITS 0x2
enum {
    TRES_INDEX_CPU,
    TRES_INDEX_MEM
};

#define ANCESTORS_MAX 32

enum limit {
    PER_JOB,
    PER_NODE,
    PER_USER,
    PER_ACCOUNT,
    PER_GROUP,
    MINUTES_PER_JOB,
    LIMIT_COUNT
};

struct holder {
    char name[80];
    const uint64_t *tres[LIMIT_COUNT];
    uint32_t wall_minutes;
};

/* For each limit, the first holder that sets it counts. */
struct precedence {
    const struct report *report;
    struct limits *limits;
    bool is_set[LIMIT_COUNT][2];
    bool wall_is_set;
};

static void add_tres_limit(struct precedence *taken, const char *holder, enum limit limit, int tres,
                           int64_t amount)
{
    const struct report *report = taken->report;
    int64_t nodes = max64(1, report->request.node_count);
    enum resource resource = tres == TRES_INDEX_CPU ? RESOURCE_CPUS : RESOURCE_MEM;
    if (limit == MINUTES_PER_JOB) {
        amount = amount / nodes /
                 max64(1, tres == TRES_INDEX_CPU ? report->request.cpus : report->request.mem_mb);
        amount = min64(amount, MAX_DURATION_MS / MINUTE_MS) * 60;
        resource = RESOURCE_TIME;
    } else if (limit != PER_NODE) {
        amount /= nodes;
    }
    ceiling_lower(&taken->limits->ceilings[resource], max64(1, amount), "the limit of %s", holder);
}

static void add_holder(struct precedence *taken, const struct holder *holder, bool takes_precedence)
{
    for (enum limit limit = 0; limit < LIMIT_COUNT; limit++) {
        for (int tres = TRES_INDEX_CPU; tres <= TRES_INDEX_MEM; tres++) {
            if (!holder->tres[limit] || holder->tres[limit][tres] > (uint64_t)FIELD_NUMBER_MAX ||
                taken->is_set[limit][tres])
                continue;
            add_tres_limit(taken, holder->name, limit, tres, (int64_t)holder->tres[limit][tres]);
            taken->is_set[limit][tres] = takes_precedence;
        }
    }
    if (holder->wall_minutes < NO_VAL && !taken->wall_is_set) {
        ceiling_lower(&taken->limits->ceilings[RESOURCE_TIME], (int64_t)holder->wall_minutes * 60,
                      "the limit of %s", holder->name);
        taken->wall_is_set = true;
    }
}

static void add_qos(struct precedence *taken, const slurmdb_qos_rec_t *qos)
{
    if (!qos)
        return;
    struct holder holder = {"",
                            {qos->max_tres_pj_ctld, qos->max_tres_pn_ctld, qos->max_tres_pu_ctld,
                             qos->max_tres_pa_ctld, qos->grp_tres_ctld, qos->max_tres_mins_pj_ctld},
                            qos->max_wall_pj};
    TEXT_APPEND(holder.name, "QOS %s", qos->name);
    add_holder(taken, &holder, true);
}

/* An association's limits include those that it inherits; a group limit binds at every level. */
static void add_association(struct precedence *taken, const slurmdb_assoc_rec_t *association,
                            bool is_own)
{
    struct holder holder = {"", {[PER_GROUP] = association->grp_tres_ctld}, INFINITE};
    if (is_own)
        holder =
            (struct holder){"",
                            {association->max_tres_ctld, association->max_tres_pn_ctld, NULL, NULL,
                             association->grp_tres_ctld, association->max_tres_mins_ctld},
                            association->max_wall_pj};
    TEXT_APPEND(holder.name, "%saccount %s", is_own ? "your association with " : "",
                association->acct);
    add_holder(taken, &holder, false);
}

static void *find_in(void *list, ListFindF matches, void *key)
{
    if (!list || !key)
        return NULL;
    void *iterator = slurm_list_iterator_create(list);
    void *found = slurm_list_find(iterator, matches, key);
    slurm_list_iterator_destroy(iterator);
    return found;
}

static int qos_is_named(void *qos, void *name)
{
    return strcasecmp(((slurmdb_qos_rec_t *)qos)->name, name) == 0;
}

static int association_has_id(void *association, void *id)
{
    return ((slurmdb_assoc_rec_t *)association)->id == *(int64_t *)id;
}

bool accounting_add_limits(const struct report *report, const char *job_qos,
                           const char *partition_qos, struct limits *limits, struct error *error)
{
    if (!(slurm_conf.accounting_storage_enforce & ENFORCES_LIMITS))
        return true;
    assoc_mgr_info_request_msg_t request = {.flags = ASSOC_MGR_INFO_FLAG_ASSOC |
                                                     ASSOC_MGR_INFO_FLAG_QOS};
    const struct passwd *owner = getpwuid((uid_t)report->job.uid);
    if (owner) {
        request.user_list = slurm_list_create(NULL);
        slurm_list_append(request.user_list, owner->pw_name);
    }
    assoc_mgr_info_msg_t *known = NULL;
    if (slurm_load_assoc_mgr_info(&request, &known) != SLURM_SUCCESS)
        return fail_with_slurm_error(error);

    struct precedence taken = {report, limits};
    const slurmdb_qos_rec_t *own = find_in(known->qos_list, qos_is_named, (char *)job_qos);
    if (own && (own->flags & QOS_FLAG_PART_TIME_LIMIT) && own->max_wall_pj < NO_VAL)
        limits->ceilings[RESOURCE_TIME].amount = 0;
    if (own && (own->flags & QOS_FLAG_OVER_PART_QOS))
        add_qos(&taken, own);
    add_qos(&taken, find_in(known->qos_list, qos_is_named, (char *)partition_qos));
    add_qos(&taken, own);

    int64_t id = report->request.association_id;
    const slurmdb_assoc_rec_t *association;
    for (int level = 0; level < ANCESTORS_MAX &&
                        (association = find_in(known->assoc_list, association_has_id, &id));
         level++) {
        add_association(&taken, association, level == 0);
        id = association->parent_id;
    }
    return true;
}
