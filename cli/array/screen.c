#include "cli/array/screen.h"

#include "cli/array/lines.h"
#include "cli/array/use.h"
#include "cli/resubmit.h"
#include "cli/style.h"
#include "common/text.h"
#include "rules/array/groups.h"
#include "rules/array/stampede.h"

#include <inttypes.h>
#include <string.h>

#define GROUPS_SHOWN 8
#define EXAMPLES_SHOWN 2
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
    struct task_list rest; /* that --fail-fast has cancelled */
    struct attempt canceller;
    bool is_cut_short;
};

/* Several tasks may each have cancelled some. */
static void read_rest(struct screen *screen)
{
    const struct tasks *tasks = screen->view->tasks;
    struct error is_ours;
    g_autoptr(GString) rest = g_string_new("");
    for (size_t i = 0; i < tasks->count; i++)
        if (tasks->tasks[i].last->has_cancelled == 1 &&
            array_fetch_attempt(tasks->tasks[i].last, &screen->canceller))
            g_string_append_printf(rest, "%s%s", rest->len ? "," : "",
                                   screen->canceller.report.policy.cancelled_tasks);
    if (rest->len > 0)
        task_list_parse(rest->str, &screen->rest, &is_ours);
}

/* Slurm keeps no record of a task that is cancelled before it has one of its own. */
static int64_t count_unrecorded(const struct screen *screen)
{
    const struct array_view *view = screen->view;
    int64_t count = 0;
    const struct task_range *range;
    for (size_t i = 0; (range = task_list_range(&screen->rest, i)); i++)
        for (int64_t id = range->first; id <= range->last; id++)
            count += job_name_has(view->name, id) && !tasks_find(view->tasks, id) &&
                     !task_list_has(&view->waiting->tasks[STANDING_CANCELLED], id);
    return count;
}

static void print_title(const struct screen *screen)
{
    const struct array_view *view = screen->view;
    const int64_t *ended = screen->groups.task_counts;
    int64_t succeeded = ended[FATE_RESCUED] + ended[FATE_WARNED] + ended[FATE_SUCCEEDED];
    int64_t unrecorded = count_unrecorded(screen);
    int64_t total =
        succeeded + ended[FATE_FAILED] + ended[FATE_STOPPED] + view->waiting->count + unrecorded;
    char name[NAME_SHOWN];
    char others[256] = "";
    TEXT_COPY(name, view->latest->report.job.name);
    if (ended[FATE_FAILED] > 0)
        TEXT_APPEND(others, ", %" PRId64 " failed", ended[FATE_FAILED]);
    if (ended[FATE_STOPPED] > 0)
        TEXT_APPEND(others, ", %" PRId64 " stopped", ended[FATE_STOPPED]);
    for (enum standing standing = 0; standing < STANDING_COUNT; standing++) {
        int64_t count = view->waiting->tasks[standing].task_count +
                        (standing == STANDING_CANCELLED ? unrecorded : 0);
        if (count > 0)
            TEXT_APPEND(others, ", %" PRId64 " %s", count, waiting_phrases[standing]);
    }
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
        text_copy(title, size, hints[example->hint].phrase);
        return;
    }
    text_copy(title, size, reason_names[example->reason]);
    if (group->fate == FATE_RESCUED)
        text_append(title, size, ", then OK");
    else if (group->fate == FATE_FAILED && hints[example->hint].phrase[0])
        text_append(title, size, ", %s", hints[example->hint].phrase);
    else if (example->reason == REASON_ERROR && max64(example->signal, example->exit_code) > 0)
        text_append(title, size, ", %s %" PRId64, example->signal > 0 ? "signal" : "exit code",
                    example->signal > 0 ? example->signal : example->exit_code);
    write_sizes(group, title, size);
}

/* The own lines of its first tasks, as far as they differ; or with --all, of each. */
static void print_examples(const struct array_view *view, const struct task_group *group)
{
    const char *last_shown = "";
    size_t left = view->is_whole ? SIZE_MAX : EXAMPLES_SHOWN;
    for (size_t i = 0; i < view->tasks->count && left > 0; i++) {
        const struct brief *last = view->tasks->tasks[i].last;
        if (!task_list_has(&group->tasks, last->task) ||
            (!view->is_whole && strcmp(last->cause, last_shown) == 0))
            continue;
        print_wrapped(4, QUOTED_LINES, "%s%" PRId64 "_%" PRId64 ": %s",
                      view->is_whole ? "" : "As in ", view->name->id, last->task, last->cause);
        last_shown = last->cause;
        left--;
    }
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
    if (group->differences)
        print_examples(view, group);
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
        if (++count <= GROUPS_SHOWN || screen->view->is_whole || group->is_curable)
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

/* True if retries have cured none of its tasks, so that no size can be advised. */
static bool print_if_hopeless(const struct task_groups *groups)
{
    int64_t tried = 0;
    for (size_t i = 0; i < groups->count; i++)
        tried = max64(tried, groups->groups[i].tried_in_vain);
    if (tried > 0)
        print_wrapped(0, 3,
                      "No task has succeeded, and %" PRId64
                      " have failed alike after every retry, so more of the same "
                      "will hardly help. Try one task by itself.",
                      tried);
    return tried > 0;
}

static void print_rest(const struct screen *screen)
{
    const struct report *report = &screen->canceller.report;
    struct error not_stored;
    if (screen->rest.task_count == 0)
        return;
    AUTO_FREE char *tasks = task_list_format(&screen->rest, SIZE_MAX, NULL);
    json_auto_t *added = json_pack("[o]", resubmit_array_option(report, tasks));
    json_auto_t *words = resubmit_command(report, added, &not_stored);
    g_autofree char *command = words_for_shell(words ? words : added);
    print_to_paste(words ? "--fail-fast cancelled the rest. To submit it, in the same folder:"
                         : "--fail-fast cancelled the rest. Submit it with",
                   command);
}

static void print_stampede(const struct tasks *tasks)
{
    struct stampede stampede = stampede_of(tasks);
    char option[48] = "";
    if (stampede.slow_tasks == 0)
        return;
    print_wrapped(0, 3, "%" PRId64 " tasks began together, and each first waited about %s for I/O.",
                  stampede.slow_tasks,
                  format_duration(stampede.wait_ms / SECOND_MS * SECOND_MS).text);
    if (stampede.per_second >= 2)
        TEXT_APPEND(option, "--start-rate=%d/s", (int)stampede.per_second);
    else
        TEXT_APPEND(option, "--start-rate=%d/m", MAX(1, (int)(60 * stampede.per_second)));
    print_to_paste("To start them no faster than they got through, add", option);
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
    read_rest(&screen);
    print_title(&screen);
    for (enum fate fate = 0; fate < FATE_SUCCEEDED; fate++)
        print_fate(&screen, fate);
    print_waiting(&screen);
    print_use(view->name->id, view->tasks);
    putchar('\n');
    if (screen.is_cut_short)
        printf("Some lists are cut short; --all gives them whole.\n");
    print_stampede(view->tasks);
    print_rest(&screen);
    print_rerun(&screen);
    if (!print_if_hopeless(&screen.groups))
        print_next_time(view);
    task_groups_free(&screen.groups);
    task_list_free(&screen.rest);
}
