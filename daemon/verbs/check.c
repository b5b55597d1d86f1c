/* retryd check: tests this host's installation, and says how to mend each fault. */
#include "common/site.h"
#include "common/text.h"
#include "common/wire.h"
#include "common/witness_map.h"
#include "daemon/config.h"
#include "daemon/isolate.h"
#include "daemon/slurm/controller.h"
#include "daemon/verbs/plugstack.h"
#include "daemon/verbs/verbs.h"

#include <errno.h>
#include <stdarg.h>
#include <string.h>

#define DEADLINE_MS (5 * SECOND_MS)

enum finding {
    FINE,
    NOTE,
    FAULT
};

static int faults;

static void PRINTF_LIKE(2) found(enum finding finding, const char *format, ...)
{
    static const char *const labels[] = {"ok", "note", "FAULT"};
    char line[2 * PATH_MAX];
    va_list arguments;
    va_start(arguments, format);
    vsnprintf(line, sizeof line, format, arguments);
    va_end(arguments);
    printf("%-6s %s\n", labels[finding], text_defang(line));
    faults += finding == FAULT;
}

static void found_mistake(const char *message)
{
    found(FAULT, "%s", message);
}

static bool check_daemon(const struct config *config)
{
    struct error error;
    json_auto_t *request = json_pack("{s:s}", "op", "status");
    json_auto_t *answer = wire_call(config->socket, request, DEADLINE_MS, &error);
    const char *release = "";
    json_int_t spooled = 0;
    if (!answer) {
        found(FAULT, "%s. Start it: systemctl enable --now retryd", error.text);
        return false;
    }
    json_unpack(answer, "{s:s, s:I}", "release", &release, "spooled", &spooled);
    if (strcmp(release, PACKAGE_VERSION) == 0)
        found(FINE, "the daemon answers on %s", config->socket);
    else
        found(NOTE, "the daemon is release %s, not %s. Restart it: systemctl restart retryd",
              release, PACKAGE_VERSION);
    if (spooled > 0)
        found(NOTE, "%lld reports wait in %s. If they stay, the daemon's log says why", spooled,
              config->spool);
    return true;
}

static void check_site_settings(struct plugstack_line *line)
{
    struct site site;
    struct error error;
    site_init(&site);
    char *rest = line->arguments;
    for (const char *word; (word = strsep(&rest, " \t\n"));)
        if (!site_set(&site, word, &error))
            found(FAULT, "%s: '%s' is ignored: %s", line->place, word, error.text);
}

static void check_plugstack(const char *path)
{
    static struct plugstack_line line;
    struct error error;
    if (!plugstack_find(path, &line, &error)) {
        found(FAULT, "%s. Create it, with the line: optional " PLUGIN_PATH, error.text);
        return;
    }
    if (line.count == 0)
        found(FAULT, "%s does not load the plugin. Add the line: optional " PLUGIN_PATH, path);
    else if (line.count > 1)
        found(FAULT, "%s: the plugin is named %d times. Keep one line", line.place, line.count);
    else if (strchr(line.plugin, '\r'))
        found(FAULT, "%s: Slurm cannot read Windows line ends. Save it with Unix ones", line.place);
    else if (line.plugin[0] == '/' && access(line.plugin, R_OK) < 0)
        found(FAULT, "%s: %s: %m. The plugin was installed as " PLUGIN_PATH, line.place,
              line.plugin);
    else
        found(FINE, "%s loads the plugin", line.place);
    if (line.is_required)
        found(NOTE, "%s: after a Slurm upgrade, 'required' would stop every job. Write 'optional'",
              line.place);
    check_site_settings(&line);
}

/* Only Slurm itself can tell whether it loads the plugin. */
static bool sbatch_knows_options(void *data, struct error *error)
{
    (void)data;
    /* NOLINTNEXTLINE(cert-env33-c): a fixed command, with no one's text in it */
    FILE *help = popen("sbatch --help 2>&1", "re");
    AUTO_FREE char *line = NULL;
    size_t capacity = 0;
    if (!help)
        return FAIL(error, "%m");
    bool is_listed = false;
    error_set(error, "its help does not list --%s", option_specs[OPTION_MEM_GUARD].name);
    while (getline(&line, &capacity, help) >= 0) {
        is_listed |= strstr(line, option_specs[OPTION_MEM_GUARD].name) != NULL;
        if (strstr(line, ": error:") || strstr(line, "not found"))
            error_set(error, "%s", text_trim(line));
    }
    pclose(help);
    return is_listed;
}

static void check_slurm(void)
{
    static struct slurm_setup setup;
    struct error error;
    if (!controller_read_setup(&setup, &error)) {
        found(FAULT, "%s. Is it set up on this host? SLURM_CONF names the file", error.text);
        return;
    }
    check_plugstack(setup.plugstack_path);
    if (isolate((struct isolation){"sbatch", DEADLINE_MS, NULL}, sbatch_knows_options, &error, 0,
                &error))
        found(FINE, "sbatch has our options");
    else
        found(FAULT,
              "sbatch does not load the plugin: %s. Mend plugstack.conf, or build the plugin "
              "for this release of Slurm",
              error.text);
    if (!strstr(setup.task_plugins, "cgroup"))
        found(NOTE,
              "TaskPlugin has no task/cgroup, so the kernel's kills for memory may go unseen");
}

/* The file system that holds it is closed to users. */
static void check_witness(void)
{
    if (access(WITNESS_MAP_PATH, F_OK) == 0)
        found(FINE, "the kernel's witness of refused allocations is loaded");
    else if (errno != EACCES)
        found(NOTE, "the kernel's witness is not loaded, so refused allocations are known only "
                    "from output. "
                    "On a compute node, slurmd's log says why");
}

static enum exit_status run(int argc, char **argv)
{
    static struct config config;
    const char *path = parse_config_option(&check_verb, argc, argv);
    config_load(path, &config, found_mistake);
    if (faults == 0)
        found(FINE,
              access(path, F_OK) == 0 ? "%s has no mistakes" : "%s is absent: the defaults hold",
              path);
    bool daemon_answers = check_daemon(&config);
    if (access(AGENT_PATH, X_OK) == 0)
        found(FINE, AGENT_PATH " is in place");
    else
        found(FAULT, AGENT_PATH ": %m. No job is recorded without it: install retryd again");
    check_slurm();
    check_witness();
    if (!daemon_answers)
        return EXIT_UNREACHABLE;
    return faults ? EXIT_FAULT : EXIT_ANSWERED;
}

const struct verb check_verb = {
    "check",
    "test the installation, and say how to mend it",
    "Usage: retryd check [--config FILE]\n"
    "Tests this host's settings, daemon and plugin, and says how to mend each fault.\n"
    "Exits 0 if there is none, 3 if the daemon is unreachable, and otherwise 1.\n\n"
    "  --config FILE  read FILE, not " CONFIG_PATH "\n",
    run,
};
