#include "rules/verdict/verdict.h"

#include "common/text.h"

#include <stdarg.h>
#include <string.h>

static void add_word(struct ask_text *words, const char *option, const char *value)
{
    if (*value)
        TEXT_APPEND(words->text, "%s%s%s", words->text[0] ? " " : "", option, value);
}

struct ask_text ask_format(const struct ask *ask)
{
    struct ask_text words = ask->as_stored;
    if (words.text[0])
        return words;
    for (enum resource resource = 0; resource < RESOURCE_COUNT; resource++)
        if (ask->amounts[resource] > 0)
            add_word(&words, "",
                     resource_option(resource, ask->amounts[resource], ask->mem_per_cpu_mb,
                                     ask->mem_per_gpu_mb)
                         .text);
    add_word(&words, "--mem-guard=", ask->guard.text);
    add_word(&words, "--exclude=", ask->exclude);
    return words;
}

bool ask_is_only_for(const struct ask *ask, enum resource resource)
{
    for (enum resource other = 0; other < RESOURCE_COUNT; other++)
        if ((ask->amounts[other] > 0) != (other == resource))
            return false;
    return !ask->guard.text[0] && !ask->exclude[0];
}

static const struct field advice_fields[] = {
    TEXT_FIELD(struct verdict, advice),
    NUMBER_FIELD(struct verdict, ask.amounts),
    NUMBER_FIELD(struct verdict, ask.mem_per_cpu_mb),
    NUMBER_FIELD(struct verdict, ask.mem_per_gpu_mb),
    FIELD_NAMED("ask.guard", struct verdict, ask.guard.text, FIELD_IS_TEXT),
    TEXT_FIELD(struct verdict, ask.exclude),
    FIELD_NAMED("ask", struct verdict, ask.as_stored.text, FIELD_IS_TEXT),
    {NULL},
};

void verdict_cite(struct verdict *verdict, const char *format, ...)
{
    char sentence[2 * SENTENCE_SIZE];
    va_list arguments;
    va_start(arguments, format);
    vsnprintf(sentence, sizeof sentence, format, arguments);
    va_end(arguments);
    for (size_t i = 0; i < EVIDENCE_MAX; i++) {
        if (!verdict->evidence[i][0]) {
            TEXT_COPY(verdict->evidence[i], sentence);
            return;
        }
    }
}

void verdict_quote(struct verdict *verdict, const char *lead, const char *line)
{
    size_t i = 0;
    while (i < QUOTED_MAX && verdict->quoted[i][0] && strcmp(verdict->quoted[i], line) != 0)
        i++;
    if (i == QUOTED_MAX || verdict->quoted[i][0] || !line[0])
        return;
    TEXT_COPY(verdict->quoted[i], line);
    verdict_cite(verdict, "%s: %s", lead, line);
}

bool verdict_is_curable(const struct verdict *verdict)
{
    const char *changes = hints[verdict->hint].retry;
    return changes ? strcmp(changes, "never") != 0 : reason_is_curable(verdict->reason);
}

const char *verdict_phrase(const struct verdict *verdict)
{
    return verdict->hint == HINT_RESUMED         ? "ended a slice of its run"
           : verdict->hint == HINT_SELF_REQUEUED ? "requeued itself"
                                                 : reason_phrases[verdict->reason];
}

const char *verdict_confidence(const struct verdict *verdict)
{
    return verdict->certain ? "certain" : "likely";
}

static json_t *list_of(const char (*sentences)[SENTENCE_SIZE], size_t most)
{
    json_t *list = json_array();
    for (size_t i = 0; i < most && sentences[i][0]; i++)
        json_array_append_new(list, json_string(sentences[i]));
    return list;
}

json_t *verdict_evidence_json(const struct verdict *verdict)
{
    return list_of(verdict->evidence, EVIDENCE_MAX);
}

json_t *verdict_quoted_json(const struct verdict *verdict)
{
    return list_of(verdict->quoted, QUOTED_MAX);
}

json_t *verdict_to_json(const struct verdict *verdict)
{
    struct verdict stored = *verdict;
    stored.ask.as_stored = ask_format(&verdict->ask);
    json_t *object = fields_to_json(advice_fields, &stored);
    if (verdict->hint != HINT_NONE)
        json_object_set_new(object, "hint", json_string(hints[verdict->hint].name));
    json_object_set_new(object, "reason", json_string(reason_names[verdict->reason]));
    json_object_set_new(object, "confidence", json_string(verdict_confidence(verdict)));
    json_object_set_new(object, "evidence", verdict_evidence_json(verdict));
    if (verdict->quoted[0][0])
        json_object_set_new(object, "quoted", verdict_quoted_json(verdict));
    return object;
}

void verdict_from_json(const json_t *object, struct verdict *verdict)
{
    struct error left_empty;
    const char *reason = "";
    const char *confidence = "";
    const char *hint = "";
    json_t *evidence = NULL;
    *verdict = (struct verdict){REASON_UNKNOWN};
    fields_from_json(advice_fields, object, verdict, &left_empty);
    json_unpack((json_t *)object, "{s?s, s?s, s?s, s?o}", "reason", &reason, "hint", &hint,
                "confidence", &confidence, "evidence", &evidence);
    if (TEXT_FIND(reason, reason_names) >= 0)
        verdict->reason = (enum reason)TEXT_FIND(reason, reason_names);
    verdict->hint = hint_find(hint);
    verdict->certain = strcmp(confidence, "certain") == 0;
    for (size_t i = 0; i < EVIDENCE_MAX; i++)
        TEXT_COPY(verdict->evidence[i], json_string_value(json_array_get(evidence, i)));
    for (size_t i = 0; i < QUOTED_MAX; i++)
        TEXT_COPY(verdict->quoted[i],
                  json_string_value(json_array_get(json_object_get(object, "quoted"), i)));
}
