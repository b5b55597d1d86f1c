/* What programs print as they fail, and finding the line of a job's output that says most. Pure. */
#pragma once

#include "common/records/output.h"

/* For each line, the first that matches counts. Ends with an entry that has no pattern. */
extern const struct signature known_signatures[];

/*
 * Looks through the last lines of some output, the latest first, for the one to keep. The site's
 * signatures come before ours. Alters the text. False if no line says anything.
 */
bool signatures_scan(char *text, const struct signature *site_signatures, bool has_several_nodes,
                     struct job_output *output);
