/* retryd check: tests this host's installation, and says how to mend each fault. */
#include "cli/check/daemons.h"
#include "cli/check/findings.h"
#include "cli/check/plugin.h"
#include "cli/verbs.h"

static void found_mistake(const char *message)
{
    found(FAULT, "%s", message);
}

static enum exit_status run(int argc, char **argv)
{
    static struct config config;
    const char *path = parse_config_option(&check_verb, argc, argv);
    config_load(path, &config, found_mistake);
    if (findings_count_faults() == 0)
        found(FINE,
              access(path, F_OK) == 0 ? "%s has no mistakes" : "%s is absent: the defaults hold",
              path);
    static struct signature installed[SIGNATURES_MAX + 1];
    config_add_signatures(SIGNATURES_PATH, installed, found_mistake);
    bool daemon_answers = check_daemons(&config);
    check_plugin(&config);
    if (!daemon_answers)
        return EXIT_UNREACHABLE;
    return findings_count_faults() ? EXIT_FAULT : EXIT_ANSWERED;
}

const struct verb check_verb = {
    "check",
    "test the installation, and say how to mend it",
    "Usage: retryd check [--config FILE]\n"
    "Tests this host's settings, daemon and plugin, and the hub, and says how to mend each fault.\n"
    "It also names the settings of Slurm that limit us, and what to do about each.\n"
    "Exits 0 if there is none, 3 if a daemon is unreachable, and otherwise 1.\n\n"
    "  --config FILE  read FILE, not " CONFIG_PATH "\n",
    run,
};
