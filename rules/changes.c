#include "rules/changes.h"

#include "common/text.h"

#include <glib.h>
#include <inttypes.h>
#include <stdarg.h>
#include <string.h>

/* How likely a difference is to be the cause. One that fits the reason or the quote gains a bonus.
 */
enum {
    LIKE_NODE = 10,
    LIKE_SIZE = 20,
    LIKE_VARIABLE = 30,
    LIKE_PLACE = 35,
    LIKE_PROGRAM = 50,
    LIKE_ENVIRONMENT = 60,
    LIKE_SCRIPT = 65,
    LIKE_ONE_NODE = 100,
    BONUS = 50
};

#define NAMES_SIZE 110

struct comparison {
    const struct report *now, *then;
    const struct verdict *verdict;
    struct changes changes;
    int likelihoods[CHANGES_MAX];
};

static void PRINTF_LIKE(3) add(struct comparison *both, int likelihood, const char *format, ...)
{
    size_t place = 0;
    while (place < CHANGES_MAX && both->likelihoods[place] >= likelihood)
        place++;
    if (place == CHANGES_MAX)
        return;
    size_t lower = CHANGES_MAX - place - 1;
    memmove(both->changes.sentences + place + 1, both->changes.sentences + place,
            lower * CHANGE_SIZE);
    memmove(both->likelihoods + place + 1, both->likelihoods + place, lower * sizeof(int));
    va_list arguments;
    va_start(arguments, format);
    g_autofree char *sentence = g_strdup_vprintf(format, arguments);
    va_end(arguments);
    TEXT_COPY(both->changes.sentences[place], sentence);
    both->likelihoods[place] = likelihood;
}

static int bonus_if_quoted(const struct comparison *both, const char *word)
{
    for (size_t i = 0; i < QUOTED_MAX && strlen(word) > 2; i++)
        if (strstr(both->verdict->quoted[i], word))
            return BONUS;
    return 0;
}

static char *value_in(const char *list, const char *name)
{
    const char *value = setup_find(list, name, strlen(name));
    return value ? g_strndup(value, strcspn(value, "\n")) : NULL;
}

static void add_name(char names[NAMES_SIZE], const char *name)
{
    if (!g_str_has_suffix(names, "..."))
        text_append(names, NAMES_SIZE, "%s%s", names[0] ? ", " : "",
                    strlen(names) + strlen(name) + sizeof ", , ..." < NAMES_SIZE ? name : "...");
}

static void list_missing_modules(const char *modules, const char *others, char names[NAMES_SIZE])
{
    g_auto(GStrv) own = g_strsplit(modules ? modules : "", ":", -1);
    g_auto(GStrv) theirs = g_strsplit(others ? others : "", ":", -1);
    for (char **module = own; *module; module++)
        if (!g_strv_contains((const char *const *)theirs, *module))
            add_name(names, *module);
}

/* A job that fails at once is never sampled, so later values count only if both runs show them. */
static const char *values_of(const struct job_setup *own, const struct job_setup *other)
{
    const char *program = own->later_program;
    return program[0] && (other->later_program[0] ||
                          setup_find(other->programs, program, strlen(program)))
               ? own->later_values
               : own->values;
}

static void compare_environments(struct comparison *both)
{
    const char *now = values_of(&both->now->setup, &both->then->setup);
    const char *then = values_of(&both->then->setup, &both->now->setup);
    int likelihood = LIKE_ENVIRONMENT + (both->verdict->hint == HINT_MISSING_LIBRARY ? BONUS : 0);
    const char *last_noun = "";
    for (const struct harmless_variable *known = harmless_variables; known->name; known++) {
        g_autofree char *new = value_in(now, known->name);
        g_autofree char *old = value_in(then, known->name);
        char added[NAMES_SIZE] = "";
        char dropped[NAMES_SIZE] = "";
        if (g_strcmp0(new, old) == 0 || strcmp(known->noun, last_noun) == 0)
            continue;
        last_noun = known->noun;
        list_missing_modules(new, old, added);
        list_missing_modules(old, new, dropped);
        if (strcmp(known->name, "LOADEDMODULES") != 0)
            add(both, likelihood, "Its %s is %s, and was %s.", known->noun, new ? new : "not set",
                old ? old : "not set");
        else if (added[0] && dropped[0])
            add(both, likelihood, "Its modules have %s in place of %s.", added, dropped);
        else if (added[0] || dropped[0])
            add(both, likelihood, "Its modules now %s %s%s.", added[0] ? "have" : "lack", added,
                dropped);
    }
}

