/* Whether the places that a job's retries name exist, so that a typo shows at submission. Pure. */
#pragma once

#include "common/options/retry.h"
#include "common/records/cluster.h"

/* What the cluster's lists do not show, as under PrivateData, is taken to be there. */
bool change_names_exist(const struct change *change, const struct cluster *cluster,
                        struct error *error);
