#include "plugin/precedence.h"
#include "rules/retry/accounting_limits.h"
#include "rules/retry/gres.h"
#include "tests/unit/unit.h"

static struct error error;

enum step_kind {
    SCRIPT,
    BARE_SRUN,
    STEP_OF_JOB
};

static const struct {
    enum step_kind kind;
    const char *site, *inherited, *typed;
    const char *step, *job;
} layers[] = {
    {SCRIPT, "mem-guard=70%", "", "", "mem-guard=70%", "mem-guard=70%"},
    {SCRIPT, "mem-guard=70%", "mem-guard=80%", "", "mem-guard=80%", "mem-guard=80%"},
    {SCRIPT, "mem-guard=70%", "mem-guard=80%", "mem-guard=off", "mem-guard=off", "mem-guard=off"},
    {SCRIPT, "retry=2", "", "mem-guard=1G", "mem-guard=1G retry=2", "mem-guard=1G retry=2"},
    {SCRIPT, "start-rate=1/s", "", "", "start-rate=1/s", "start-rate=1/s"},
    {SCRIPT, "start-rate=1/s", "", "start-jitter=5s", "start-jitter=5s", "start-jitter=5s"},
    {STEP_OF_JOB, "mem-guard=70%", "mem-guard=80%", "", "mem-guard=80%", "mem-guard=80%"},
    {STEP_OF_JOB, "mem-guard=70%", "mem-guard=80%", "mem-guard=1G", "mem-guard=1G",
     "mem-guard=80%"},
    {STEP_OF_JOB, "mem-guard=70%", "", "mem-guard=off", "mem-guard=off", "mem-guard=70%"},
    {BARE_SRUN, "mem-guard=70%", "", "mem-guard=1G", "mem-guard=1G", "mem-guard=1G"},
    {BARE_SRUN, "start-jitter=5s", "", "", "", ""},
    {BARE_SRUN, "stall-limit=1h", "", "", "", ""},
    {BARE_SRUN, "start-rate=1/s", "", "", "", ""},
};

TABLE_TEST(a_step_wins_over_its_job_and_a_job_over_the_site, ARRAY_LENGTH(layers))
{
    static struct request request;
    static struct options typed;
    struct launch launch = {.is_batch = layers[_i].kind == SCRIPT,
                            .is_sole_step = layers[_i].kind == BARE_SRUN};
    site_init(&request.site);
    ck_assert(site_set(&request.site, layers[_i].site, NULL, &error));
    ck_assert(options_from_line(&request.job, layers[_i].inherited, &error));
    ck_assert(options_from_line(&typed, layers[_i].typed, &error));
    precedence_apply(&typed, &launch, &request);

    char line[OPTIONS_LINE_SIZE];
    options_to_line(&request.step, line);
    ck_assert_str_eq(line, layers[_i].step);
    options_to_line(&request.job, line);
    ck_assert_str_eq(line, layers[_i].job);
    ck_assert(!request.asks_for_retries);
}

static struct limit_holder holder(const char *name, int64_t id, int64_t parent_id,
                                  enum tres_limit limit, int64_t mem_mb)
{
    struct limit_holder made = {
        .is_qos = id == 0, .id = id, .parent_id = parent_id, .wall_s = UNSET};
    memset(made.tres, 0xff, sizeof made.tres);
    made.tres[limit][TRES_MEM_MB] = mem_mb;
    TEXT_COPY(made.name, name);
    return made;
}

/* The order is that of "Hierarchy" in Slurm's resource_limits.html. */
static const struct {
    enum tres_limit limit;
    bool overrides_partition;
    int64_t partition_qos_mb, job_qos_mb, association_mb, parent_mb;
    int64_t ceiling_mb;
    const char *source;
} hierarchy[] = {
    {LIMIT_PER_JOB, false, 400, 300, 200, 100, 400, "QOS part"},
    {LIMIT_PER_JOB, true, 300, 400, 200, 100, 400, "QOS own"},
    {LIMIT_PER_JOB, true, 400, UNSET, 200, 100, 400, "QOS part"},
    {LIMIT_PER_JOB, false, UNSET, 300, 200, 100, 300, "QOS own"},
    {LIMIT_PER_JOB, false, UNSET, UNSET, 200, 100, 200, "your association with account lab"},
    {LIMIT_PER_JOB, false, UNSET, UNSET, UNSET, UNSET, 0, ""},
    {LIMIT_PER_GROUP, false, UNSET, UNSET, 200, 100, 100, "account faculty"},
    {LIMIT_PER_GROUP, false, UNSET, 300, 200, 100, 300, "QOS own"},
};

TABLE_TEST(the_first_limit_in_slurms_order_binds_though_a_later_one_is_lower,
           ARRAY_LENGTH(hierarchy))
{
    enum tres_limit limit = hierarchy[_i].limit;
    struct limit_holder holders[] = {
        holder("own", 0, 0, limit, hierarchy[_i].job_qos_mb),
        holder("part", 0, 0, limit, hierarchy[_i].partition_qos_mb),
        holder("lab", 7, 3, limit, hierarchy[_i].association_mb),
        holder("faculty", 3, 0, limit, hierarchy[_i].parent_mb),
    };
    holders[0].overrides_partition_qos = hierarchy[_i].overrides_partition;
    struct cluster cluster = {.holders = holders, .holder_count = ARRAY_LENGTH(holders)};
    struct limits limits = {0};
    add_accounting_limits(&cluster, &(struct job_request){.association_id = 7}, "own", "part",
                          &limits);
    ck_assert_int_eq(limits.ceilings[RESOURCE_MEM].amount, hierarchy[_i].ceiling_mb);
    assert_contains(limits.ceilings[RESOURCE_MEM].source, hierarchy[_i].source);
}

TABLE_TEST(only_a_qos_with_that_flag_lifts_the_partitions_time_limit, 2)
{
    struct limit_holder qos = holder("long", 0, 0, LIMIT_PER_JOB, UNSET);
    qos.wall_s = 7200;
    qos.overrides_partition_time = _i;
    struct limits limits = {0};
    ceiling_lower(&limits.ceilings[RESOURCE_TIME], 3600, "the partition");
    add_accounting_limits(&(struct cluster){.holders = &qos, .holder_count = 1},
                          &(struct job_request){0}, "long", "", &limits);
    ck_assert_int_eq(limits.ceilings[RESOURCE_TIME].amount, _i ? 7200 : 3600);
}

TEST(a_node_needs_its_share_of_the_jobs_gres)
{
    const char *node = "gpu:a100:4(S:0-1),fpga:1";
    ck_assert(gres_satisfy(node, "gres/gpu:a100:4", 1));
    ck_assert(gres_satisfy(node, "gres:gpu:2,gres:fpga", 1));
    ck_assert(gres_satisfy(node, "gres/gpu:8", 2));
    ck_assert(!gres_satisfy(node, "gres/gpu:5", 1));
    ck_assert(!gres_satisfy(node, "gres/gpu:h100:1", 1));
    ck_assert(!gres_satisfy("", "gres/gpu", 1));
}
