#include "common/site.h"

#include "common/text.h"
#include "common/wire.h"

#include <string.h>
#include <strings.h>

static bool set_max_guard(struct site *site, const char *value, struct error *error)
{
    return guard_amount_parse(value, &site->max_guard, error);
}

static bool set_max_jitter(struct site *site, const char *value, struct error *error)
{
    return parse_duration_ms(value, SECOND_MS, &site->max_jitter_ms, error);
}

static bool set_max_start_rate(struct site *site, const char *value, struct error *error)
{
    struct rate_option rate;
    if (!rate_option_parse(value, &rate, error))
        return false;
    site->min_start_interval_us = rate.interval_us;
    return !rate.pool[0] || FAIL(error, "a ceiling has no pool");
}

static bool set_max_stall_limit(struct site *site, const char *value, struct error *error)
{
    struct options parsed;
    if (!option_specs[OPTION_STALL_LIMIT].parse(OPTION_STALL_LIMIT, value, &parsed, error))
        return false;
    site->max_stall_limit_ms = parsed.stall_limit_ms;
    return true;
}

static bool set_witness(struct site *site, const char *value, struct error *error)
{
    return parse_switch(value, &site->witness, error);
}

static bool set_max_retries(struct site *site, const char *value, struct error *error)
{
    return parse_count(value, RETRIES_MAX, &site->max_retries, error);
}

static bool set_max_retry_mem(struct site *site, const char *value, struct error *error)
{
    return resource_parse(RESOURCE_MEM, value, &site->max_retry_amounts[RESOURCE_MEM], error);
}

static bool set_max_retry_time(struct site *site, const char *value, struct error *error)
{
    return resource_parse(RESOURCE_TIME, value, &site->max_retry_amounts[RESOURCE_TIME], error);
}

static bool set_max_retry_cpus(struct site *site, const char *value, struct error *error)
{
    return resource_parse(RESOURCE_CPUS, value, &site->max_retry_amounts[RESOURCE_CPUS], error);
}

static bool set_retry_rate(struct site *site, const char *value, struct error *error)
{
    return parse_count(value, MINUTE_MS, &site->retries_per_minute, error) &&
           (site->retries_per_minute > 0 ||
            FAIL(error, "it must be above 0; max-retry=0 forbids retries"));
}

static bool set_socket(struct site *site, const char *value, struct error *error)
{
    TEXT_COPY(site->socket, value);
    return (value[0] == '/' && strlen(value) < sizeof site->socket) ||
           FAIL(error, "'%.60s' is not a short absolute path", value);
}

static const struct {
    const char *key;
    bool (*set)(struct site *site, const char *value, struct error *error);
} settings[] = {
    {"max-mem-guard", set_max_guard},
    {"max-start-jitter", set_max_jitter},
    {"max-start-rate", set_max_start_rate},
    {"max-stall-limit", set_max_stall_limit},
    {"witness", set_witness},
    {"max-retry", set_max_retries},
    {"max-retry-mem", set_max_retry_mem},
    {"max-retry-time", set_max_retry_time},
    {"max-retry-cpus", set_max_retry_cpus},
    {"retries-per-minute", set_retry_rate},
    {"socket", set_socket},
};

void site_init(struct site *site)
{
    *site = (struct site){.max_jitter_ms = 10 * MINUTE_MS,
                          .witness = true,
                          .max_retries = 20,
                          .retries_per_minute = 120,
                          .socket = WIRE_DEFAULT_SOCKET};
}

static bool apply(struct site *site, const char *key, const char *value, struct error *error)
{
    int id = option_find(text_starts_with(key, "--") ? key + 2 : key);
    if (id >= 0)
        return options_set(&site->defaults, (enum option_id)id, value, error);
    for (size_t i = 0; i < ARRAY_LENGTH(settings); i++)
        if (strcasecmp(key, settings[i].key) == 0)
            return settings[i].set(site, value, error);

    error_set(error, "no such setting; there are");
    for (id = 0; id < OPTION_COUNT; id++)
        TEXT_APPEND(error->text, " %s", option_specs[id].name);
    for (size_t i = 0; i < ARRAY_LENGTH(settings); i++)
        TEXT_APPEND(error->text, " %s", settings[i].key);
    return false;
}

bool site_set(struct site *site, const char *word, const char *partition, struct error *error)
{
    AUTO_FREE char *copy = strdup(word);
    if (!copy)
        return FAIL(error, "%m");
    char *value = text_trim(copy);
    char *only_in = strsep(&value, "=");
    const char *key = strsep(&only_in, "@");
    struct site changed = *site;
    if (only_in && !*only_in)
        return FAIL(error, "a partition's name must follow the @");
    if (*key && !apply(&changed, key, value ? value : "", error))
        return false;
    if (option_find(key + strspn(key, "-")) == OPTION_START_RATE)
        changed.rate_is_partitions = only_in != NULL;
    if (!only_in || (partition && strcmp(only_in, partition) == 0))
        *site = changed;
    return true;
}
