#include "plugin/request.h"

#include "plugin/notice.h"
#include "plugin/precedence.h"
#include "plugin/variables.h"

#include <string.h>

static struct options typed;
static request_check check_typed;

static int on_option(int id, const char *value, int remote)
{
    struct error error;
    if (options_set(&typed, (enum option_id)id, value, &error) &&
        (!check_typed || check_typed(&typed, &error)))
        return 0;
    if (remote) {
        notice("ignoring %s", error.text);
        return 0;
    }
    slurm_error("%s", error.text);
    return -1;
}

void request_register(spank_t spank, request_check check)
{
    check_typed = check;
    for (int id = 0; id < OPTION_COUNT; id++) {
        const struct option_spec *spec = &option_specs[id];
        struct spank_option option = {
            .name = (char *)spec->name,
            .arginfo = (char *)spec->argument,
            .usage = (char *)spec->help,
            .has_arg = spec->value_optional ? 2 : 1,
            .val = id,
            .cb = on_option,
        };
        spank_option_register(spank, &option);
    }
}

const struct options *request_typed(void)
{
    return &typed;
}

/* A job submitted through the API passes through no client of ours, so the node checks too. */
static bool notes_are_of_this_job(spank_t spank, const struct launch *launch)
{
    int64_t job_id = job_env_number(spank, NOTE_JOB);
    if (job_id == UNSET)
        return true;
    /* A heterogeneous job's script launches steps under the ids of its other components. */
    return !launch->is_batch && (job_id == launch->job_id || launch->is_heterogeneous);
}

static void read_job_options(spank_t spank, struct options *job)
{
    char line[OPTIONS_LINE_SIZE];
    struct error error;
    spank_err_t status = spank_getenv(spank, NOTE_OPTIONS, line, sizeof line);
    if (status == ESPANK_NOSPACE)
        notice("ignoring " NOTE_OPTIONS ": it is longer than any options could be");
    else if (status == ESPANK_SUCCESS && !options_from_line(job, line, &error))
        notice("ignoring %s", error.text);
}

void request_pass_on(spank_t spank, const struct launch *launch, const struct request *request)
{
    struct options job = request->job;
    char line[OPTIONS_LINE_SIZE];
    options_unset(&job, OPTION_START_JITTER);
    options_unset(&job, OPTION_START_RATE);
    for (enum option_id id = OPTION_RETRY; id <= OPTION_RETRY_KEY; id++)
        options_unset(&job, id);
    options_to_line(&job, line);
    spank_unsetenv(spank, NOTE_OPTIONS);
    spank_unsetenv(spank, NOTE_JOB);
    spank_unsetenv(spank, NOTE_DEFAULTS);
    spank_unsetenv(spank, NOTE_ASKED_TIME);
    spank_unsetenv(spank, NOTE_WARNING);
    spank_unsetenv(spank, NOTE_SENDS_WARNING);
    spank_unsetenv(spank, NOTE_WORK_DIR);
    spank_unsetenv(spank, NOTE_SUBMISSION);
    spank_unsetenv(spank, NOTE_COMMAND);
    spank_unsetenv(spank, NOTE_NO_OPEN_MODE);
    if (line[0]) {
        spank_setenv(spank, NOTE_OPTIONS, line, 1);
        job_env_set_number(spank, NOTE_JOB, launch->job_id);
        if (request->job_defaults)
            job_env_set_number(spank, NOTE_DEFAULTS, request->job_defaults);
    }
    for (enum option_id id = 0; id < OPTION_COUNT; id++)
        spank_unsetenv(spank, option_variable(NOTE_PREFIX, id).text);
}

/* A node that is idle may be waiting for one that works. */
static void settle_stall_limit(const struct site *site, const char *why_not, bool tells_user,
                               struct options *options)
{
    int64_t *limit_ms =
        options->stall.still_ms > 0 ? &options->stall.still_ms : &options->stall.idle_ms;
    if (options->stall.idle_ms > 0 && why_not) {
        options_set(options, OPTION_STALL_LIMIT, "off", &(struct error){""});
        if (tells_user)
            notice("--stall-limit is ignored: %s", why_not);
    } else if (site->max_stall_limit_ms > 0 && *limit_ms > site->max_stall_limit_ms) {
        *limit_ms = site->max_stall_limit_ms;
        if (tells_user)
            notice("--stall-limit is lowered to %s, the site's ceiling",
                   format_duration(*limit_ms).text);
    }
}

void request_resolve(spank_t spank, const struct launch *launch, struct request *request)
{
    bool is_whole_job = launch->is_batch || launch->is_sole_step;
    bool inherits = notes_are_of_this_job(spank, launch);
    if (inherits)
        read_job_options(spank, &request->job);
    if (is_whole_job || !inherits) {
        for (const char *const *name = job_variables; *name; name++)
            spank_unsetenv(spank, *name);
        spank_unsetenv(spank, NOTE_JOB_MEMORY);
    } else {
        request->job_defaults = max64(0, job_env_number(spank, NOTE_DEFAULTS));
    }

    precedence_apply(&typed, launch, request);
}

void request_settle_stall_limits(const struct launch *launch, bool has_hub, struct request *request)
{
    static const char one_node[] =
        "it can watch several nodes only for a whole batch job, and not a heterogeneous one";
    const char *why_not = NULL;
    if (launch->is_heterogeneous || (launch->job_node_count > 1 && launch->is_sole_step))
        why_not = one_node;
    else if (launch->job_node_count > 1 && launch->is_batch && !has_hub)
        why_not =
            "it can watch several nodes only on a cluster with a hub, or with ,output or ,file=";
    settle_stall_limit(&request->site, why_not, false, &request->job);
    if (!launch->is_batch && typed.given[OPTION_STALL_LIMIT])
        why_not = launch->node_count > 1 ? one_node : NULL;
    settle_stall_limit(&request->site, why_not, request->asks_for_stall_limit, &request->step);
}
