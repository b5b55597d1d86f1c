#include "cli/array/screen.h"

#include "cli/array/lines.h"
#include "cli/array/use.h"
#include "cli/style.h"
#include "common/text.h"
#include "rules/array/groups.h"

#include <inttypes.h>
#include <string.h>

#define GROUPS_SHOWN 8
#define QUOTED_LINES 3
#define NAME_SHOWN 40

static const char *const headings[FATE_COUNT] = {
    [FATE_FAILED] = "Failed",
    [FATE_STOPPED] = "Cancelled or preempted",
    [FATE_RESCUED] = "Rescued by a retry",
    [FATE_WARNED] = "OK, with a warning",
};

struct screen {
    const struct array_view *view;
    struct task_groups groups;
    bool is_cut_short;
};

static void print_title(const struct screen *screen)
{
    const struct array_view *view = screen->view;
    const int64_t *ended = screen->groups.task_counts;
    int64_t succeeded = ended[FATE_RESCUED] + ended[FATE_WARNED] + ended[FATE_SUCCEEDED];
    int64_t total = succeeded + ended[FATE_FAILED] + ended[FATE_STOPPED] + view->waiting->count;
    char name[NAME_SHOWN];
    char others[256] = "";
    TEXT_COPY(name, view->latest->report.job.name);
    if (ended[FATE_FAILED] > 0)
        TEXT_APPEND(others, ", %" PRId64 " failed", ended[FATE_FAILED]);
    if (ended[FATE_STOPPED] > 0)
        TEXT_APPEND(others, ", %" PRId64 " stopped", ended[FATE_STOPPED]);
    for (enum standing standing = 0; standing < STANDING_COUNT; standing++)
        if (view->waiting->tasks[standing].task_count > 0)
            TEXT_APPEND(others, ", %" PRId64 " %s", view->waiting->tasks[standing].task_count,
                        waiting_phrases[standing]);
    print_wrapped(0, 3, "Array %" PRId64 "%s%s%s: %" PRId64 " of %s%" PRId64 " tasks succeeded%s.",
                  view->name->id, name[0] ? " (" : "", name, name[0] ? ")" : "", succeeded,
                  view->name->tasks.task_count > 0 ? "these " : "", total, others);
}

static void write_sizes(const struct task_group *group, char *title, size_t size)
{
    const char *lead = group->fate == FATE_RESCUED ? " with " : ", at ";
    for (enum resource resource = 0; resource < RESOURCE_COUNT; resource++) {
        int64_t asked = group->last->efficiency.asked[resource];
        bool is_short =
            group->example->reason == (resource == RESOURCE_MEM ? REASON_OOM : REASON_TIMEOUT);
        bool is_shown = group->fate == FATE_RESCUED
                            ? asked > group->example->efficiency.asked[resource]
                            : is_short && resource != RESOURCE_CPUS;
        if (!is_shown || asked <= 0)
            continue;
        text_append(title, size, "%s%s%s", lead, efficiency_format(resource, asked).text,
                    resource == RESOURCE_CPUS ? " CPUs" : "");
        lead = " and ";
    }
}

static void write_title(const struct task_group *group, char *title, size_t size)
{
    const struct brief *example = group->example;
    if (group->fate == FATE_WARNED) {
        text_copy(title, size, hints[example->hint].name);
        return;
    }
    text_copy(title, size, reason_names[example->reason]);
    if (group->fate == FATE_RESCUED)
        text_append(title, size, ", then OK");
    else if (group->fate == FATE_FAILED && example->hint != HINT_NONE)
        text_append(title, size, ", %s", hints[example->hint].name);
    else if (example->reason == REASON_ERROR && max64(example->signal, example->exit_code) > 0)
        text_append(title, size, ", %s %" PRId64, example->signal > 0 ? "signal" : "exit code",
                    example->signal > 0 ? example->signal : example->exit_code);
    write_sizes(group, title, size);
}

