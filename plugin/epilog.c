#include "plugin/epilog.h"

#include "common/ledger.h"
#include "plugin/agent.h"
#include "plugin/launch.h"

void epilog_run(spank_t spank)
{
    struct errand errand;
    launch_errand(spank, ERRAND_EPILOG, &errand);
    if (ledger_is_raised(errand.job_id, LEDGER_SCRIPT_ENDED))
        errand.patience_ms = ERRAND_RETRY_PATIENCE_MS;
    if (!ledger_is_raised(errand.job_id, LEDGER_SETTLED))
        agent_run(&errand);
    ledger_remove(errand.job_id);
}
