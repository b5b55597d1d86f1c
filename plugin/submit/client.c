#include "plugin/submit/client.h"

#include "common/nested_sbatch.h"
#include "common/text.h"
#include "plugin/request.h"
#include "plugin/site_line.h"
#include "plugin/submit/auto_size.h"
#include "plugin/submit/command_line.h"
#include "plugin/submit/helper.h"
#include "plugin/submit/slurm_options.h"
#include "plugin/submit/wait.h"
#include "plugin/task/rlimit.h"
#include "plugin/variables.h"

#include <errno.h>
#include <inttypes.h>
#include <pwd.h>
#include <string.h>
#include <strings.h>
#include <sys/random.h>

#define COMMAND_BYTES_MAX 2000

static bool makes_allocation;
static char *options_variable;
static bool is_switched_off;
static int64_t parent_job_id; /* in which this command runs, or 0 */

static bool is_sbatch(void)
{
    return spank_context() == S_CTX_ALLOCATOR &&
           strcmp(program_invocation_short_name, "salloc") != 0;
}

static bool wants_auto_size(const struct options *options)
{
    return options->auto_size.sizes[RESOURCE_MEM] || options->auto_size.sizes[RESOURCE_TIME];
}

static bool check_options(const struct options *options, struct error *error)
{
    if (!is_switched_off && options->stall.still_ms > 0 && !is_sbatch())
        return FAIL(
            error,
            "--stall-limit: output and file= are for a whole batch job. Give them to sbatch");
    if (!is_switched_off && wants_auto_size(options) && !is_sbatch())
        return FAIL(error, "--auto-size: it sizes only a batch job. Submit it with sbatch");
    if (!is_switched_off && options->given[OPTION_YIELDS] && !is_sbatch())
        return FAIL(error, "--yields: it is for a whole batch job. Give it to sbatch");
    if (!is_switched_off && options->given[OPTION_FAIL_FAST] && !is_sbatch())
        return FAIL(error, "--fail-fast: it is for an array. Give it to sbatch");
    if (options->given[OPTION_RETRY_SNAPSHOT] && options->given[OPTION_RETRY_FROM])
        return FAIL(error, "--retry-snapshot: a job with --retry-from goes on from its own "
                           "checkpoint. Drop one of the two");
    if (is_switched_off || !options_want_retries(options))
        return true;
    if (!is_sbatch())
        return FAIL(error, "--retry: Slurm can requeue only a batch job. Submit it with sbatch");
    return !command_line_forbids_requeue() ||
           FAIL(error,
                "--retry: it requeues the job, which --no-requeue forbids. Drop one of the two");
}

void client_init(spank_t spank, int argc, char **argv)
{
    static struct site site;
    site_line_read(argc, argv, NULL, false, &site);
    is_switched_off = site.mode == MODE_OFF && !site_line_names_partitions(argc, argv);
    request_register(spank, check_options);
    makes_allocation =
        spank_context() == S_CTX_ALLOCATOR ||
        !(getenv("SLURM_JOB_ID") || getenv("SLURM_JOBID") || command_line_has("--jobi"));
    if (!makes_allocation)
        return;
    const char *parent = getenv("SLURM_JOB_ID");
    parent_job_id = parent ? strtoll(parent, NULL, 10) : 0;
    const char *given = getenv(VAR_OPTIONS);
    if (given)
        options_variable = strdup(given);
    unsetenv(VAR_OPTIONS);
    unsetenv(NOTE_OPTIONS);
    unsetenv(NOTE_JOB);
    unsetenv(NOTE_DEFAULTS);
    unsetenv(NOTE_JOB_MEMORY);
    unsetenv(NOTE_ASKED_TIME);
    unsetenv(NOTE_WARNING);
    unsetenv(NOTE_SENDS_WARNING);
    unsetenv(NOTE_WORK_DIR);
    unsetenv(NOTE_USER);
    unsetenv(NOTE_COMMAND);
    unsetenv(NOTE_NO_OPEN_MODE);
    unsetenv(NOTE_PARENT_CAP);
    for (const char *const *name = job_variables; *name; name++)
        unsetenv(*name);
}

