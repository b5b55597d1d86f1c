#include "common/site.h"

#include "common/settings.h"
#include "common/text.h"
#include "common/wire.h"

#include <string.h>
#include <strings.h>

#define RETRY_CEILING_PREFIX "max-retry-"

#define SPACES " \t\r\n"
#define MODE_KEY "mode"
#define EXTENSION_PERCENT_MAX 10000

const char *const site_mode_names[MODE_COUNT] = {"on", "observe", "off"};

static bool parse_mode(const char *value, void *mode, size_t size, struct error *error)
{
    (void)size;
    int found = TEXT_FIND(value, site_mode_names);
    if (found >= 0)
        *(enum site_mode *)mode = (enum site_mode)found;
    return found >= 0 || FAIL(error, "'%.60s' is not on, observe or off", value);
}

/* A user may mean a cap of 90 MiB for one job. For every job of a site, it is a slip. */
static bool check_guard_has_unit(const char *key, const char *value, struct error *error)
{
    for (const char *item = value; item; item = strchr(item, ',')) {
        double number;
        item += *item == ',';
        const char *rest = scan_decimal(item, &number);
        if (rest && strchr(",", *rest) && number >= 1 && number <= 100)
            return FAIL(error,
                        "with no unit it would cap every job at %g MiB. You probably mean "
                        "%s=%g%%; for the size, write %gM",
                        number, key, number, number);
    }
    return true;
}

