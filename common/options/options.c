#include "common/options/options.h"

#include "common/options/job_path.h"
#include "common/options/retry_on.h"
#include "common/text.h"

#include <ctype.h>
#include <string.h>
#include <strings.h>

#define SPACES " \t\r\n"

static bool parse_guard(enum option_id id, const char *text, struct options *options,
                        struct error *error)
{
    (void)id;
    return guard_option_parse(text, &options->guard, error);
}

static bool parse_jitter(enum option_id id, const char *text, struct options *options,
                         struct error *error)
{
    (void)id;
    return jitter_option_parse(text, &options->jitter, error);
}

static bool parse_rate(enum option_id id, const char *text, struct options *options,
                       struct error *error)
{
    (void)id;
    return rate_option_parse(text, &options->rate, error);
}

static bool parse_stall_limit(enum option_id id, const char *text, struct options *options,
                              struct error *error)
{
    (void)id;
    return stall_option_parse(text, &options->stall, error);
}

static bool parse_retries(enum option_id id, const char *text, struct options *options,
                          struct error *error)
{
    (void)id;
    char copy[OPTION_VALUE_MAX + 1];
    TEXT_COPY(copy, text);
    const char *word = text_trim(copy);
    options->retries = *word ? 0 : RETRIES_DEFAULT;
    return !*word || strcasecmp(word, "off") == 0 ||
           parse_count(word, RETRIES_MAX, &options->retries, error);
}

static bool parse_change(enum option_id id, const char *text, struct options *options,
                         struct error *error)
{
    struct change *change = &options->changes[id - OPTION_RETRY_OOM];
    return change_parse(text, change, error) &&
           (!change->siblings || id == OPTION_RETRY_OOM || id == OPTION_RETRY_TIMEOUT ||
            FAIL(error, "'siblings' is for --retry-oom and --retry-timeout"));
}

static bool parse_rules(enum option_id id, const char *text, struct options *options,
                        struct error *error)
{
    (void)id;
    (void)options;
    return retry_on_check(text, error);
}

static bool parse_path(enum option_id id, const char *text, struct options *options,
                       struct error *error)
{
    (void)options;
    return (!*text && option_specs[id].value_optional) || job_path_check(text, error);
}

static bool parse_yields(enum option_id id, const char *text, struct options *options,
                         struct error *error)
{
    char copy[OPTION_VALUE_MAX + 1];
    size_t count = 0;
    TEXT_COPY(copy, text);
    if (strcmp(copy, text) != 0)
        return parse_path(id, text, options, error);
    for (char *rest = copy; rest; count++)
        if (!job_path_check(text_trim(strsep(&rest, RETRY_ON_SEPARATOR)), error))
            return false;
    return count <= YIELDS_MAX ||
           FAIL(error, "it takes at most %d paths; name their folder", YIELDS_MAX);
}

static bool parse_fail_fast(enum option_id id, const char *text, struct options *options,
                            struct error *error)
{
    (void)id;
    return parse_count(text, FAIL_FAST_MAX, &options->fail_fast, error) &&
           (options->fail_fast > 0 || FAIL(error, "it must be above 0"));
}

static bool parse_key(enum option_id id, const char *text, struct options *options,
                      struct error *error)
{
    (void)id;
    (void)options;
    char clean[OPTION_VALUE_MAX + 1];
    TEXT_COPY(clean, text);
    return (*text && !strchr(text, ' ') && strcmp(text_defang(clean), text) == 0) ||
           FAIL(error, "a key is UTF-8 text with no spaces or control characters");
}

static bool parse_auto_size(enum option_id id, const char *text, struct options *options,
                            struct error *error)
{
    (void)id;
    return auto_size_option_parse(text, &options->auto_size, error);
}

#define CHANGE_OPTION(reason, when, example)                                    \
    {                                                                           \
        .name = "retry-" reason, .argument = "CHANGES",                         \
        .help = "What to change " when ", as in " example ". Implies --retry.", \
        .examples = "--retry-" reason "=" example, .parse = parse_change        \
    }

