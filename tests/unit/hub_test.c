#include "common/config.h"
#include "common/hub_client.h"
#include "common/site.h"
#include "daemon/hub/start_slots.h"
#include "daemon/server/connection_limits.h"
#include "rules/summary.h"
#include "tests/unit/unit.h"

#include <signal.h>
#include <sys/time.h>

static struct error error;

static const struct {
    const char *text;
    int64_t interval_us; /* UNSET if it is refused */
    const char *pool;
} rates[] = {
    {"10/s", 100000, ""},
    {" 10 / S , DB ", 100000, "db"},
    {"10", 100000, ""},
    {"0.5/sec", 2000000, ""},
    {"30/min", 2000000, ""},
    {"5/10s", 2000000, ""},
    {"1/h", 3600000000, ""},
    {"OFF", 0, ""},
    {"0/s", UNSET},
    {"-1/s", UNSET},
    {"10001/s", UNSET},
    {"1/d", UNSET},
    {"1,5/s", UNSET},
    {"10/s,a,b", UNSET},
    {"fast", UNSET},
    {"10/", UNSET},
    {"", UNSET},
    {"1/0s", UNSET},
};

TABLE_TEST(rates_are_read_as_people_type_them, ARRAY_LENGTH(rates))
{
    struct rate_option rate;
    bool parsed = rate_option_parse(rates[_i].text, &rate, &error);
    ck_assert_int_eq(parsed ? rate.interval_us : UNSET, rates[_i].interval_us);
    ck_assert(!parsed || strcmp(rate.pool, rates[_i].pool) == 0);
}

TEST(a_partitions_setting_holds_only_there_and_is_always_checked)
{
    struct site site;
    site_init(&site);
    ck_assert(site_set(&site, "start-rate@gpu=1/s", "main", &error) &&
              !site.defaults.rate.interval_us);
    ck_assert(site_set(&site, "start-rate@gpu=1/s", "gpu", &error) && site.rate_is_partitions);
    ck_assert(!site_set(&site, "start-rate@gpu=soon", NULL, &error));
}

static const struct {
    const char *text, *host, *port;
} hubs[] = {
    {"hub = ctl", "ctl", "6829"},
    {"HUB=ctl.example.org:7000\r\n", "ctl.example.org", "7000"},
    {"hub = [::1]:7000", "::1", "7000"},
    {"hub = fd00::1", "fd00::1", "6829"},
    {"hub = ctl:0", "", ""},
    {"hub = tcp://ctl", "", ""},
    {"hub = a, b", "", ""},
    {"hub =\u00a0ctl", "ctl", "6829"},
};

TABLE_TEST(the_hub_is_one_host_and_perhaps_a_port, ARRAY_LENGTH(hubs))
{
    static struct config config;
    config_load(temporary_file(hubs[_i].text), &config, NULL);
    ck_assert_str_eq(config.hub.host, hubs[_i].host);
    ck_assert_str_eq(config.hub.port, hubs[_i].port);
}

TEST(no_two_starts_of_a_pool_are_closer_than_its_interval)
{
    static int64_t starts_ms[2000];
    size_t count = 0;
    int64_t now_ms = 0;
    for (int64_t job = 1; count < ARRAY_LENGTH(starts_ms); job++) {
        now_ms += random_between(0, 9) ? random_between(0, 60) : random_between(0, 900);
        int64_t wait_ms =
            start_slots_book(&(struct slot_request){7, job, "", 100000, 2000}, now_ms * 1000);
        ck_assert_int_le(wait_ms, 2000);
        ck_assert_int_eq(
            start_slots_book(&(struct slot_request){8 + job, job, "", 100000, 0}, now_ms * 1000),
            0);
        if (wait_ms > 0 && random_between(0, 4) == 0)
            start_slots_release(7, job, now_ms * 1000);
        else if (wait_ms != UNSET)
            starts_ms[count++] = now_ms + wait_ms;
    }
    for (size_t i = 0; i < count; i++)
        for (size_t j = 0; j < i; j++)
            if (llabs(starts_ms[i] - starts_ms[j]) < 100)
                ck_abort_msg("starts %zu and %zu are too close", j, i);
    ck_assert_int_eq(
        start_slots_book(&(struct slot_request){7, 0, "", 100000, 0}, (now_ms + 2100) * 1000), 0);
}

TEST(a_user_is_greedy_only_for_a_while_and_root_never)
{
    fairness_charge(1, 1000, 0);
    ck_assert(!fairness_is_greedy(1, 0));
    for (uid_t user = 0; user < 2; user++)
        fairness_charge(user, 60000000, 0);
    ck_assert(fairness_is_greedy(1, 0) && !fairness_is_greedy(2, 0) && !fairness_is_greedy(0, 0));
    ck_assert(!fairness_is_greedy(1, 11000000));
}

static void interrupt(int signal)
{
    (void)signal;
}

TEST(a_lookup_of_the_hub_that_is_woken_early_goes_on_waiting)
{
    struct config config = {.hub = {.host = "127.0.0.1", .port = "1"}};
    sigaction(SIGALRM, &(struct sigaction){.sa_handler = interrupt}, NULL);
    setitimer(ITIMER_REAL, &(struct itimerval){{0, 200}, {0, 200}}, NULL);
    bool is_found = true;
    for (int run = 0; run < 200 && is_found; run++)
        is_found = hub_find(&config, &error) != HUB_IS_UNKNOWN;
    setitimer(ITIMER_REAL, &(struct itimerval){0}, NULL);
    ck_assert_msg(is_found, "%s", error.text);
}
