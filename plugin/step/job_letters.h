/* The key and the paths of the job that is starting, with %j, %A, %a, %x and %u filled in. */
#pragma once

#include "common/step_plan.h"
#include "plugin/precedence.h"

void job_letters_record_key(spank_t spank, const struct launch *launch, const char *pattern,
                            struct retry_policy *policy);

/* Of --retry-from and --stall-limit. An option whose path cannot be is dropped, with a notice. */
void job_letters_plan_files(spank_t spank, const struct launch *launch,
                            const struct request *request, struct job_files *files,
                            struct step_plan *plan);
