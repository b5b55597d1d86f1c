#include "plugin/agent.h"

#include "common/agent_client.h"
#include "common/clock.h"
#include "plugin/hook.h"
#include "plugin/worker.h"

#include <slurm/spank.h>

/* The thread's own wait ends first, so that what the agent has said is logged. */
#define THREAD_LEAD_MS 50

static struct worker worker;

/* slurm_error() would reach the job's stderr, and the job may have asked for nothing. */
static void log_line(const char *subject, const char *line)
{
    slurm_info("retryd: %s: %s", subject, line);
}

struct call {
    struct agent_request request;
    struct agent_answer answer;
};

static void make_call(intptr_t argument)
{
    struct call *call = (struct call *)argument; /* NOLINT(performance-no-int-to-ptr) */
    agent_call(&call->request, NULL, STDERR_FILENO, log_line, &call->answer);
}

void agent_prepare(void)
{
    worker_prepare(&worker);
}

struct agent_answer agent_run(const struct agent_request *request)
{
    struct agent_answer answer;
    fields_clear(agent_answer_fields, &answer);
    int64_t deadline_ms = hook_deadline_ms(HOOK_LONGEST_MS);
    struct call *call = malloc(sizeof *call);
    if (!call)
        return answer;
    call->request = *request;
    call->request.deadline_ms = deadline_ms - THREAD_LEAD_MS;
    /* A call that is late stays the thread's. */
    if (worker_call(&worker, make_call, (intptr_t)call, deadline_ms)) {
        answer = call->answer;
        free(call);
    }
    return answer; /* NOLINT(clang-analyzer-unix.Malloc) */
}

struct agent_answer agent_run_in_thread(const struct agent_request *request)
{
    struct call call = {*request};
    call.request.deadline_ms = steady_ms() + HOOK_LONGEST_MS;
    make_call((intptr_t)&call);
    return call.answer;
}

void agent_run_program(const char *path, const char *argument)
{
    helper_run(path, argument, "slurmd", hook_deadline_ms(HOOK_LONGEST_MS), log_line);
}

void agent_resume_retries(void)
{
    agent_call_resume("", hook_deadline_ms(HOOK_LONGEST_MS), log_line);
}
