#include "common/options/retry.h"

#include "common/text.h"

#include <ctype.h>
#include <string.h>
#include <strings.h>

#define FACTOR_MAX 1000

static bool parse_ladder(enum resource resource, char *text, struct growth *growth,
                         struct error *error)
{
    growth->kind = GROW_LADDER;
    for (size_t count = 0; text; count++) {
        const char *rung = strsep(&text, "/");
        if (count == RUNGS_MAX)
            return FAIL(error, "a ladder has at most %d rungs", RUNGS_MAX);
        if (!resource_parse(resource, rung, &growth->amounts[count], error))
            return false;
        if (count > 0 && growth->amounts[count] <= growth->amounts[count - 1])
            return FAIL(error, "a ladder must go up, and '%.60s' does not", rung);
    }
    return true;
}

static bool parse_growth(enum resource resource, char *text, struct growth *growth,
                         struct error *error)
{
    if (growth->kind != GROW_NOT)
        return FAIL(error, "it is given twice");
    if (resource == RESOURCE_MEM && strcasecmp(text, "next-node") == 0) {
        growth->kind = GROW_NEXT_NODE;
        return true;
    }
    if (text[0] == '+') {
        growth->kind = GROW_BY;
        return resource_parse(resource, text + 1, &growth->amounts[0], error);
    }
    bool x_first = tolower((unsigned char)text[0]) == 'x';
    const char *rest = scan_decimal(text + x_first, &growth->factor);
    if (!x_first && !(rest && strcasecmp(rest, "x") == 0))
        return parse_ladder(resource, text, growth, error);
    growth->kind = GROW_TIMES;
    if (!rest || (x_first && *rest) || growth->factor > FACTOR_MAX)
        return FAIL(error, "'%.60s' is not a factor up to x%d", text, FACTOR_MAX);
    return growth->factor > 1 ||
           FAIL(error, "'%.60s' would not raise it: a factor must be above 1", text);
}

static bool parse_name(const char *text, const char *punctuation, char name[PLACE_NAME_SIZE],
                       struct error *error)
{
    if (name[0])
        return FAIL(error, "it is given twice");
    if (!*text || strlen(text) >= PLACE_NAME_SIZE)
        return FAIL(error, "it takes a name of 1 to %d characters", PLACE_NAME_SIZE - 1);
    for (const char *letter = text; *letter; letter++)
        if (!isalnum((unsigned char)*letter) && !strchr(punctuation, *letter))
            return FAIL(error, "'%.60s' has a character that Slurm does not take there", text);
    text_copy(name, PLACE_NAME_SIZE, text);
    return true;
}

static bool parse_gres(const char *text, char gres[PLACE_NAME_SIZE], struct error *error)
{
    size_t colons = 0;
    for (const char *colon = text; (colon = strchr(colon, ':')); colon++)
        colons += colon[1] && colon[1] != ':' ? 1 : 3;
    if (!isalpha((unsigned char)text[0]) || colons > 2)
        return FAIL(error, "'%.60s' is not NAME[:TYPE][:COUNT], as in gpu:h100:1", text);
    if (!parse_name(text, "_-.:+", gres, error))
        return false;
    /* Slurm knows "GPU" by no other spelling than "gpu". */
    if (strncasecmp(gres, "gpu", 3) == 0 && strchr(":", gres[3]))
        memcpy(gres, "gpu", 3); /* NOLINT(bugprone-not-null-terminated-result) */
    return true;
}

static bool parse_setting(const char *key, char *value, struct change *change, struct error *error)
{
    bool is_max = strncasecmp(key, "max-", 4) == 0;
    int resource = resource_find(is_max ? key + 4 : key);
    if (resource >= 0 && is_max)
        return resource_parse((enum resource)resource, value, &change->max[resource], error);
    if (resource >= 0)
        return parse_growth((enum resource)resource, value, &change->growth[resource], error);
    if (strcasecmp(key, "constraint") == 0)
        return parse_name(value, "_-.:=+&|()[]*", change->constraint, error);
    if (strcasecmp(key, "partition") == 0)
        return parse_name(value, "_-.", change->partition, error);
    if (strcasecmp(key, "qos") == 0)
        return parse_name(value, "_-.", change->qos, error);
    if (strcasecmp(key, "gres") == 0)
        return parse_gres(value, change->gres, error);
    if (strcasecmp(key, "delay") != 0)
        return FAIL(error,
                    "no such change; there are mem, time, cpus, max-mem, max-time, max-cpus, "
                    "constraint, partition, qos, gres and delay");
    change->has_delay = true;
    return parse_duration_ms(value, MINUTE_MS, &change->delay_ms, error);
}

static bool parse_word(char *word, struct change *change, struct error *error)
{
    if (strchr(word, '=')) {
        const char *key = text_trim(strsep(&word, "="));
        return parse_setting(key, text_trim(word), change, error) ||
               FAIL(error, "%.60s=: %s", key, error->text);
    }
    const struct {
        const char *word;
        bool *flag;
    } flags[] = {
        {"never", &change->never},
        {"off", &change->never},
        {"same", &change->same},
        {"resume", &change->resumes},
        {"other-node", &change->other_node},
        {"other-kind", &change->other_kind},
        {"watch", &change->watches},
        {"siblings", &change->siblings},
        {"keep-files", &change->keeps_files},
    };
    for (size_t i = 0; i < ARRAY_LENGTH(flags); i++)
        if (strcasecmp(word, flags[i].word) == 0)
            return *flags[i].flag = true;
    return FAIL(error,
                "'%.60s' is not KEY=VALUE, other-node, other-kind, watch, siblings, keep-files, "
                "resume, same or never",
                word);
}

bool change_grows(const struct change *change)
{
    for (enum resource resource = 0; resource < RESOURCE_COUNT; resource++)
        if (change->growth[resource].kind != GROW_NOT)
            return true;
    return false;
}

bool change_parse(const char *text, struct change *change, struct error *error)
{
    AUTO_FREE char *copy = strdup(text);
    if (!copy)
        return FAIL(error, "%m");
    *change = (struct change){0};
    int words = 0;
    for (char *rest = copy; rest;) {
        char *word = text_trim(strsep(&rest, ","));
        words += *word != '\0';
        if (*word && !parse_word(word, change, error))
            return false;
    }
    for (enum resource resource = 0; resource < RESOURCE_COUNT; resource++)
        if ((change->same || change->resumes) && change->growth[resource].kind != GROW_NOT)
            return FAIL(error, "'%s' does not go with %s=", change->same ? "same" : "resume",
                        resources[resource].name);
    if (change->never && words > 1)
        return FAIL(error, "'never' takes nothing else");
    return words > 0 || FAIL(error, "say what to change");
}