const struct option_spec option_specs[OPTION_COUNT] = {
    [OPTION_MEM_GUARD] =
        {
            .name = "mem-guard",
            .argument = "SIZE|PCT%",
            .help =
                "Cap memory (90% with no value), and stop the job if the kernel kills part of it. "
                "Add ,auto (the default) ,watch ,ulimit ,vmem or ,cgroup and ,per-task "
                ",keep-going; or say off.",
            .examples = "--mem-guard, --mem-guard=80% or --mem-guard=3G,cgroup",
            .value_optional = true,
            .parse = parse_guard,
        },
    [OPTION_START_JITTER] =
        {
            .name = "start-jitter",
            .argument = "[MIN-]MAX",
            .help = "Wait before starting, so that jobs submitted together are spread over the "
                    "window. Add ,random for independent draws; or say off.",
            .examples = "--start-jitter=10s or --start-jitter=1s-2m,random",
            .parse = parse_jitter,
        },
    [OPTION_START_RATE] =
        {
            .name = "start-rate",
            .argument = "N/s[,POOL]",
            .help = "Start at most N of your jobs a second, over the whole cluster. A lone job "
                    "does not wait.",
            .examples = "--start-rate=10/s or --start-rate=30/m,database",
            .parse = parse_rate,
        },
    [OPTION_STALL_LIMIT] =
        {
            .name = "stall-limit",
            .argument = "TIME[,SIGN]",
            .help =
                "Stop the job once it has used almost no CPU and done almost no I/O for this "
                "long. With ,output or ,file=PATH, go only by whether that changes. Or say off.",
            .examples = "--stall-limit=10m, --stall-limit=20m,output or --stall-limit=1h,file=out/",
            .parse = parse_stall_limit,
            .has_path = true,
        },
    [OPTION_RETRY] =
        {
            .name = "retry",
            .argument = "N",
            .help = "After a curable failure, requeue the job with the right resource raised, up "
                    "to N times (3 with no value). sbatch only.",
            .examples = "--retry or --retry=5",
            .value_optional = true,
            .parse = parse_retries,
        },
    [OPTION_RETRY_OOM] = CHANGE_OPTION("oom", "after running out of memory", "mem=x2,max-mem=500G"),
    [OPTION_RETRY_TIMEOUT] = CHANGE_OPTION("timeout", "after running out of time", "time=2h/8h/1d"),
    [OPTION_RETRY_STALL] = CHANGE_OPTION("stall", "after --stall-limit", "other-node"),
    [OPTION_RETRY_NETWORK] =
        CHANGE_OPTION("network", "after a lost connection", "constraint=IB,delay=1m"),
    [OPTION_RETRY_NODE_FAIL] = CHANGE_OPTION("node-fail", "after a node's failure", "other-node"),
    [OPTION_RETRY_ERROR] = CHANGE_OPTION("error", "after the program's own failure", "same"),
    [OPTION_RETRY_ON] =
        {
            .name = "retry-on",
            .argument = "WHEN:CHANGES",
            .help =
                "What to change after exit=N, exit=N-M, signal=NAME or a hint of retryd why. It "
                "may be given several times. Implies --retry.",
            .examples = "--retry-on=exit=85:resume, --retry-on=signal=BUS:other-node or "
                        "--retry-on=disk-full:same,delay=10m",
            .parse = parse_rules,
            .repeats = true,
        },
    [OPTION_RETRY_FROM] =
        {
            .name = "retry-from",
            .argument = "PATH",
            .help = "The job saves checkpoints in this file or folder: resume it after each time "
                    "limit, for as long as they advance. Implies --retry.",
            .examples = "--retry-from=checkpoints/ or --retry-from=run-%a/last.pt",
            .parse = parse_path,
            .has_path = true,
        },
    [OPTION_RETRY_SNAPSHOT] =
        {
            .name = "retry-snapshot",
            .argument = "DIR",
            .help = "At its time or memory limit, save the job's processes, and let its retry go "
                    "on from there. One node, no srun. Implies --retry.",
            .examples = "--retry-snapshot or --retry-snapshot=/scratch/%u",
            .parse = parse_path,
            .value_optional = true,
            .has_path = true,
        },
    [OPTION_YIELDS] =
        {
            .name = "yields",
            .argument = "PATH",
            .help = "The job is to make this file or folder: if it exits 0 without, it fails. It "
                    "may be given several times. sbatch only.",
            .examples = "--yields=result.csv or --yields=out/%a.csv",
            .parse = parse_yields,
            .has_path = true,
            .repeats = true,
        },
    [OPTION_FAIL_FAST] =
        {
            .name = "fail-fast",
            .argument = "N",
            .help = "Cancel an array's waiting tasks once N have failed for good. sbatch only.",
            .examples = "--fail-fast=5",
            .parse = parse_fail_fast,
        },
    [OPTION_RETRY_KEY] =
        {
            .name = "retry-key",
            .argument = "KEY",
            .help = "Join separate submissions into one history, for --auto-size, retryd suggest "
                    "and retryd next. With %a, each task of an array has its own.",
            .examples = "--retry-key=align/sample7 or --retry-key=align/%a",
            .parse = parse_key,
        },
    [OPTION_AUTO_SIZE] =
        {
            .name = "auto-size",
            .argument = "mem|time",
            .help = "Take memory and time, or only the one named, from the history of this "
                    "--retry-key or job name. Add ,quiet for no message; or say off. sbatch only.",
            .examples = "--auto-size, --auto-size=mem or --auto-size=quiet",
            .value_optional = true,
            .parse = parse_auto_size,
        },
};

int option_find(const char *name)
{
    for (int id = 0; id < OPTION_COUNT; id++)
        if (strcasecmp(name, option_specs[id].name) == 0)
            return id;
    return -1;
}

