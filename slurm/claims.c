#include "slurm/claims.h"

#include "common/records/cluster.h"
#include "common/text.h"
#include "slurm/call.h"
#include "slurm/hostlist.h"

#include <glib.h>
#include <inttypes.h>
#include <string.h>

#define MAX_AGE_MS (3 * SECOND_MS)

static void copy_nodes(struct claim *claim, const char *nodes)
{
    TEXT_COPY(claim->nodes, nodes && strlen(nodes) >= sizeof claim->nodes ? "ALL" : nodes);
}

static bool could_start(const slurm_job_info_t *job)
{
    return (job->job_state & JOB_STATE_BASE) == JOB_PENDING && job->priority > 0 &&
           job->state_reason != WAIT_DEPENDENCY && job->state_reason != WAIT_DEP_INVALID;
}

static struct claim claim_of_job(const slurm_job_info_t *job)
{
    struct claim claim;
    /* With its padding, as claims are compared byte by byte. */
    memset(&claim, 0, sizeof claim);
    claim.start_ms = job->state_reason == WAIT_TIME ? job->eligible_time * SECOND_MS : 0;
    claim.is_planned = job->sched_nodes && *job->sched_nodes;
    claim.wants_licenses = job->licenses && *job->licenses;
    if (claim.is_planned)
        copy_nodes(&claim, job->sched_nodes);
    else if (job->req_nodes &&
             (uint32_t)hostlist_count(job->req_nodes) >= MAX(job->num_nodes, job->max_nodes))
        copy_nodes(&claim, job->req_nodes);
    if (job->partition && strlen(job->partition) + 2 < sizeof claim.partitions)
        TEXT_APPEND(claim.partitions, ",%s,", job->partition);
    return claim;
}

/* A long queue is mostly of jobs that claim the same, and one of each kind is enough. */
static void write_jobs(const job_info_msg_t *found, FILE *stream)
{
    g_autoptr(GHashTable) seen = g_hash_table_new(NULL, NULL);
    for (uint32_t i = 0; i < found->record_count; i++) {
        const slurm_job_info_t *job = &found->job_array[i];
        struct claim claim = claim_of_job(job);
        /* NOLINTNEXTLINE(performance-no-int-to-ptr): GLib's way to keep a number */
        void *kind = GSIZE_TO_POINTER(hash_bytes(HASH_START, &claim, sizeof claim));
        if (!could_start(job) || !g_hash_table_add(seen, kind))
            continue;
        if (slurm_conf.private_data & PRIVATE_DATA_JOBS)
            TEXT_COPY(claim.label, "another job");
        else
            TEXT_APPEND(claim.label, "job %" PRIu32, job->job_id);
        fwrite(&claim, sizeof claim, 1, stream);
    }
}

static void write_reservations(const reserve_info_msg_t *found, FILE *stream)
{
    for (uint32_t i = 0; i < found->record_count; i++) {
        const reserve_info_t *reservation = &found->reservation_array[i];
        struct claim claim = {.start_ms = reservation->start_time * SECOND_MS,
                              .end_ms = reservation->end_time * SECOND_MS};
        TEXT_COPY(claim.reservation, reservation->name);
        copy_nodes(&claim, reservation->node_list);
        if (slurm_conf.private_data & PRIVATE_DATA_RESERVATIONS)
            TEXT_COPY(claim.label, "a reservation");
        else
            TEXT_APPEND(claim.label, "reservation %s", reservation->name);
        fwrite(&claim, sizeof claim, 1, stream);
    }
}

static bool list_claims(const void *unused, FILE *stream, struct error *error)
{
    (void)unused;
    job_info_msg_t *jobs = NULL;
    reserve_info_msg_t *reservations = NULL;
    if (slurm_load_jobs(0, &jobs, SHOW_HERE) != SLURM_SUCCESS ||
        slurm_load_reservations(0, &reservations) != SLURM_SUCCESS)
        return fail_with_slurm_error(error);
    write_jobs(jobs, stream);
    write_reservations(reservations, stream);
    return true;
}

bool claims_read(struct rows *claims, struct error *error)
{
    return rows_read(
        &(struct rows_source){list_claims, NULL, sizeof(struct claim), "claims", MAX_AGE_MS},
        claims, error);
}
