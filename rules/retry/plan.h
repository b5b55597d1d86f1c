/* Works out the next attempt. Pure, but for the readers of the cluster that it is given. */
#pragma once

#include "common/options/options.h"
#include "common/records/cluster.h"
#include "common/records/report.h"
#include "common/records/retry.h"
#include "rules/verdict/verdict.h"

struct plan_input {
    const struct report *attempt;
    const struct verdict *verdict;
    const struct options *options;
    int64_t retries_used;
    double random_fraction; /* from 0 to 1: spreads the delay */
    int64_t now_ms;
    cluster_reader read_cluster;
    reservation_reader read_reservation;
    const char *suspects; /* a host list, or NULL */
};

/* STEP_REFUSED, with words to follow "not retried: ", if there should be no next attempt. */
struct step_result plan_retry(const struct plan_input *input, struct action *plan);