static bool is_harmless(const char *name)
{
    const struct harmless_variable *known = harmless_variables;
    while (known->name && strcmp(known->name, name) != 0)
        known++;
    return known->name;
}

/* Lists those of one's variables that the other lacks, or else those that differ. Returns a bonus.
 */
static int list_variables(const struct comparison *both, const struct job_setup *one,
                          const struct job_setup *other, bool lacking, char names[NAMES_SIZE])
{
    g_auto(GStrv) entries = g_strsplit(one->variables, "\n", -1);
    int bonus = 0;
    for (int wanted = BONUS; wanted >= 0; wanted -= BONUS) {
        for (char **entry = entries; *entry && strchr(*entry, '='); entry++) {
            g_autofree char *name = g_strndup(*entry, strcspn(*entry, "="));
            g_autofree char *hash = value_in(other->variables, name);
            bool differs = lacking ? !hash && other->has_more_variables != 1
                                   : hash && strcmp(hash, strchr(*entry, '=') + 1) != 0;
            if (!differs || is_harmless(name) || bonus_if_quoted(both, name) != wanted)
                continue;
            add_name(names, name);
            bonus |= wanted;
        }
    }
    return bonus;
}

static void compare_variables(struct comparison *both)
{
    const struct job_setup *now = &both->now->setup;
    const struct job_setup *then = &both->then->setup;
    char names[3][NAMES_SIZE] = {"", "", ""};
    char sentence[2 * CHANGE_SIZE] = "";
    static const char *const leads[] = {"changed", "no longer set", "newly set"};
    int bonus = list_variables(both, now, then, false, names[0]) |
                list_variables(both, then, now, true, names[1]) |
                list_variables(both, now, then, true, names[2]);
    for (size_t i = 0; i < ARRAY_LENGTH(leads); i++)
        if (names[i][0])
            TEXT_APPEND(sentence, "%s%s: %s", sentence[0] ? "; " : "", leads[i], names[i]);
    if (sentence[0])
        add(both, LIKE_VARIABLE + bonus, "Variables %s.", sentence);
}

static void compare_programs(struct comparison *both)
{
    g_auto(GStrv) entries = g_strsplit(both->now->setup.programs, "\n", -1);
    for (char **entry = entries; *entry && strchr(*entry, ' '); entry++) {
        g_autofree char *name = g_strndup(*entry, strcspn(*entry, "="));
        g_autofree char *old = value_in(both->then->setup.programs, name);
        const char *new = *entry + strlen(name) + 1;
        if (!old || !strchr(old, ' ') || !strchr(new, ' ') || strcmp(old, new) == 0)
            continue;
        if (strcmp(strchr(old, ' '), strchr(new, ' ')) == 0)
            add(both, LIKE_PROGRAM + 10, "Its program%s has changed.", strchr(new, ' '));
        else
            add(both, LIKE_PROGRAM, "It ran%s in place of%s.", strchr(new, ' '), strchr(old, ' '));
    }
}