static void print_group(struct screen *screen, const struct task_group *group, bool has_advice)
{
    static struct attempt attempt;
    const struct array_view *view = screen->view;
    char title[128];
    write_title(group, title, sizeof title);
    screen->is_cut_short |=
        print_tasks(group->fate == FATE_FAILED ? style_of_reason(group->example->reason) : "",
                    title, view->name->id, &group->tasks, view->is_whole);
    if (group->fate != FATE_FAILED && group->fate != FATE_WARNED)
        return;
    print_wrapped(4, QUOTED_LINES, "%s", shape_of(group->example->cause, group->differences).text);
    if (has_advice && array_fetch_attempt(group->example, &attempt))
        print_wrapped(4, QUOTED_LINES, "%s", attempt.verdict.advice);
}

static void print_fate(struct screen *screen, enum fate fate)
{
    size_t count = 0;
    int64_t tasks_left_out = 0;
    if (screen->groups.task_counts[fate] == 0)
        return;
    printf("\n%s:\n", headings[fate]);
    for (size_t i = 0; i < screen->groups.count; i++) {
        const struct task_group *group = &screen->groups.groups[i];
        if (group->fate != fate)
            continue;
        if (++count <= GROUPS_SHOWN || screen->view->is_whole)
            print_group(screen, group, count <= GROUPS_SHOWN);
        else
            tasks_left_out += group->tasks.task_count;
    }
    if (tasks_left_out > 0)
        printf("  And %" PRId64 " more, in smaller groups.\n", tasks_left_out);
    screen->is_cut_short |= tasks_left_out > 0;
}

static void print_waiting(struct screen *screen)
{
    const struct array_view *view = screen->view;
    if (view->waiting->count > 0)
        printf("\nWith no result:\n");
    for (enum standing standing = 0; standing < STANDING_COUNT; standing++)
        if (view->waiting->tasks[standing].task_count > 0)
            screen->is_cut_short |= print_tasks("", waiting_phrases[standing], view->name->id,
                                                &view->waiting->tasks[standing], view->is_whole);
}

static void print_to_paste(const char *lead, const char *text)
{
    bool fits = strlen(lead) + strlen(text) < SCREEN_WIDTH;
    printf("%s%s%s%s%s\n", lead, fits ? " " : "\n  ", style_bold(), text, style_plain());
}

static void print_rerun(const struct screen *screen)
{
    const struct array_view *view = screen->view;
    const struct task_groups *groups = &screen->groups;
    char budget[32] = "";
    int64_t left_out;
    if (groups->curable.task_count == 0)
        return;
    if (groups->retries_needed > 0)
        TEXT_APPEND(budget, " --retry=%" PRId64, groups->retries_needed);
    /* Of a whole array, the command itself picks the curable ones. */
    size_t width = view->is_whole || view->name->tasks.task_count > 0
                       ? SIZE_MAX
                       : SCREEN_WIDTH - strlen("  retryd retry ''") - strlen(budget);
    AUTO_FREE char *list = format_tasks(view->name->id, &groups->curable, width, &left_out);
    AUTO_FREE char *command = NULL;
    if (left_out > 0)
        *strchr(list, '_') = '\0';
    const char *quote = strchr(list, '[') ? "'" : "";
    if (asprintf(&command, "retryd retry %s%s%s%s", quote, list, quote, budget) > 0)
        print_to_paste("To run the curable ones again:", command);
}

static void print_next_time(const struct array_view *view)
{
    struct array_advice advice = array_advice_for(view->latest, view->tasks);
    if (advice.ladder.text[0])
        print_to_paste("Next time start small:", advice.ladder.text);
    if (advice.for_all.text[0])
        print_to_paste(advice.ladder.text[0] ? "Or, with no retries, ask for" : "Next time ask for",
                       advice.for_all.text);
}

void array_print(const struct array_view *view)
{
    struct screen screen = {view};
    task_groups_make(view->tasks, &screen.groups);
    print_title(&screen);
    for (enum fate fate = 0; fate < FATE_SUCCEEDED; fate++)
        print_fate(&screen, fate);
    print_waiting(&screen);
    printf("\nUse of resources:\n");
    print_use(view->name->id, view->tasks);
    putchar('\n');
    if (screen.is_cut_short)
        printf("Some lists are cut short; --all gives them whole.\n");
    print_rerun(&screen);
    print_next_time(view);
    task_groups_free(&screen.groups);
}
