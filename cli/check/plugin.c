#include "cli/check/plugin.h"

#include "cli/check/findings.h"
#include "cli/check/site.h"
#include "common/isolate.h"
#include "common/kernel_parts.h"
#include "common/plugstack.h"
#include "common/run_folder.h"
#include "common/site.h"
#include "common/stamp.h"
#include "common/text.h"
#include "slurm/controller.h"
#include "slurm/setup.h"

#include <errno.h>
#include <fcntl.h>
#include <glib.h>
#include <slurm/slurm_version.h>
#include <string.h>

static bool read_built_release(const char *path, struct label *release)
{
    AUTO_CLOSE int fd = open(path, O_RDONLY | O_CLOEXEC);
    size_t size = (size_t)max64(0, fd < 0 ? 0 : lseek(fd, 0, SEEK_END));
    AUTO_FREE char *bytes = calloc(1, size + sizeof(struct stamp));
    const char *place = bytes && pread(fd, bytes, size, 0) > 0
                            ? memmem(bytes, size, STAMP_TEXT, sizeof STAMP_TEXT)
                            : NULL;
    struct stamp stamp;
    if (!place)
        return false;
    memcpy(&stamp, place, sizeof stamp);
    snprintf(release->text, sizeof release->text, "%u.%02u",
             SLURM_VERSION_MAJOR(stamp.slurm_version), SLURM_VERSION_MINOR(stamp.slurm_version));
    return true;
}

/*
 * One of Slurm's commands, with one option. The caller frees what it has printed on both streams.
 */
static char *run_command(const char *name, const char *option, struct error *error)
{
    g_autofree char *output = NULL;
    g_autofree char *complaints = NULL;
    g_autoptr(GError) failure = NULL;
    if (g_spawn_sync(NULL, (char *[]){(char *)name, (char *)option, NULL}, NULL,
                     G_SPAWN_SEARCH_PATH, NULL, NULL, &output, &complaints, NULL, &failure))
        return g_strconcat(output, complaints, NULL);
    error_set(error, "%s", failure->message);
    return NULL;
}

/* Our libslurm is of the release that we were built for, so only Slurm's own programs can say. */
static bool read_installed_release(void *data, struct error *error)
{
    struct label *release = data;
    g_autofree char *version = run_command("sinfo", "--version", error);
    return version && sscanf(version, "%*s %5s", release->text) == 1 &&
           g_ascii_isdigit(release->text[0]);
}

static void check_release(const char *plugin)
{
    struct label built;
    struct label installed = {""};
    struct error left_to_sbatch;
    if (read_built_release(plugin, &built) &&
        isolate((struct isolation){"sinfo", CHECK_DEADLINE_MS, NULL}, read_installed_release,
                &installed, sizeof installed, &left_to_sbatch) &&
        strcmp(built.text, installed.text) != 0)
        found(FAULT,
              "%s was built for Slurm %s, and this host has %s. Jobs run without it until you "
              "install a build for %s",
              plugin, built.text, installed.text, installed.text);
}

static void check_plugstack(struct plugstack_line *line)
{
    struct error error;
    if (!setup_read_plugstack(line, &error)) {
        found(FAULT, "%s. Create it, with the line: optional " PLUGIN_PATH, error.text);
        return;
    }
    if (line->count == 0)
        found(FAULT, "%s does not load the plugin. Add the line: optional " PLUGIN_PATH,
              line->place);
    else if (line->count > 1)
        found(FAULT, "%s: the plugin is named %d times. Keep one line", line->place, line->count);
    else if (strchr(line->plugin, '\r'))
        found(FAULT, "%s: Slurm cannot read Windows line ends. Save it with Unix ones",
              line->place);
    else if (line->plugin[0] == '/' && access(line->plugin, R_OK) < 0)
        found(FAULT, "%s: %s: %m. The plugin was installed as " PLUGIN_PATH, line->place,
              line->plugin);
    else
        found(FINE, "%s loads the plugin", line->place);
    if (line->stray[0])
        found(FAULT,
              "%s has no effect on a line of its own. Put it on the plugin's line, after the path",
              line->stray);
    check_release(line->plugin[0] == '/' ? line->plugin : PLUGIN_PATH);
    if (line->is_required)
        found(NOTE, "%s: after a Slurm upgrade, 'required' would stop every job. Write 'optional'",
              line->place);
}

/* Only Slurm itself can tell whether it loads the plugin. */
static bool sbatch_knows_options(void *data, struct error *error)
{
    (void)data;
    g_autofree char *help = run_command("sbatch", "--help", error);
    if (!help || strstr(help, option_specs[OPTION_MEM_GUARD].name))
        return help;
    error_set(error, "its help does not list --%s", option_specs[OPTION_MEM_GUARD].name);
    for (char *rest = help, *line; (line = strsep(&rest, "\n"));)
        if (strstr(line, ": error:"))
            error_set(error, "%s", line);
    return false;
}

static void check_slurm(const struct config *config)
{
    static struct slurm_setup setup;
    static struct plugstack_line line;
    struct error error;
    if (!setup_read(&setup, &error)) {
        found(FAULT, "%s. Is it set up on this host? SLURM_CONF names the file", error.text);
        check_release(PLUGIN_PATH);
        return;
    }
    check_plugstack(&line);
    if (isolate((struct isolation){"sbatch", CHECK_DEADLINE_MS, NULL}, sbatch_knows_options, &error,
                0, &error))
        found(FINE, "sbatch has our options");
    else
        found(FAULT,
              "sbatch does not load the plugin: %s. Mend plugstack.conf, or build the plugin "
              "for this release of Slurm",
              error.text);
    check_site(config, &setup, &line);
}

/* The file system that holds it is closed to users. */
static void check_witness(void)
{
    g_autofree char *failures = NULL;
    g_file_get_contents(WITNESS_FAILURES_PATH, &failures, NULL, NULL);
    for (enum kernel_part part = 0; part < PART_COUNT; part++) {
        const char *failure = failures ? strstr(failures, kernel_parts[part].without_it) : NULL;
        if (kernel_part_is_loaded(part)) {
            found(FINE, "%s", kernel_parts[part].with_it);
            continue;
        }
        if (failure)
            found(NOTE, "%.*s", (int)strcspn(failure, "\n"), failure);
        else if (errno != EACCES)
            found(NOTE, "%s. On a compute node, slurmd loads them as it starts",
                  kernel_parts[part].without_it);
        if (part == PART_PROCESSES)
            return;
    }
}

void check_plugin(const struct config *config)
{
    if (access(AGENT_PATH, X_OK) == 0)
        found(FINE, AGENT_PATH " is in place");
    else
        found(FAULT, AGENT_PATH ": %m. No job is recorded without it: install retryd again");
    check_slurm(config);
    check_witness();
}
