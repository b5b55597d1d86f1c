#include "rules/retry/limits.h"

#include "common/text.h"

#include <stdarg.h>

void ceiling_lower(struct ceiling *ceiling, int64_t amount, const char *format, ...)
{
    if (amount <= 0 || (ceiling->amount > 0 && ceiling->amount <= amount))
        return;
    char source[2 * sizeof ceiling->source];
    va_list arguments;
    va_start(arguments, format);
    vsnprintf(source, sizeof source, format, arguments);
    va_end(arguments);
    ceiling->amount = amount;
    TEXT_COPY(ceiling->source, source);
}

void limits_add_node(struct limits *limits, int64_t mem_mb, int64_t cpus, bool is_other_and_up)
{
    struct node_kind *kind = limits->kinds;
    const struct node_kind *end = kind + limits->kind_count;
    while (kind < end && (kind->mem_mb != mem_mb || kind->cpus != cpus))
        kind++;
    if (kind == limits->kinds + NODE_KINDS_MAX)
        return;
    if (kind == end) {
        *kind = (struct node_kind){mem_mb, cpus};
        limits->kind_count++;
    }
    kind->count++;
    kind->others_up += is_other_and_up;
}

int64_t limits_count_nodes(const struct limits *limits, int64_t mem_mb, int64_t cpus,
                           bool others_up_only)
{
    int64_t count = 0;
    for (const struct node_kind *kind = limits->kinds; kind < limits->kinds + limits->kind_count;
         kind++)
        if (kind->mem_mb >= mem_mb && kind->cpus >= cpus)
            count += others_up_only ? kind->others_up : kind->count;
    return count;
}
