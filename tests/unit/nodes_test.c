#include "rules/nodes/drain.h"
#include "rules/nodes/ranking.h"
#include "rules/verdict/xid.h"
#include "slurm/hostlist.h"
#include "tests/unit/unit.h"

#define NODES 20
#define START_MS (1000 * DAY_MS)

static struct cluster_evidence cluster;
static int64_t now_ms = START_MS;
static int64_t last_job_id;

static struct node_evidence *node(int64_t number)
{
    char name[16] = "";
    TEXT_APPEND(name, "n%d", (int)number);
    return evidence_of_node(&cluster, name);
}

/* second is UNSET for a job on one node. */
static void run_job(int64_t id, int64_t uid, enum symptom symptom, int64_t first, int64_t second)
{
    struct sighting sighting = {symptom, uid, id, {""}, 1, 1, now_ms, now_ms + SECOND_MS};
    TEXT_APPEND(sighting.job.text, "of-%d", (int)uid);
    now_ms += 2 * SECOND_MS;
    evidence_add(&cluster, &sighting,
                 (struct node_evidence *[]){node(first), node(max64(0, second))},
                 second == UNSET ? 1 : 2);
}

static void run_on(int64_t number, int64_t uid, enum symptom symptom)
{
    run_job(++last_job_id, uid, symptom, number, UNSET);
}

static void have_good_days(void)
{
    for (int i = 0; i < 20000; i++)
        run_on(random_between(0, NODES - 1), random_between(1, 40), SYMPTOM_NONE);
}

static struct node_score score(int64_t number)
{
    return node_score(&cluster, node(number), now_ms);
}

static int count_suspects(void)
{
    int count = 0;
    for (int i = 0; i < NODES; i++)
        count += score(i).is_suspect;
    return count;
}

static void fail_for_five_users(int64_t number)
{
    for (int64_t i = 0; i < 5; i++)
        run_on(number, 5 * number + i, SYMPTOM_FAILURE);
}

TEST(good_days_do_not_hide_a_bad_minute)
{
    have_good_days();
    fail_for_five_users(7);
    ck_assert(score(7).may_drain);
    ck_assert_int_eq(count_suspects(), 1);
}

TEST(evidence_ages_and_successes_outweigh_it_and_a_return_clears_it)
{
    have_good_days();
    for (int number = 1; number <= 3; number++, now_ms += HOUR_MS)
        fail_for_five_users(number);
    ck_assert_int_eq(count_suspects(), 3);
    evidence_start_afresh(node(1), now_ms);
    for (int i = 0; i < 100; i++)
        run_on(2, 1, SYMPTOM_NONE);
    ck_assert(score(3).is_suspect && count_suspects() == 1);
    now_ms += EVIDENCE_MAX_AGE_MS;
    ck_assert_int_eq(count_suspects(), 0);
}

TEST(no_run_of_one_users_jobs_lets_a_node_be_drained)
{
    static const enum symptom within_reach[] = {SYMPTOM_FAILURE, SYMPTOM_STALL, SYMPTOM_GPU_SAID,
                                                SYMPTOM_NODE, SYMPTOM_PROLOG};
    have_good_days();
    bool was_suspect = false;
    for (int i = 0; i < PROPERTY_RUNS; i++) {
        now_ms += random_between(0, 10 * MINUTE_MS);
        run_on(3, 1, RANDOM_OF(within_reach));
        if (random_between(0, 1))
            run_job(last_job_id, 1, SYMPTOM_NONE, 4, UNSET);
        struct node_score now = score(3);
        was_suspect |= now.is_suspect;
        ck_assert(!now.may_drain);
    }
    ck_assert(was_suspect);
}

TEST(no_output_of_one_user_makes_a_node_suspect)
{
    static const enum symptom chosen[] = {SYMPTOM_FAILURE, SYMPTOM_STALL, SYMPTOM_GPU_SAID};
    have_good_days();
    for (int i = 0; i < PROPERTY_RUNS / 10; i++) {
        now_ms += random_between(0, 10 * MINUTE_MS);
        run_on(3, 1, RANDOM_OF(chosen));
        if (random_between(0, 1))
            run_job(last_job_id, 1, SYMPTOM_NONE, 4, UNSET);
        ck_assert(!score(3).is_suspect);
    }
    ck_assert(score(3).score > SUSPECT_SCORE);
}

TEST(a_fault_of_all_nodes_and_a_users_bug_accuse_none)
{
    have_good_days();
    for (int i = 0; i < 500; i++)
        run_on(i % 3, 41, SYMPTOM_FAILURE);
    ck_assert_int_eq(count_suspects(), 0);
    for (int i = 0; i < 1000; i++)
        run_on(random_between(0, NODES - 1), random_between(1, 40), SYMPTOM_FAILURE);
    ck_assert_int_eq(count_suspects(), 0);
}