static void send_note(spank_t spank, const char *name, const char *value)
{
    /* sbatch --export-file empties its own environment, and then adds Slurm's list to it. */
    if (spank_context() == S_CTX_ALLOCATOR)
        spank_job_control_setenv(spank, name + strlen(NOTE_PREFIX), value, 1);
    else
        setenv(name, value, 1);
}

static void note_asked_time(spank_t spank)
{
    const char *limit = slurm_options_value("time");
    int64_t limit_s = 0;
    struct error unlimited;
    char text[24];
    if (!slurm_options_value("time-min"))
        return;
    if (limit && !resource_parse(RESOURCE_TIME, limit, &limit_s, &unlimited))
        limit_s = resources[RESOURCE_TIME].largest;
    snprintf(text, sizeof text, "%" PRId64, limit_s);
    send_note(spank, NOTE_ASKED_TIME, text);
}

/* The node's ceiling is the one that binds, and the job's stderr names that. */
static void warn_of_retry_ceiling(const struct options *options, int argc, char **argv)
{
    static struct site site;
    const char *partition = slurm_options_value("partition");
    if ((!partition || strchr(partition, ',')) && site_line_names_partitions(argc, argv))
        return;
    site_line_read(argc, argv, partition, false, &site);
    if (site.mode == MODE_ON && options->retries > site.max_retries)
        slurm_info("--retry=%" PRId64 " is lowered to %" PRId64 ", the site's ceiling",
                   options->retries, site.max_retries);
}

static void describe_submission(spank_t spank)
{
    uint32_t number;
    char text[16];
    if (getrandom(&number, sizeof number, 0) > 0) {
        snprintf(text, sizeof text, "%" PRIu32, number);
        send_note(spank, NOTE_SUBMISSION, text);
    }
    if (parent_job_id > 0)
        nested_sbatch_tell(parent_job_id);
    note_asked_time(spank);
    if (slurm_options_value("signal"))
        send_note(spank, NOTE_WARNING, slurm_options_value("signal"));
    if (slurm_options_value("chdir"))
        send_note(spank, NOTE_WORK_DIR, slurm_options_value("chdir"));
    if (!CONTROLLER_SETS_OPEN_MODE && !getenv(VAR_OPEN_MODE))
        send_note(spank, NOTE_NO_OPEN_MODE, "1");
    /* Not through send_note(): the controller would keep it in memory for every job. */
    AUTO_FREE char *command = command_line_json();
    if (command && strlen(command) <= COMMAND_BYTES_MAX)
        setenv(NOTE_COMMAND, command, 1);
}

/* What was typed, or stands in the script, wins over the variable. */
static void add_variable(struct options *options)
{
    static struct options given;
    struct error error;
    if (!options_variable)
        return;
    if (!options_from_line(&given, options_variable, &error)) {
        slurm_error(VAR_OPTIONS ": %s", error.text);
        /* Slurm would ignore a failure of this callback, and submit the job. */
        exit(1);
    }
    /* One variable serves all that a tool starts, so what cannot be retried is not refused. */
    if (!is_sbatch()) {
        options_unset(&given, OPTION_AUTO_SIZE);
        options_unset(&given, OPTION_YIELDS);
        options_unset(&given, OPTION_FAIL_FAST);
    }
    if (!check_options(&given, &error)) {
        if (is_sbatch())
            slurm_info(VAR_OPTIONS ": its --retry is left out, as the job has --no-requeue");
        options_unset_retries(&given);
        if (!is_sbatch() && given.stall.still_ms > 0)
            options_unset(&given, OPTION_STALL_LIMIT);
    }
    options_fill(options, &given);
}

/* A partition's default counts too, as the job may land in any. */
static bool site_may_retry(int argc, char **argv)
{
    for (int i = 0; i < argc; i++)
        if (strncasecmp(argv[i] + strspn(argv[i], "-"), "retry", strlen("retry")) == 0)
            return true;
    return false;
}

