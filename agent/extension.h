/* Gives a job that is about to reach its time limit more time in place: the site's max-extend. */
#pragma once

#include "agent/job.h"

/* Could this job get any here? It asks the controller nothing. */
bool extension_is_offered(struct job *job);

/* With job->facts just read. True if its limit has risen; if not, the outcome may say why. */
bool extension_try(struct job *job);