static bool parse_guard_amount(const char *value, void *amount, size_t size, struct error *error)
{
    (void)size;
    return check_guard_has_unit("max-mem-guard", value, error) &&
           guard_amount_parse(value, amount, error);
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
    struct stall_option stall;
    if (!stall_option_parse(value, &stall, error))
        return false;
    *(int64_t *)limit_ms = stall.idle_ms;
    return stall.still_ms == 0 || FAIL(error, "a ceiling is only a time");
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

/* A bare number is minutes, as in --time. */
static bool parse_extension(const char *value, void *member, size_t size, struct error *error)
{
    (void)size;
    struct extension_limit *limit = member;
    double number;
    const char *rest = scan_decimal(value, &number);
    *limit = (struct extension_limit){0};
    if (rest && strcmp(rest, "%") == 0) {
        limit->percent = number;
        return number <= EXTENSION_PERCENT_MAX ||
               FAIL(error, "it can be %d%% at most", EXTENSION_PERCENT_MAX);
    }
    return strcasecmp(value, "off") == 0 ||
           parse_duration_ms(value, MINUTE_MS, &limit->most_ms, error) ||
           FAIL(error, "%s. Write it as max-extend=2h, max-extend=50%% or max-extend=off",
                error->text);
}

/* Each option is a setting too, and so is a ceiling for each resource. */
static const struct setting settings[] = {
    SETTING(MODE_KEY, parse_mode, struct site, mode),
    SETTING("notices", setting_switch, struct site, notices),
    SETTING("max-mem-guard", parse_guard_amount, struct site, max_guard),
    SETTING("max-start-jitter", parse_jitter, struct site, max_jitter_ms),
    SETTING("max-start-rate", parse_start_rate, struct site, min_start_interval_us),
    SETTING("max-stall-limit", parse_stall_limit, struct site, max_stall_limit_ms),
    SETTING("witness", setting_switch, struct site, witness),
    SETTING("snapshots", setting_switch, struct site, snapshots),
    SETTING("max-retry", parse_retries, struct site, max_retries),
    SETTING("max-resume", parse_retries, struct site, max_resumes),
    SETTING("max-extend", parse_extension, struct site, max_extend),
    SETTING("retries-per-minute", parse_retry_rate, struct site, retries_per_minute),
    {NULL},
};

void site_init(struct site *site)
{
    *site = (struct site){.notices = true,
                          .max_jitter_ms = 10 * MINUTE_MS,
                          .witness = true,
                          .max_retries = 20,
                          .max_resumes = 100,
                          .retries_per_minute = 120};
}

static bool fail_for_unknown_key(const char *key, struct error *error)
{
    char names[sizeof error->text] = "";
    for (const struct setting *setting = settings; setting->key; setting++)
        TEXT_APPEND(names, " %s", setting->key);
    for (int id = 0; id < RESOURCE_COUNT; id++)
        TEXT_APPEND(names, " " RETRY_CEILING_PREFIX "%s", resources[id].name);
    for (int id = 0; id < OPTION_COUNT; id++)
        TEXT_APPEND(names, " %s", option_specs[id].name);
    return settings_fail_for_key(key, names, error);
}

static bool apply(struct site *site, const char *key, const char *value, struct error *error)
{
    int id = option_find(text_starts_with(key, "--") ? key + 2 : key);
    if (id == OPTION_MEM_GUARD && !check_guard_has_unit("mem-guard", value, error))
        return false;
    if (id == OPTION_AUTO_SIZE)
        return FAIL(error,
                    "--auto-size changes what a job asks for, so only its owner can choose it");
    if (id == OPTION_FAIL_FAST)
        return FAIL(error, "--fail-fast cancels a user's jobs, so only they can choose it");
    if (id == OPTION_YIELDS)
        return FAIL(error, "--yields names one job's results, so only its owner can give it");
    if (id == OPTION_RETRY_SNAPSHOT)
        return FAIL(error, "--retry-snapshot writes a job's memory to its owner's disk, so only "
                           "they can choose it. You probably mean snapshots=on");
    if (id >= 0)
        return options_set(&site->defaults, (enum option_id)id, value, error);
    size_t length = strlen(RETRY_CEILING_PREFIX);
    id = strncasecmp(key, RETRY_CEILING_PREFIX, length) == 0 ? resource_find(key + length) : -1;
    if (id >= 0)
        return resource_parse((enum resource)id, value, &site->max_retry_amounts[id], error);
    const struct setting *setting = settings_find(settings, key, error);
    return setting ? setting_apply(setting, value, site, error) : fail_for_unknown_key(key, error);
}

static bool fail_for_partition_list(const char *key, char *partitions, const char *value,
                                    struct error *error)
{
    error_set(error, "a word takes one partition. You probably mean");
    while (partitions)
        TEXT_APPEND(error->text, " %s@%s=%s", key, strsep(&partitions, ","), value);
    return false;
}

bool site_set(struct site *site, const char *word, const char *partition, struct error *error)
{
    AUTO_FREE char *copy = strdup(word);
    if (!copy)
        return FAIL(error, "%m");
    char *rest = text_trim(copy);
    char *only_in = strsep(&rest, "=");
    const char *value = rest ? text_unquote(rest) : "";
    const char *key = strsep(&only_in, "@");
    struct site changed = *site;
    if (only_in && !*only_in)
        return FAIL(error, "a partition's name must follow the @");
    if (only_in && strchr(only_in, ','))
        return fail_for_partition_list(key, only_in, value, error);
    if ((*key || *value) && !apply(&changed, key, value, error))
        return false;
    if (option_find(key + strspn(key, "-")) == OPTION_START_RATE)
        changed.rate_is_partitions = only_in != NULL;
    if (!only_in || (partition && strcmp(only_in, partition) == 0))
        *site = changed;
    return true;
}

/* Would the word after "KEY=" be a setting of its own? Then the value is empty on purpose. */
static bool is_setting(const char *text)
{
    char key[64];
    text_copy(key, (size_t)min64(sizeof key, (int64_t)strcspn(text, SPACES "@=") + 1), text);
    return text[strcspn(text, SPACES "=")] == '=' || option_find(key) >= 0;
}

/* Takes "KEY = VALUE," as one word, though Slurm parts it. Returns the rest of the line. */
static const char *take_word(const char *line, char word[SITE_LINE_SIZE])
{
    word[0] = '\0';
    for (;;) {
        size_t length = strcspn(line, SPACES);
        text_append(word, SITE_LINE_SIZE, "%.*s", (int)length, line);
        line += length + strspn(line + length, SPACES);
        char *last = word + strlen(word) - 1;
        if (*line == '=' || (*line && *last == '=' && !is_setting(line)))
            continue;
        if (*last == ',')
            *last = '\0';
        return line;
    }
}

static void read_word(struct site *site, const char *partition, struct site_word word,
                      site_listener listen, void *context)
{
    struct error error;
    bool is_mode = strncasecmp(word.text, MODE_KEY, strlen(MODE_KEY)) == 0;
    if (!site_set(site, word.text, partition, &error)) {
        /*
         * An admin who mistypes mode= meant to restrict us, so an unknown mode must not leave us
         * on.
         */
        if (is_mode && (!word.partition[0] || strchr(word.partition, ',') ||
                        (partition && strcmp(word.partition, partition) == 0)))
            site->mode = site->mode == MODE_ON ? MODE_OBSERVE : site->mode;
        error_set(&error, "%s: %s", is_mode ? "is taken as mode=observe" : "is ignored",
                  error.text);
        word.mistake = error.text;
    }
    if (listen)
        listen(&word, context);
}

void site_read(const char *line, const char *partition, struct site *site, site_listener listen,
               void *context)
{
    site_init(site);
    for (int pass = 0; pass < 2; pass++) {
        const char *rest = line + strspn(line, SPACES);
        for (int position = 1; *rest; position++) {
            char word[SITE_LINE_SIZE];
            char only_in[SITE_LINE_SIZE];
            rest = take_word(rest, word);
            const char *at = word + strcspn(word, "@=");
            text_copy(only_in, *at == '@' ? strcspn(at, "=") : 1, at + (*at == '@'));
            if ((*at == '@') == (pass == 1))
                read_word(site, partition, (struct site_word){position, word, only_in, NULL},
                          listen, context);
        }
    }
}
