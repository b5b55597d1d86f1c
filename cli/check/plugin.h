/* Does Slurm load the plugin on this host, and can the plugin do its work? */
#pragma once

void check_plugin(void);
