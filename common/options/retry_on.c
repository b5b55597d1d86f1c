#include "common/options/retry_on.h"

#include "common/signal_names.h"
#include "common/spelling.h"
#include "common/text.h"

#include <string.h>
#include <strings.h>

#define EXIT_CODE_MAX 255
/* A shell exits with this plus the signal that ended its last command. */
#define SHELL_SIGNAL_BASE 128

/* What it does not ask about is 0. */
struct rule {
    int64_t first_code;
    int64_t last_code;
    int64_t signal;
    enum hint hint;
    struct change change;
};

static bool parse_codes(char *text, struct rule *rule, struct error *error)
{
    const char *first = strsep(&text, "-");
    if (!parse_count(first, EXIT_CODE_MAX, &rule->first_code, error) ||
        !parse_count(text ? text : first, EXIT_CODE_MAX, &rule->last_code, error))
        return false;
    if (rule->first_code == 0)
        return FAIL(error, "exit code 0 is a success; --retry-from resumes a job that exits 0 at "
                           "its warning");
    return rule->first_code <= rule->last_code || FAIL(error, "a range of exit codes must go up");
}

static bool parse_hint(const char *name, struct rule *rule, struct error *error)
{
    struct spelling spelling = {name};
    for (enum hint hint = HINT_NONE + 1; hint < HINT_COUNT; hint++) {
        spelling_offer(&spelling, hints[hint].name);
        if (strcasecmp(name, hints[hint].name) == 0)
            rule->hint = hint;
    }
    if (rule->hint == HINT_RESUMED || rule->hint == HINT_SELF_REQUEUED)
        return FAIL(error, "a job with the hint %s is back in the queue already", name);
    if (rule->hint != HINT_NONE)
        return true;
    if (TEXT_FIND(name, reason_names) >= 0)
        return FAIL(error, "'%s' is a reason, and those have options such as --retry-oom", name);
    error_set(error, "'%.60s' is not exit=N, exit=N-M, signal=NAME or a hint", name);
    if (spelling.closest[0])
        TEXT_APPEND(error->text, ". You probably mean %s", spelling.closest);
    return false;
}

static bool parse_rule(char *changes, struct rule *rule, struct error *error)
{
    *rule = (struct rule){0};
    char *value = strsep(&changes, ":");
    const char *kind = text_trim(strsep(&value, "="));
    bool is_good = value && strcasecmp(kind, "exit") == 0 ? parse_codes(value, rule, error)
                   : value && strcasecmp(kind, "signal") == 0
                       ? signal_parse(text_trim(value), &rule->signal, error)
                       : parse_hint(kind, rule, error);
    if (is_good && !changes)
        return FAIL(error, "a colon and the changes must follow");
    return is_good && change_parse(changes, &rule->change, error) &&
           (!rule->change.siblings ||
            FAIL(error, "'siblings' is for --retry-oom and --retry-timeout"));
}

static bool is_met(const struct rule *rule, struct ending ending)
{
    if (rule->signal > 0)
        return ending.signal == rule->signal ||
               ending.exit_code == SHELL_SIGNAL_BASE + rule->signal;
    if (rule->hint != HINT_NONE)
        return ending.hint == rule->hint;
    return rule->first_code <= ending.exit_code && ending.exit_code <= rule->last_code;
}

bool retry_on_check(const char *rules, struct error *error)
{
    AUTO_FREE char *copy = strdup(rules);
    struct rule rule;
    for (char *rest = copy; rest;)
        if (!parse_rule(strsep(&rest, RETRY_ON_SEPARATOR), &rule, error))
            return false;
    return copy || FAIL(error, "%m");
}

bool retry_on_find(const char *rules, struct ending ending, struct change *change)
{
    AUTO_FREE char *copy = strdup(rules);
    struct rule rule;
    struct error checked_before;
    bool is_found = false;
    for (char *rest = copy; rest;) {
        if (parse_rule(strsep(&rest, RETRY_ON_SEPARATOR), &rule, &checked_before) &&
            is_met(&rule, ending)) {
            *change = rule.change;
            is_found = true;
        }
    }
    return is_found;
}

bool retry_on_change(const char *rules, size_t index, struct change *change)
{
    AUTO_FREE char *copy = strdup(rules);
    struct rule rule;
    struct error checked_before;
    char *rest = copy;
    for (; index > 0; index--)
        strsep(&rest, RETRY_ON_SEPARATOR);
    if (!rest || !parse_rule(strsep(&rest, RETRY_ON_SEPARATOR), &rule, &checked_before))
        return false;
    *change = rule.change;
    return true;
}