static void keep_waiting_through_retries(struct options *options, int argc, char **argv)
{
    struct error error;
    bool asks = options_want_retries(options);
    bool may_get_default = !options->given[OPTION_RETRY] && site_may_retry(argc, argv);
    if (is_switched_off || !wait_would_lose_job() || !(asks || may_get_default) ||
        wait_take_over(&error))
        return;
    if (asks) {
        slurm_error("--retry: %s", error.text);
        exit(1);
    }
    options_set(options, OPTION_RETRY, "off", &error);
}

/*
 * Slurm sends the warning up to 30 s early and tells nobody when, so an exit 0 near that time could
 * be a save or the end of the work. With @0 it sends it only for a preemption. R: needs the time.
 */
static void take_over_warning(spank_t spank, const struct options *options)
{
    const char *given = slurm_options_value("signal");
    char never[64] = "";
    if (is_switched_off || !given || (given[0] == 'R' && strchr(given, ':')))
        return;
    TEXT_APPEND(never, "%.*s@0", (int)strcspn(given, "@"), given);
    if (options->given[OPTION_RETRY_FROM] && options_want_retries(options) &&
        strcmp(given, never) != 0 && !command_line_is_heterogeneous() &&
        slurm_options_set("signal", never))
        send_note(spank, NOTE_SENDS_WARNING, "1");
}

/* A typo would otherwise show only when the retry is lost. With no answer, the job is accepted. */
static void check_places(const char *line)
{
    static const char *const words[] = {"partition=", "qos=", "constraint=", "gres="};
    static struct size_request request;
    struct size_answer answer;
    struct error unheard;
    bool names_place = false;
    for (size_t i = 0; i < ARRAY_LENGTH(words); i++)
        names_place |= strcasestr(line, words[i]) != NULL;
    fields_clear(size_request_fields, &request);
    TEXT_COPY(request.retries, line);
    if (!names_place || is_switched_off || slurm_options_value("clusters") ||
        !helper_ask(&request, &answer, &unheard) || !answer.message[0])
        return;
    slurm_error("%s", text_defang(answer.message));
    exit(1);
}

void client_send_options(spank_t spank, int argc, char **argv)
{
    if (is_sbatch())
        describe_submission(spank);

    /*
     * Slurm would leave the options in the environment of everything that salloc starts, and
     * lose them under --export=NONE. srun's own options travel in its launch message.
     */
    for (enum option_id id = 0; id < OPTION_COUNT; id++) {
        if (!request_typed()->given[id])
            continue;
        unsetenv(option_variable("", id).text);
        spank_job_control_unsetenv(spank, option_variable("", id).text);
    }

    char line[OPTIONS_LINE_SIZE];
    struct options options = {0};
    /* A step's own options come after its job's, so srun need send only the variable's. */
    if (spank_context() == S_CTX_ALLOCATOR)
        options = *request_typed();
    add_variable(&options);
    if (is_sbatch() && wants_auto_size(&options))
        auto_size_apply(&options, argc, argv);
    /* It has done its work here, and the node has no use for it. */
    options_unset(&options, OPTION_AUTO_SIZE);
    if (is_sbatch()) {
        keep_waiting_through_retries(&options, argc, argv);
        take_over_warning(spank, &options);
    }
    if (is_sbatch() && options.retries > 0)
        warn_of_retry_ceiling(&options, argc, argv);
    options_to_line(&options, line);
    if (is_sbatch() && options_want_retries(&options))
        check_places(line);
    if (line[0])
        send_note(spank, NOTE_OPTIONS, line);
    const struct passwd *owner = strchr(line, '%') ? getpwuid(getuid()) : NULL;
    if (owner)
        send_note(spank, NOTE_USER, owner->pw_name);
    if (spank_context() == S_CTX_LOCAL && makes_allocation)
        send_note(spank, NOTE_SOLE_STEP, "1");

    int64_t cap_bytes = rlimit_own_cap_bytes();
    if (cap_bytes != UNSET) {
        snprintf(line, sizeof line, "%" PRId64, cap_bytes);
        send_note(spank, NOTE_PARENT_CAP, line);
    }
}