static void compare_sizes(struct comparison *both)
{
    static const enum reason lacks[RESOURCE_COUNT] = {[RESOURCE_MEM] = REASON_OOM,
                                                      [RESOURCE_TIME] = REASON_TIMEOUT,
                                                      [RESOURCE_CPUS] = REASON_TIMEOUT};
    enum reason reason = both->verdict->reason;
    for (enum resource resource = 0; resource < RESOURCE_COUNT; resource++) {
        int64_t now = request_amount(&both->now->request, resource);
        int64_t then = request_amount(&both->then->request, resource);
        if (now > 0 && then > 0 && now != then)
            add(both, LIKE_SIZE + (now < then && reason == lacks[resource] ? 2 * BONUS : 0),
                "It asked for %s, against %s then.", resource_option(resource, now, 0, 0).text,
                resource_option(resource, then, 0, 0).text);
    }
    int64_t now = both->now->request.node_count;
    int64_t then = both->then->request.node_count;
    if (now > 0 && then > 0 && now != then)
        add(both, LIKE_PLACE, "It asked for --nodes=%" PRId64 ", against %" PRId64 " then.", now,
            then);
    now = both->now->setup.input_bytes;
    then = both->then->setup.input_bytes;
    if (now > MIB && then > 0 && now / 3 > then / 2)
        add(both, LIKE_VARIABLE + (reason == REASON_OOM || reason == REASON_TIMEOUT ? BONUS : 0),
            "Its largest input, %s, has %s, against %s then.", basename(both->now->setup.input),
            format_size(divide_up(now, MIB)).text, format_size(divide_up(then, MIB)).text);
}

static void compare_places(struct comparison *both)
{
    const struct report *now = both->now;
    const struct report *then = both->then;
    const struct verdict *verdict = both->verdict;
    const struct {
        int likelihood;
        const char *noun, *now, *then;
    } places[] = {
        {LIKE_PROGRAM, "working folder", submission_folder(&now->submission),
         submission_folder(&then->submission)},
        {LIKE_PLACE, "partition", now->request.place.partition, then->request.place.partition},
        {LIKE_PLACE, "GPU", now->usage.gpu.model, then->usage.gpu.model},
        {LIKE_SIZE, "kernel", now->setup.kernel, then->setup.kernel},
    };
    for (size_t i = 0; i < ARRAY_LENGTH(places); i++)
        if (places[i].now[0] && places[i].then[0] && strcmp(places[i].now, places[i].then) != 0)
            add(both, places[i].likelihood, "Its %s is %s, and was %s.", places[i].noun,
                places[i].now, places[i].then);
    bool is_nodes = verdict->reason == REASON_NODE_FAIL || verdict->reason == REASON_NETWORK ||
                    verdict->hint == HINT_ILLEGAL_INSTRUCTION;
    bool is_other_kind = then->setup.node_cpus > 0 && now->setup.node_cpus != then->setup.node_cpus;
    if (strcmp(now->job.node, then->job.node) != 0)
        add(both, (is_other_kind ? LIKE_PLACE : LIKE_NODE) + (is_nodes ? BONUS : 0),
            "Its node is %s, and was %s%s.", now->job.node, then->job.node,
            is_other_kind ? ", which is of another kind" : "");
}

static bool differ(int64_t digest, int64_t other)
{
    return digest != UNSET && other != UNSET && digest != other;
}

void changes_find(const struct past *past, const struct verdict *verdict, struct report *report)
{
    const struct report *success = &past->success;
    struct comparison both = {report, success, verdict, {.success_ms = success->outcome.end_ms}};
    TEXT_COPY(both.changes.success, job_label(&success->job).text);
    if (past->failures_here > 0)
        add(&both, LIKE_ONE_NODE,
            "Of its latest runs, it has failed only on %s: %" PRId64 " times.", report->job.node,
            past->failures_here + 1);
    if (differ(report->submission.script_digest, success->submission.script_digest))
        add(&both, LIKE_SCRIPT, "Its script has changed.");
    if (past->edited_files[0])
        add(&both, LIKE_SCRIPT, "Of the files that it names, these have changed: %s.",
            past->edited_files);
    if (differ(report->setup.arguments_digest, success->setup.arguments_digest))
        add(&both, LIKE_SCRIPT, "Its script has other arguments.");
    /* A success that an earlier release recorded has no setup. */
    if (success->setup.arguments_digest != UNSET) {
        compare_environments(&both);
        compare_variables(&both);
        compare_programs(&both);
    }
    compare_sizes(&both);
    compare_places(&both);
    if (report->job.array_task_id != success->job.array_task_id)
        add(&both, LIKE_PLACE, "It is another task of the array, which may have other input.");
    if (both.likelihoods[0] == 0)
        add(&both, 1,
            "Nothing that we can see differs: look at its input, or at what it depends on.");
    report->changes = both.changes;
}
