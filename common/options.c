#include "common/options.h"

#include "common/text.h"

#include <ctype.h>
#include <string.h>
#include <strings.h>

static bool parse_guard(const char *text, struct options *options, struct error *error)
{
    return guard_option_parse(text, &options->guard, error);
}

static bool parse_jitter(const char *text, struct options *options, struct error *error)
{
    return jitter_option_parse(text, &options->jitter, error);
}

static bool parse_stall_limit(const char *text, struct options *options, struct error *error)
{
    char word[OPTION_VALUE_MAX + 1];
    TEXT_COPY(word, text);
    options->stall_limit_ms = 0;
    if (strcasecmp(text_trim(word), "off") == 0)
        return true;
    return parse_duration_ms(text, MINUTE_MS, &options->stall_limit_ms, error) &&
           (options->stall_limit_ms >= 5 * SECOND_MS ||
            FAIL(error, "'%.60s' is under 5s, too short to tell a stall by", text));
}

const struct option_spec option_specs[OPTION_COUNT] = {
    [OPTION_MEM_GUARD] =
        {
            .name = "mem-guard",
            .argument = "SIZE|PCT%",
            .help = "Cap memory (default 90%), and stop the job if the kernel kills part of it. "
                    "Add ,ulimit ,vmem or ,cgroup and ,per-task ,keep-going; or say off.",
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
    [OPTION_STALL_LIMIT] =
        {
            .name = "stall-limit",
            .argument = "TIME",
            .help = "Stop the job once it has used almost no CPU and done almost no I/O for this "
                    "long; or say off.",
            .examples = "--stall-limit=10m or --stall-limit=90s",
            .parse = parse_stall_limit,
        },
};

int option_find(const char *name)
{
    for (int id = 0; id < OPTION_COUNT; id++)
        if (strcasecmp(name, option_specs[id].name) == 0)
            return id;
    return -1;
}

static bool parse_value(struct options *options, enum option_id id, const char *value,
                        struct error *error)
{
    if (strlen(value) > OPTION_VALUE_MAX)
        return FAIL(error, "the value is longer than %d characters", OPTION_VALUE_MAX);
    if (!option_specs[id].parse(value, options, error))
        return false;
    /* Spaces mean nothing in a value that parsed, and they part the words of a line. */
    char *kept = options->text[id];
    for (; *value; value++)
        if (!isspace((unsigned char)*value))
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
    struct options others = *options;
    others.given[id] = false;
    *options = (struct options){0};
    options_fill(options, &others);
}

void options_to_line(const struct options *options, char line[OPTIONS_LINE_SIZE])
{
    line[0] = '\0';
    for (int id = 0; id < OPTION_COUNT; id++)
        if (options->given[id])
            text_append(line, (size_t)OPTIONS_LINE_SIZE, "%s%s=%s", line[0] ? " " : "",
                        option_specs[id].name, options->text[id]);
}

bool options_from_line(struct options *options, const char *line, struct error *error)
{
    AUTO_FREE char *copy = strdup(line);
    if (!copy)
        return FAIL(error, "%m");
    bool all_good = true;
    for (char *rest = copy; rest;) {
        char *value = strsep(&rest, " ");
        char *name = strsep(&value, "=");
        int id = option_find(name);
        if (id >= 0)
            all_good &= options_set(options, (enum option_id)id, value, error);
        else if (*name)
            all_good = FAIL(error, "'%.60s' is not an option", text_defang(name));
    }
    return all_good;
}
