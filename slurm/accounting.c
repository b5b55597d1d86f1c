#include "slurm/accounting.h"

#include "common/records/cluster.h"
#include "common/text.h"
#include "slurm/call.h"

#include <ctype.h>
#include <pwd.h>
#include <slurm/slurmdb.h>
#include <string.h>

/* Each array of Slurm's begins with CPUs and then memory, as enum tres does. */
static void copy_limits(const uint64_t *const amounts[LIMIT_COUNT], uint32_t wall_minutes,
                        struct limit_holder *holder)
{
    bool is_enforced = slurm_conf.accounting_storage_enforce & ENFORCES_LIMITS;
    for (enum tres_limit limit = 0; limit < LIMIT_COUNT; limit++)
        for (enum tres tres = 0; tres < TRES_COUNT; tres++)
            holder->tres[limit][tres] =
                is_enforced && amounts[limit] && amounts[limit][tres] <= (uint64_t)FIELD_NUMBER_MAX
                    ? (int64_t)amounts[limit][tres]
                    : UNSET;
    holder->wall_s = is_enforced && wall_minutes < NO_VAL ? (int64_t)wall_minutes * 60 : UNSET;
}

/* How many kinds of TRES the controller counts, and so how long its arrays are. */
static uint32_t tres_count;

static void lower_minutes_left(const uint64_t *budgets, const long double *spent_s,
                               const uint64_t *promised_s, struct limit_holder *holder)
{
    for (uint32_t i = 0; budgets && promised_s && i < tres_count; i++) {
        int64_t *left = &holder->minutes_left[i == TRES_MEM_MB ? TRES_MEM_MB : TRES_CPUS];
        if (budgets[i] > (uint64_t)FIELD_NUMBER_MAX ||
            !(slurm_conf.accounting_storage_enforce & ENFORCES_LIMITS))
            continue;
        long double used = ((spent_s ? spent_s[i] : 0) + (long double)promised_s[i]) / 60;
        int64_t minutes = used < (long double)budgets[i] ? (int64_t)budgets[i] - (int64_t)used : 0;
        *left = *left == UNSET ? minutes : min64(*left, minutes);
    }
}

/* GrpTRESMins and GrpTRESRunMins, which a QOS and an association hold under the same names. */
#define COPY_BUDGETS(record, holder)                                                      \
    do {                                                                                  \
        (holder)->minutes_left[TRES_CPUS] = (holder)->minutes_left[TRES_MEM_MB] = UNSET;  \
        if (!(record)->usage)                                                             \
            break;                                                                        \
        lower_minutes_left((record)->grp_tres_mins_ctld, (record)->usage->usage_tres_raw, \
                           (record)->usage->grp_used_tres_run_secs, holder);              \
        lower_minutes_left((record)->grp_tres_run_mins_ctld, NULL,                        \
                           (record)->usage->grp_used_tres_run_secs, holder);              \
    } while (0)

/* The lists' types differ between releases. */
static void visit_list(void *list, void (*visit)(const void *item, void *context), void *context)
{
    void *iterator = list ? slurm_list_iterator_create(list) : NULL;
    for (const void *item; iterator && (item = slurm_list_next(iterator));)
        visit(item, context);
}

static void write_qos(const void *item, void *stream)
{
    const slurmdb_qos_rec_t *qos = item;
    struct limit_holder holder = {
        .is_qos = true,
        .id = qos->id,
        .overrides_partition_qos = qos->flags & QOS_FLAG_OVER_PART_QOS,
        .overrides_partition_time = qos->flags & QOS_FLAG_PART_TIME_LIMIT,
    };
    TEXT_COPY(holder.name, qos->name);
    copy_limits((const uint64_t *[LIMIT_COUNT]){qos->max_tres_pj_ctld, qos->max_tres_pn_ctld,
                                                qos->max_tres_pu_ctld, qos->max_tres_pa_ctld,
                                                qos->grp_tres_ctld, qos->max_tres_mins_pj_ctld},
                qos->max_wall_pj, &holder);
    COPY_BUDGETS(qos, &holder);
    fwrite(&holder, sizeof holder, 1, stream);
}

static void add_allowed_qos(const void *id, void *context)
{
    struct limit_holder *holder = context;
    TEXT_APPEND(holder->allowed_qos, "%s%s,", holder->allowed_qos[0] ? "" : ",", (const char *)id);
}

static void write_association(const void *item, void *stream)
{
    const slurmdb_assoc_rec_t *association = item;
    struct limit_holder holder = {.id = association->id, .parent_id = association->parent_id};
    TEXT_COPY(holder.name, association->acct);
    copy_limits(
        (const uint64_t *[LIMIT_COUNT]){[LIMIT_PER_JOB] = association->max_tres_ctld,
                                        [LIMIT_PER_NODE] = association->max_tres_pn_ctld,
                                        [LIMIT_PER_GROUP] = association->grp_tres_ctld,
                                        [LIMIT_MINUTES_PER_JOB] = association->max_tres_mins_ctld},
        association->max_wall_pj, &holder);
    COPY_BUDGETS(association, &holder);
    visit_list(association->qos_list, add_allowed_qos, &holder);
    /* A list that is cut short, or that only adds to its parent's, proves nothing. */
    if (!(slurm_conf.accounting_storage_enforce & ENFORCES_QOS) ||
        strpbrk(holder.allowed_qos, "+-") ||
        strlen(holder.allowed_qos) + 1 == sizeof holder.allowed_qos)
        holder.allowed_qos[0] = '\0';
    fwrite(&holder, sizeof holder, 1, stream);
}

bool accounting_list(const void *uid, FILE *stream, struct error *error)
{
    if (!(slurm_conf.accounting_storage_enforce & (ENFORCES_LIMITS | ENFORCES_QOS)))
        return true;
    assoc_mgr_info_request_msg_t request = {.flags = ASSOC_MGR_INFO_FLAG_ASSOC |
                                                     ASSOC_MGR_INFO_FLAG_QOS};
    const struct passwd *owner = getpwuid((uid_t)(*(const int64_t *)uid));
    if (owner) {
        request.user_list = slurm_list_create(NULL);
        slurm_list_append(request.user_list, owner->pw_name);
    }
    assoc_mgr_info_msg_t *known = NULL;
    if (slurm_load_assoc_mgr_info(&request, &known) != SLURM_SUCCESS)
        return fail_with_slurm_error(error);
    tres_count = known->tres_cnt;
    visit_list(known->qos_list, write_qos, stream);
    visit_list(known->assoc_list, write_association, stream);
    return true;
}
