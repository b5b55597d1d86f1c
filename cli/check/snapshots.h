/* Whether this node can take and restore the snapshots of --retry-snapshot. */
#pragma once

void check_snapshots(void);
