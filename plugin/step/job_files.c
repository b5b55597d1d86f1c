#include "plugin/step/job_files.h"

#include "common/clock.h"
#include "common/text.h"
#include "plugin/agent.h"
#include "plugin/notice.h"
#include "plugin/step/job_letters.h"
#include "plugin/worker.h"

#include <stdatomic.h>
#include <string.h>

#define LOOKS_PER_STALL_LIMIT 10
#define FIRST_INTERVAL_MS (5 * SECOND_MS)
#define LONGEST_INTERVAL_MS MINUTE_MS
/* A large folder is looked at less often, to keep its file server busy for this part of the time.
 */
#define LOOKING_SHARE 20

static struct {
    struct agent_request request;
    const struct task_page *page;
    int64_t limit_ms;
    struct listing first;
    char name[JOB_PATH_SIZE];
    bool has_started;

    /* The thread's own. */
    int64_t start_ms;
    int64_t digest;

    /* On the steady clock, but for the last. */
    _Atomic int64_t changed_ms;
    _Atomic int64_t looked_ms;
    _Atomic int64_t checkpoint_ms;
    _Atomic bool has_ended;
} files;

static bool expand(spank_t spank, const struct launch *launch, enum option_id id,
                   const char *pattern, char path[JOB_PATH_SIZE])
{
    struct job_letters letters;
    struct error error;
    job_letters_read(spank, launch, &letters);
    if (job_path_expand(pattern, &letters.values, path, &error))
        return true;
    path[0] = '\0';
    notice("--%s is ignored: %s", option_specs[id].name, error.text);
    return false;
}

void job_files_resolve(spank_t spank, const struct launch *launch, struct request *request,
                       const struct agent_request *job)
{
    const struct options *options = &request->job;
    const struct stall_option *stall = &options->stall;
    bool resumes = options->given[OPTION_RETRY_FROM] && options_want_retries(options);
    if (!resumes && stall->still_ms == 0)
        return;
    files.request = *job;
    if (resumes)
        expand(spank, launch, OPTION_RETRY_FROM, options->text[OPTION_RETRY_FROM],
               files.request.checkpoint);
    if (stall->file[0] &&
        !expand(spank, launch, OPTION_STALL_LIMIT, stall->file, files.request.watched_file))
        return;
    files.request.watches_output = stall->output;
    files.request.tells_failure = !request_is_default(request, OPTION_STALL_LIMIT);
    files.limit_ms = stall->still_ms;
}

bool job_files_begin(const struct task_page *page)
{
    files.page = page;
    if (!files.request.checkpoint[0])
        return false;
    char path[JOB_PATH_SIZE];
    TEXT_COPY(path, files.request.checkpoint);
    for (char *rest = path, *part; (part = strsep(&rest, "/"));)
        if (part[strspn(part, ".")])
            TEXT_COPY(files.name, part);
    files.request.verb = AGENT_FIRST_LOOK;
    struct agent_answer answer = agent_run(&files.request);
    files.first = answer.listing;
    files.checkpoint_ms = answer.listing.changed_ms;
    if (answer.failure[0])
        notice("--retry-from cannot look at %s.", answer.failure);
    return true;
}

void job_files_describe(struct checkpoint *checkpoint)
{
    TEXT_COPY(checkpoint->path, files.request.checkpoint);
    checkpoint->first = files.first;
}

const char *job_files_checkpoint_name(void)
{
    return files.name;
}

bool job_files_has_checkpoint(void)
{
    return files.request.checkpoint[0] && files.first.files != 0;
}

static int64_t look(void)
{
    if (files.has_ended)
        return WORKER_IDLE;
    int64_t before_ms = steady_ms();
    files.request.verb = AGENT_LOOK_AT_FILES;
    task_page_copy_outputs(files.page, &files.request);
    struct agent_answer answer = agent_run_in_thread(&files.request);
    int64_t now_ms = steady_ms();
    if (answer.listing.digest != UNSET)
        files.checkpoint_ms = answer.listing.changed_ms;
    if (answer.signs_digest == UNSET || answer.signs_digest != files.digest || files.looked_ms == 0)
        files.changed_ms = now_ms;
    files.digest = answer.signs_digest;
    files.looked_ms = before_ms;
    files.request.tells_failure &= !answer.failure[0];

    int64_t interval_ms = files.limit_ms > 0
                              ? max64(SECOND_MS, files.limit_ms / LOOKS_PER_STALL_LIMIT)
                              : max64(FIRST_INTERVAL_MS, (now_ms - files.start_ms) / LOOKING_SHARE);
    /* Starting the agent is no load on the file server. */
    int64_t cost_ms = now_ms - before_ms - SECOND_MS / 2;
    return now_ms + max64(min64(LONGEST_INTERVAL_MS, interval_ms), cost_ms * LOOKING_SHARE);
}

void job_files_record(struct job_usage *usage)
{
    static struct worker worker = {look};
    if (files.request.checkpoint[0])
        usage->checkpoint_ms = files.checkpoint_ms;
    if (files.limit_ms > 0 && files.looked_ms > 0)
        usage->progress_ms = wall_ms() - (steady_ms() - files.changed_ms);
    /* The script's task says where the output is. */
    if (files.has_started || !files.page || !files.page->has_outputs ||
        (!files.request.checkpoint[0] && files.limit_ms == 0))
        return;
    files.has_started = true;
    files.start_ms = steady_ms();
    worker_call(&worker, NULL, 0, 0);
}

int64_t job_files_still_ms(bool is_paused)
{
    static int64_t paused_ms;
    int64_t looked_ms = files.looked_ms;
    if (is_paused)
        paused_ms = steady_ms();
    return looked_ms - max64(paused_ms, files.changed_ms);
}

void job_files_end(void)
{
    files.has_ended = true;
}
