#include "rules/verdict/file_rules.h"

#include "common/text.h"
#include "common/units.h"
#include "rules/files/touched.h"
#include "rules/verdict/evidence.h"

#include <inttypes.h>
#include <string.h>

#define NAMES_SIZE 280

static const char *const signs[SIGN_COUNT] = {
    [SIGN_NAMED] = "Its output complains of what an earlier attempt had left",
    [SIGN_LOCK] = "An earlier attempt had left a lock",
    [SIGN_CHANGED] = "It began with a file that had changed during an earlier attempt",
    [SIGN_NOT_REMADE] = "It did not write again all that was set aside from an earlier attempt",
    [SIGN_GROWN] = "It may have added to what an earlier attempt had written",
    [SIGN_NOT_RENEWED] = "It kept a file that an earlier attempt may have left half-written",
    [SIGN_NESTED] = "It seems to have copied a folder into an earlier attempt's copy",
    [SIGN_SUBMITTED] = "An earlier attempt had submitted jobs, which may now run twice",
    [SIGN_BLIND] = "An earlier attempt may have changed files that we could not follow",
};

static const char *const blind_spots[BLIND_SPOT_COUNT] = {
    [BLIND_TOO_MANY] = "It wrote more files than we can follow.",
    [BLIND_LARGE_FOLDER] = "Its working folder is too large for us to see what it changed there.",
    [BLIND_UNWATCHED] = "We could not follow all that it did to its files.",
};

/* As its owner would type it. */
static const char *short_path(const struct evidence *evidence, const char *path)
{
    const char *folder = evidence->submission->submit_dir;
    return path_is_within(path, folder) && path[strlen(folder)] == '/' ? path + strlen(folder) + 1
                                                                       : path;
}

bool lacks_its_result(const struct evidence *evidence, struct verdict *verdict)
{
    static const char *const lacks[LACK_COUNT] = {"", "is missing", "is empty",
                                                  "is older than the job"};
    const struct file_changes *files = evidence->files;
    if (evidence->outcome->exit_code != 0 || files->lack == LACK_NOTHING)
        return false;
    verdict_cite(verdict, "It exited with code 0, but %s, which --yields names, %s.",
                 short_path(evidence, files->lacking), lacks[files->lack]);
    cite_death(evidence->output, verdict);
    return conclude_with_hint(verdict, HINT_MISSING_RESULT, true);
}

static void cite_sign(const struct evidence *evidence, struct verdict *verdict)
{
    const struct file_changes *files = evidence->files;
    if (files->sign != SIGN_CHEAP)
        verdict_cite(verdict, "%s%s%s.", signs[files->sign], files->leftover[0] ? ": " : "",
                     short_path(evidence, files->leftover));
    else if (files->earlier_need_mb > 0)
        verdict_cite(verdict, "It used only %s, where an earlier attempt ran out of %s.",
                     format_size(divide_up(evidence->usage->peak_kb, KIB)).text,
                     format_size(files->earlier_need_mb).text);
    else
        verdict_cite(verdict, "It ran for only %s, where an earlier attempt ran out of %s.",
                     format_clock(evidence->outcome->elapsed_s).text,
                     format_clock(files->earlier_elapsed_s).text);
}

bool failed_on_leftover(const struct evidence *evidence, struct verdict *verdict)
{
    if (!has_failed(evidence) || evidence->outcome->exit_code == 0 ||
        evidence->files->sign == SIGN_NONE)
        return false;
    cite_sign(evidence, verdict);
    cite_cause(evidence, verdict);
    cite_exit(evidence, verdict);
    return conclude_with_hint(verdict, HINT_LEFTOVERS, false);
}

bool succeeded_on_leftover(const struct evidence *evidence, struct verdict *verdict)
{
    if (evidence->outcome->exit_code != 0 || evidence->files->sign == SIGN_NONE)
        return false;
    cite_sign(evidence, verdict);
    cite_exit(evidence, verdict);
    advise(verdict, "Its results may differ from those of a single run. Check them.");
    verdict->hint = HINT_LEFTOVERS;
    return conclude(verdict, REASON_OK, false);
}

static void cite_list(const struct evidence *evidence, const char *lead,
                      const struct path_list *list, struct verdict *verdict)
{
    char paths[FILE_LIST_SIZE];
    char names[NAMES_SIZE] = "";
    int64_t unnamed = list->count;
    if (list->count <= 0)
        return;
    TEXT_COPY(paths, list->paths);
    for (char *rest = paths, *path; (path = strsep(&rest, "\n")) && *path; unnamed--) {
        if (names[0] && strlen(names) + strlen(short_path(evidence, path)) + 2 >= sizeof names)
            break;
        TEXT_APPEND(names, "%s%s", names[0] ? ", " : "", short_path(evidence, path));
    }
    if (unnamed > 0)
        verdict_cite(verdict, "%s: %s and %" PRId64 " more.", lead, names, unnamed);
    else
        verdict_cite(verdict, "%s: %s.", lead, names);
}

void add_files_to_verdict(const struct evidence *evidence, struct verdict *verdict)
{
    const struct file_changes *files = evidence->files;
    char lead[80] = "";
    TEXT_APPEND(lead, "Set aside before the next attempt, as NAME.attempt%" PRId64,
                attempt_number(evidence->job));
    cite_list(evidence, lead, &files->set_aside, verdict);
    cite_list(evidence,
              files->bars_rerun == 1 ? "Changed while it ran"
                                     : "Changed while it ran, and not undone",
              &files->left_changed, verdict);
    if (files->has_submitted == 1)
        verdict_cite(verdict, "It had submitted other jobs, and a rerun would submit them again.");
    if (files->blind_spot != BLIND_NOWHERE)
        verdict_cite(verdict, "%s", blind_spots[files->blind_spot]);
    if (files->bars_rerun == 1)
        TEXT_APPEND(verdict->advice, "%sOnce a rerun can do no harm, type: retryd retry %s",
                    verdict->advice[0] ? " " : "", job_label(evidence->job).text);
}
