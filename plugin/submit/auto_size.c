#include "plugin/submit/auto_size.h"

#include "common/text.h"
#include "plugin/site_line.h"
#include "plugin/submit/command_line.h"
#include "plugin/submit/helper.h"
#include "plugin/submit/slurm_options.h"

#include <pwd.h>
#include <slurm/spank.h>
#include <string.h>

/* With one of these, the amount is a choice that the job's use says nothing about. */
static const struct {
    enum resource resource;
    const char *option;
} reasons_to_keep[] = {
    {RESOURCE_MEM, "mem-per-gpu"}, {RESOURCE_TIME, "signal"},      {RESOURCE_TIME, "time-min"},
    {RESOURCE_TIME, "deadline"},   {RESOURCE_TIME, "reservation"},
};

/* UNSET if it is not given, and 0 for all of a node's memory, or for no time limit. */
static int64_t own_amount(enum resource resource, const char *option)
{
    const char *value = slurm_options_value(option);
    struct error is_unlimited;
    int64_t amount;
    if (!value)
        return UNSET;
    return resource_parse(resource, value, &amount, &is_unlimited) ? amount : 0;
}

static void choose_resources(const struct options *options, struct size_request *request)
{
    for (enum resource resource = 0; resource < RESOURCE_COUNT; resource++) {
        request->own[resource] = own_amount(resource, resources[resource].option + strlen("--"));
        request->sizes[resource] = options->auto_size.sizes[resource] &&
                                   request->own[resource] != 0 && !command_line_sets(resource);
    }
    request->own_mem_per_cpu_mb = own_amount(RESOURCE_MEM, "mem-per-cpu");
    for (size_t i = 0; i < ARRAY_LENGTH(reasons_to_keep); i++)
        if (slurm_options_value(reasons_to_keep[i].option))
            request->sizes[reasons_to_keep[i].resource] = 0;
    if (options->guard.amount.size_mb > 0)
        request->sizes[RESOURCE_MEM] = 0;
    if (options->given[OPTION_RETRY_FROM])
        request->sizes[RESOURCE_TIME] = 0;
}

/* A letter whose value is not known yet stays, and then stands for any. */
static void write_key(const char *pattern, struct size_request *request)
{
    const struct passwd *owner = strchr(pattern, '%') ? getpwuid(getuid()) : NULL;
    const char *tasks = slurm_options_value("array");
    struct path_values values = {UNSET, UNSET, 0, request->name[0] ? request->name : "sbatch",
                                 owner ? owner->pw_name : NULL};
    struct error is_several;
    if (tasks && !parse_count(tasks, INT32_MAX, &values.array_task_id, &is_several))
        values.array_task_id = UNSET;
    TEXT_COPY(request->key, job_key_expand(pattern, &values).text);
}

static void describe_job(const struct options *options, struct size_request *request)
{
    TEXT_COPY(request->name, slurm_options_job_name());
    TEXT_COPY(request->account, slurm_options_value("account"));
    TEXT_COPY(request->place.partition, slurm_options_value("partition"));
    TEXT_COPY(request->place.qos, slurm_options_value("qos"));
    TEXT_COPY(request->place.constraint, slurm_options_value("constraint"));
    TEXT_COPY(request->place.excluded, slurm_options_value("exclude"));
    write_key(options->text[OPTION_RETRY_KEY], request);
}

static bool set_amounts(const struct size_answer *answer, struct error *error)
{
    for (enum resource resource = 0; resource < RESOURCE_COUNT; resource++) {
        if (answer->amounts[resource] <= 0)
            continue;
        struct sbatch_option option =
            resource_option(resource, answer->amounts[resource], answer->mem_per_cpu_mb, 0);
        char *value = option.text + strlen("--");
        const char *name = strsep(&value, "=");
        if (!slurm_options_set(name, value))
            return FAIL(error, "this sbatch does not let a plugin set --%s", name);
    }
    return true;
}

void auto_size_apply(const struct options *options, int argc, char **argv)
{
    static struct size_request request;
    static struct site site;
    struct size_answer answer;
    struct error error;
    fields_clear(size_request_fields, &request);
    choose_resources(options, &request);
    describe_job(options, &request);
    site_line_read(argc, argv, request.place.partition[0] ? request.place.partition : NULL, false,
                   &site);
    memcpy(request.site_max, site.max_retry_amounts, sizeof request.site_max);
    if (site.mode != MODE_ON || (!request.sizes[RESOURCE_MEM] && !request.sizes[RESOURCE_TIME]))
        return;
    bool has_one_size =
        !command_line_is_heterogeneous() || FAIL(&error, "the job is heterogeneous");
    if (!has_one_size || !helper_ask(&request, &answer, &error) || !set_amounts(&answer, &error))
        snprintf(answer.message, sizeof answer.message, "keeps the script's sizes: %.400s",
                 error.text);
    if (!options->auto_size.is_quiet)
        slurm_info("--auto-size %s", text_defang(answer.message));
}
