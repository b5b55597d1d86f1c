#include "slurm/setup.h"

#include "common/cleanup.h"
#include "common/text.h"
#include "slurm/call.h"
#include "slurm/releases.h"

#include <string.h>

#define CONSTRAIN_KEY "ConstrainRAMSpace"

const char *setup_path_of(char *name)
{
    return slurm_get_extra_conf_path ? slurm_get_extra_conf_path(name) : name;
}

/* libslurm does not export what it reads from cgroup.conf. */
static bool constrains_memory(void)
{
    AUTO_FCLOSE FILE *stream = fopen(setup_path_of((char[]){"cgroup.conf"}), "re");
    char line[1024];
    bool is_on = false;
    while (stream && fgets(line, sizeof line, stream)) {
        line[strcspn(line, "#")] = '\0';
        char *key = strcasestr(line, CONSTRAIN_KEY);
        if (key) {
            const char *value = key + strlen(CONSTRAIN_KEY);
            value += strspn(value, " \t=\"");
            is_on = *value && strchr("yYtTuU1", *value);
        }
    }
    return is_on;
}

static bool names(const char *list, const char *word)
{
    return list && strstr(list, word);
}

static int64_t timeout_s(uint16_t setting)
{
    return setting < NO_VAL16 ? setting : 0;
}

static bool read_setup(void *data, struct error *error)
{
    (void)error;
    struct slurm_setup *setup = data;
    *setup = (struct slurm_setup){
        .min_job_age_s = slurm_conf.min_job_age,
        .allocates_memory = slurm_conf.select_type_param & SELECT_MEMORY_FLAG,
        .has_task_cgroup = names(slurm_conf.task_plugin, "cgroup"),
        .constrains_memory = constrains_memory(),
        .tracks_by_cgroup = names(slurm_conf.proctrack_type, "cgroup"),
        .polls_memory = slurm_conf.job_acct_oom_kill,
        .requeues = slurm_conf.job_requeue,
        .has_filter = conf_has_filter(),
        .enforces_limits = slurm_conf.accounting_storage_enforce & ENFORCES_LIMITS,
        .uses_munge = names(slurm_conf.authtype, "munge"),
        .unkillable_timeout_s = timeout_s(slurm_conf.unkillable_timeout),
        .epilog_timeout_s = timeout_s(slurm_conf.EPILOG_TIMEOUT_FIELD),
    };
    TEXT_COPY(setup->cluster, slurm_conf.cluster_name);
    TEXT_COPY(setup->requeue_exit, slurm_conf.requeue_exit);
    TEXT_COPY(setup->requeue_exit_hold, slurm_conf.requeue_exit_hold);
    return true;
}

bool setup_read(struct slurm_setup *setup, struct error *error)
{
    return call_slurm(read_setup, setup, sizeof *setup, error);
}

/* In the child, as a configless host has the file only in the memory of the process that asked. */
static bool read_plugstack(void *data, struct error *error)
{
    struct plugstack_line *line = data;
    const char *path =
        slurm_conf.plugstack ? slurm_conf.plugstack : setup_path_of((char[]){"plugstack.conf"});
    bool is_read = plugstack_find(path, slurm_get_extra_conf_path, line, error);
    if (!is_read && text_starts_with(slurm_conf.slurm_conf, "/proc/"))
        return FAIL(error, "the controller serves no plugstack.conf");
    if (text_starts_with(line->place, "/proc/")) {
        char number[16];
        TEXT_COPY(number, strchr(line->place, ':'));
        snprintf(line->place, sizeof line->place, "the controller's plugstack.conf%s", number);
    }
    return is_read;
}

bool setup_read_plugstack(struct plugstack_line *line, struct error *error)
{
    return call_slurm(read_plugstack, line, sizeof *line, error);
}

void setup_read_site(const char *partition, struct site *site)
{
    static struct plugstack_line line;
    struct error left_as_default;
    site_read(setup_read_plugstack(&line, &left_as_default) ? line.arguments : "", partition, site,
              NULL, NULL);
}

bool setup_is_switched_off(const char *partition)
{
    static struct site site;
    setup_read_site(partition, &site);
    return site.mode == MODE_OFF;
}
