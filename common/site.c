#include "common/site.h"

#include "common/settings.h"
#include "common/text.h"
#include "common/wire.h"

#include <string.h>
#include <strings.h>

#define RETRY_CEILING_PREFIX "max-retry-"

static bool parse_guard_amount(const char *value, void *amount, size_t size, struct error *error)
{
    (void)size;
    return guard_amount_parse(value, amount, error);
}

static bool parse_jitter(const char *value, void *duration_ms, size_t size, struct error *error)
{
    (void)size;
    return parse_duration_ms(value, SECOND_MS, duration_ms, error);
}

static bool parse_start_rate(const char *value, void *interval_us, size_t size, struct error *error)
{
    (void)size;
    struct rate_option rate;
    if (!rate_option_parse(value, &rate, error))
        return false;
    *(int64_t *)interval_us = rate.interval_us;
    return !rate.pool[0] || FAIL(error, "a ceiling has no pool");
}

static bool parse_stall_limit(const char *value, void *limit_ms, size_t size, struct error *error)
{
    (void)size;
    struct options parsed;
    if (!option_specs[OPTION_STALL_LIMIT].parse(OPTION_STALL_LIMIT, value, &parsed, error))
        return false;
    *(int64_t *)limit_ms = parsed.stall_limit_ms;
    return true;
}

static bool parse_retries(const char *value, void *count, size_t size, struct error *error)
{
    (void)size;
    return parse_count(value, RETRIES_MAX, count, error);
}

static bool parse_retry_rate(const char *value, void *per_minute, size_t size, struct error *error)
{
    (void)size;
    return parse_count(value, MINUTE_MS, per_minute, error) &&
           (*(int64_t *)per_minute > 0 ||
            FAIL(error, "it must be above 0; max-retry=0 forbids retries"));
}

/* Each option is a setting too, and so is a ceiling for each resource. */
static const struct setting settings[] = {
    SETTING("max-mem-guard", parse_guard_amount, struct site, max_guard),
    SETTING("max-start-jitter", parse_jitter, struct site, max_jitter_ms),
    SETTING("max-start-rate", parse_start_rate, struct site, min_start_interval_us),
    SETTING("max-stall-limit", parse_stall_limit, struct site, max_stall_limit_ms),
    SETTING("witness", setting_switch, struct site, witness),
    SETTING("max-retry", parse_retries, struct site, max_retries),
    SETTING("retries-per-minute", parse_retry_rate, struct site, retries_per_minute),
    SETTING("socket", setting_path, struct site, socket),
    {NULL},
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
    size_t length = strlen(RETRY_CEILING_PREFIX);
    id = strncasecmp(key, RETRY_CEILING_PREFIX, length) == 0 ? resource_find(key + length) : -1;
    if (id >= 0)
        return resource_parse((enum resource)id, value, &site->max_retry_amounts[id], error);
    const struct setting *setting = settings_find(settings, key, error);
    if (setting)
        return setting_apply(setting, value, site, error);

    for (id = 0; id < RESOURCE_COUNT; id++)
        TEXT_APPEND(error->text, " " RETRY_CEILING_PREFIX "%s", resources[id].name);
    for (id = 0; id < OPTION_COUNT; id++)
        TEXT_APPEND(error->text, " %s", option_specs[id].name);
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
