#include "common/records/files.h"

#include "common/text.h"
#include "common/units.h"

#include <string.h>

static const char *const blind_spot_names[BLIND_SPOT_COUNT] = {"", "too-many", "large-folder",
                                                               "unwatched"};
static const char *const lack_names[LACK_COUNT] = {"", "missing", "empty", "stale"};
static const char *const sign_names[SIGN_COUNT] = {"",           "named", "lock",        "changed",
                                                   "not-remade", "grown", "not-renewed", "nested",
                                                   "submitted",  "blind", "cheap"};

/* Its keys begin with "files.", which is the path of its members here. */
struct prefixed {
    struct file_changes files;
};

#define NUMBER(member, ...) NUMBER_FIELD(struct prefixed, files.member, __VA_ARGS__)
#define TEXT(member, ...) TEXT_FIELD(struct prefixed, files.member, __VA_ARGS__)

const struct field file_changes_fields[] = {
    TEXT(set_aside.paths, OWNER),
    NUMBER(set_aside.count, ANYONE),
    TEXT(left_changed.paths, OWNER),
    NUMBER(left_changed.count, ANYONE),
    WORD_FIELD(struct prefixed, files.blind_spot, blind_spot_names, ANYONE),
    NUMBER(has_submitted, ANYONE),
    NUMBER(bars_rerun, ANYONE),
    TEXT(expectations, OWNER),
    WORD_FIELD(struct prefixed, files.sign, sign_names, ANYONE),
    TEXT(leftover, OWNER),
    NUMBER(earlier_need_mb, ANYONE),
    NUMBER(earlier_elapsed_s, ANYONE),
    NUMBER(yield_digests, OWNER),
    WORD_FIELD(struct prefixed, files.lack, lack_names, ANYONE),
    TEXT(lacking, OWNER),
    {NULL},
};

void path_list_add(struct path_list *list, const char *path)
{
    char shown[SHOWN_PATH_SIZE];
    TEXT_COPY(shown, path);
    list->count = max64(0, list->count) + 1;
    if (strlen(list->paths) + strlen(shown) + 1 < sizeof list->paths)
        TEXT_APPEND(list->paths, "%s\n", text_defang(shown));
}

json_t *path_list_to_json(const struct path_list *list)
{
    json_t *array = json_array();
    for (const char *line = list->paths, *end; (end = strchr(line, '\n')); line = end + 1)
        json_array_append_new(array, json_stringn(line, (size_t)(end - line)));
    return array;
}
