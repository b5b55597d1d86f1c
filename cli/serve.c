/* retryd serve. */
#include "cli/verbs.h"
#include "common/daemon.h"

static enum exit_status run(int argc, char **argv)
{
    return daemon_serve(parse_config_option(&serve_verb, argc, argv)) ? EXIT_ANSWERED : EXIT_FAULT;
}

const struct verb serve_verb = {
    "serve",
    "run the daemon",
    "Usage: retryd serve [--config FILE]\n"
    "Runs the daemon in the foreground, until SIGTERM or SIGINT.\n\n"
    "  --config FILE  read FILE, not " CONFIG_PATH "\n",
    run,
};
