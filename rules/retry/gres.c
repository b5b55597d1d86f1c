#include "rules/retry/gres.h"

#include "common/text.h"
#include "common/units.h"

#include <ctype.h>
#include <string.h>

struct gres {
    char name[64];
    char type[64];
    int64_t count;
};

/* "4" or "4G". A type may begin with a digit too, as in 1g.5gb. */
static bool read_count(const char *word, int64_t *count)
{
    static const char units[] = "KMGT";
    size_t digits = strspn(word, "0123456789");
    const char *unit = word[digits] ? strchr(units, toupper((unsigned char)word[digits])) : NULL;
    if (digits == 0 || digits > 6 || word[digits + (unit != NULL)])
        return false;
    *count = strtoll(word, NULL, 10) << (unit ? 10 * (unit - units + 1) : 0);
    return true;
}

/* Reads NAME[:TYPE][:COUNT][(SOCKETS)], and moves past its comma. False at the end of the list. */
static bool next_gres(const char **list, struct gres *gres)
{
    char item[160] = "";
    if (!**list)
        return false;
    size_t length = strcspn(*list, ",(");
    TEXT_APPEND(item, "%.*s", (int)length, *list);
    *list += length;
    *list += **list == '(' ? strcspn(*list, ")") : 0;
    *list += strspn(*list, "),");

    /* Slurm writes a job's as gres:NAME before 23.11, and as gres/NAME since. */
    char *rest =
        item +
        (text_starts_with(item, "gres:") || text_starts_with(item, "gres/") ? strlen("gres:") : 0);
    *gres = (struct gres){.count = 1};
    TEXT_COPY(gres->name, strsep(&rest, ":="));
    for (const char *word; (word = strsep(&rest, ":="));)
        if (!read_count(word, &gres->count) && strcmp(word, "no_consume") != 0)
            TEXT_COPY(gres->type, word);
    return true;
}

bool gres_satisfy(const char *node_gres, const char *wanted, int64_t nodes)
{
    for (struct gres want; next_gres(&wanted, &want);) {
        int64_t count = 0;
        const char *list = node_gres;
        for (struct gres has; next_gres(&list, &has);)
            if (strcmp(has.name, want.name) == 0 &&
                (!want.type[0] || strcmp(has.type, want.type) == 0))
                count = min64(INT64_MAX / 2, count + has.count);
        /* Nodes may hold unequal shares, so each is sure to need only one. */
        if (!strchr(want.name, '/') && count < (nodes > 1 ? min64(1, want.count) : want.count))
            return false;
    }
    return true;
}