static bool parse_value(struct options *options, enum option_id id, const char *given,
                        struct error *error)
{
    const struct option_spec *spec = &option_specs[id];
    bool adds = spec->repeats && options->given[id];
    AUTO_FREE char *joined = NULL;
    if (asprintf(&joined, "%s%s%s", adds ? options->text[id] : "", adds ? RETRY_ON_SEPARATOR : "",
                 given) < 0)
        return FAIL(error, "%m");
    const char *value = spec->has_path ? text_trim(joined) : joined;
    if (strlen(value) > OPTION_VALUE_MAX)
        return FAIL(error, "the value%s longer than %d characters", adds ? "s together are" : " is",
                    OPTION_VALUE_MAX);
    if (!spec->parse(id, value, options, error))
        return false;
    /* Outside a path, spaces mean nothing in a value that parsed, and they part a line's words. */
    char *kept = options->text[id];
    for (; *value; value++)
        if (!isspace((unsigned char)*value) || (spec->has_path && *value == ' '))
            *kept++ = *value;
    *kept = '\0';
    options->given[id] = true;
    return true;
}

bool options_set(struct options *options, enum option_id id, const char *value, struct error *error)
{
    struct options changed = *options;
    if (!parse_value(&changed, id, value ? value : "", error))
        return FAIL(error, "--%s: %s. Write it as %s", option_specs[id].name,
                    text_defang(error->text), option_specs[id].examples);
    *options = changed;
    return true;
}

void options_fill(struct options *options, const struct options *fallback)
{
    struct error cannot_happen;
    for (enum option_id id = 0; id < OPTION_COUNT; id++)
        if (!options->given[id] && fallback->given[id])
            options_set(options, id, fallback->text[id], &cannot_happen);
}

void options_unset(struct options *options, enum option_id id)
{
    if (!options->given[id])
        return;
    struct options others = *options;
    others.given[id] = false;
    *options = (struct options){0};
    options_fill(options, &others);
}

const struct change *options_change(const struct options *options, enum option_id id)
{
    return &options->changes[id - OPTION_RETRY_OOM];
}

void options_unset_retries(struct options *options)
{
    for (enum option_id id = OPTION_RETRY; id <= OPTION_RETRY_SNAPSHOT; id++)
        options_unset(options, id);
}

bool options_want_retries(const struct options *options)
{
    bool is_implied = false;
    for (enum option_id id = OPTION_RETRY_OOM; id <= OPTION_RETRY_SNAPSHOT; id++)
        is_implied |= options->given[id];
    bool may_resume = (options->given[OPTION_RETRY_FROM] || options->given[OPTION_RETRY_ON]) &&
                      strcasecmp(options->text[OPTION_RETRY], "off") != 0;
    return options->given[OPTION_RETRY] ? options->retries > 0 || may_resume : is_implied;
}

void options_to_line(const struct options *options, char line[OPTIONS_LINE_SIZE])
{
    line[0] = '\0';
    for (int id = 0; id < OPTION_COUNT; id++) {
        char value[2 * OPTION_VALUE_MAX + 1];
        char *end = value;
        if (!options->given[id])
            continue;
        for (const char *letter = options->text[id]; *letter; *end++ = *letter++)
            if (*letter == ' ')
                *end++ = '\\';
        text_append(line, (size_t)OPTIONS_LINE_SIZE, "%s%s=%.*s", line[0] ? " " : "",
                    option_specs[id].name, (int)(end - value), value);
    }
}

/* strtok_r() has cut the path at each "\ ". This joins the next pieces to it, in place. */
static void rejoin_path(char *value, char **rest, const char *line_end)
{
    for (char *end = strchr(value, '\0'); end > value && end[-1] == '\\' && *rest < line_end;) {
        size_t length = strcspn(*rest, SPACES);
        end[-1] = ' ';
        memmove(end, *rest, length);
        end += length;
        *rest += length + ((*rest)[length] != '\0');
        *end = '\0';
    }
}

bool options_from_line(struct options *options, const char *line, struct error *error)
{
    AUTO_FREE char *copy = strdup(line);
    if (!copy)
        return FAIL(error, "%m");
    bool all_good = true;
    char *rest = NULL;
    for (char *value = strtok_r(copy, SPACES, &rest); value;
         value = strtok_r(NULL, SPACES, &rest)) {
        char *name = strsep(&value, "=");
        int id = option_find(text_starts_with(name, "--") ? name + 2 : name);
        if (id >= 0 && !value && !option_specs[id].value_optional)
            value = strtok_r(NULL, SPACES, &rest);
        if (id >= 0 && value && option_specs[id].has_path)
            rejoin_path(value, &rest, copy + strlen(line));
        if (id >= 0)
            all_good &= options_set(options, (enum option_id)id, value, error);
        else
            all_good = FAIL(error, "'%.60s' is not one of retryd's options", text_defang(name));
    }
    return all_good;
}