static const enum symptom nodes_own[] = {SYMPTOM_PROLOG, SYMPTOM_NODE, SYMPTOM_GPU_SAID,
                                         SYMPTOM_GPU_SEEN, SYMPTOM_GPU_BROKEN};

TABLE_TEST(what_all_of_a_few_nodes_show_again_and_again_accuses_none, ARRAY_LENGTH(nodes_own))
{
    for (int i = 0; i < 30; i++)
        run_on(i % 3, i, nodes_own[_i]);
    ck_assert_int_eq(count_suspects(), 0);
}

TEST(two_bad_nodes_beside_a_sound_one_are_found_at_any_time_of_day)
{
    for (int64_t second = 0; second < 600; second += 3) {
        evidence_free(&cluster);
        now_ms = START_MS + second * SECOND_MS;
        run_on(0, 1, SYMPTOM_NONE);
        for (int i = 0; i < 4; i++)
            run_on(1 + i % 2, i, SYMPTOM_GPU_SEEN);
        ck_assert_msg(score(1).may_drain && score(2).may_drain, "from second %d", (int)second);
    }
}

TEST(jobs_on_several_nodes_blame_the_one_that_they_have_in_common)
{
    have_good_days();
    for (int64_t uid = 1; uid <= 6; uid++)
        run_job(++last_job_id, uid, SYMPTOM_FAILURE, uid, 9);
    ck_assert(score(9).is_suspect);
    for (int number = 1; number <= 6; number++)
        ck_assert_double_eq(score(number).score, 0);
}

TEST(a_viewer_is_told_of_no_job_but_their_own)
{
    have_good_days();
    fail_for_five_users(7);
    json_auto_t *rows = nodes_rank(&cluster, 36, 10, now_ms);
    json_auto_t *own = json_pack("[s]", "of-36");
    ck_assert(json_equal(json_object_get(json_array_get(rows, 0), "jobs"), own));
}

TEST(drains_never_pass_their_limit_or_empty_a_partition)
{
    static const struct partition partitions[] = {{"a", .nodes = "n[0-3]"},
                                                  {"b", .nodes = "n[3-5]"}};
    for (int run = 0; run < 300; run++) {
        struct node nodes[6] = {0};
        const struct cluster site = {nodes, 6, partitions, 2,
                                     .position_in_hostlist = position_in_hostlist};
        int64_t most = random_between(0, 6);
        int64_t held = 0;
        for (int i = 0; i < 6; i++)
            TEXT_APPEND(nodes[i].name, "n%d", i);
        for (int i = 0; i < 30; i++) {
            struct error why_not;
            struct node *suspect = &nodes[random_between(0, 5)];
            if (!may_drain(&site, suspect, most, &why_not))
                continue;
            suspect->is_drained = true;
            TEXT_COPY(suspect->reason, DRAIN_REASON);
            held++;
        }
        ck_assert(held <= most && held >= min64(most, 4));
        ck_assert(nodes[0].is_drained + nodes[1].is_drained + nodes[2].is_drained +
                      nodes[3].is_drained <
                  4);
        ck_assert(nodes[3].is_drained + nodes[4].is_drained + nodes[5].is_drained < 3);
    }
}

TEST(an_xid_is_read_from_the_drivers_line_and_from_no_programs_name)
{
    struct xid_event event;
    ck_assert(xid_parse("4,812,5203311,-;NVRM: Xid (PCI:0000:3b:00): 79, pid='<unknown>'", &event));
    ck_assert(event.code == 79 && strcmp(event.bus, "0000:3b:00") == 0);
    ck_assert(xid_parse("4,1,2,-;NVRM: Xid (0000:03:00): 48, An uncorrectable error", &event));
    ck_assert(xid_parse("4,1,2,-;NVRM: Xid (PCI:0000:01:00): 145, RLW_RX Fatal XC0 i0", &event));
    ck_assert(
        !xid_parse("4,1,2,-;NVRM: Xid (PCI:0000:01:00): 145, RLW_RX Nonfatal XC0 i0", &event));
    ck_assert(!xid_parse("6,1,2,-;x;NVRM: Xid (PCI:0000:3b:00): 79, [12]: segfault at 0", &event));
    for (int i = 0; i < PROPERTY_RUNS; i++) {
        char record[64] = "1;NVRM: Xid (";
        random_text(record + strlen(record), 40, "PCI:0123b): ");
        ck_assert(!xid_parse(record, &event) || event.code > 0);
    }
}
