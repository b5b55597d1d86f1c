#include "plugin/agent.h"

#include "common/agent_client.h"
#include "common/agent_socket.h"
#include "common/clock.h"
#include "common/run_folder.h"
#include "common/text.h"
#include "plugin/hook.h"
#include "plugin/site_line.h"

#include <glob.h>
#include <slurm/slurm.h>
#include <sys/resource.h>

/* No descriptor is kept open: under SlurmdParameters=contain_spank, some hooks run in clones. */
static struct {
    struct agent_request who;
    bool has_called;
    bool is_late;
    json_t *beginning; /* what AGENT_STEP_BEGINS had attached */
    int page_fd;
} step;

/* slurm_error() would reach the job's stderr, and the job may have asked for nothing. */
static void log_line(const char *subject, const char *line)
{
    slurm_info("retryd: %s: %s", subject, line);
}

static void identify(spank_t spank, enum agent_verb verb, struct agent_request *request)
{
    agent_request_init(request, verb, launch_item(spank, S_JOB_ID));
    request->uid = launch_item(spank, S_JOB_UID);
    TEXT_COPY(request->node, getenv("SLURMD_NODENAME"));
}

void agent_introduce(spank_t spank, const struct launch *launch)
{
    identify(spank, AGENT_NOTHING, &step.who);
    step.who.stepd_pid = getpid();
    step.who.begins_attempt = launch->is_batch || launch->is_sole_step;
}

static struct agent_answer call(struct agent_request request, json_t *attached, int passed_fd)
{
    struct agent_answer answer;
    bool waits = steady_ms() < request.deadline_ms;
    bool starts_afresh = step.who.begins_attempt == 1 && !step.has_called;
    enum agent_ending ending = agent_call(
        &(struct agent_call){&request, attached, passed_fd, starts_afresh, log_line}, &answer);
    step.has_called = true;
    if (waits)
        step.is_late = ending == AGENT_IS_LATE;
    if (answer.start_ms != UNSET)
        step.who.start_ms = answer.start_ms;
    if (answer.cgroup[0])
        json_object_set_new(json_object_get(step.beginning, "step"), "cgroup",
                            json_string(answer.cgroup));
    return answer;
}

static struct agent_request request_for(enum agent_verb verb)
{
    struct agent_request request = step.who;
    request.verb = verb;
    /* An agent that hangs costs the launch one deadline, and not one for each task. */
    bool is_launching = verb <= AGENT_TASK_BEGINS;
    request.deadline_ms = step.is_late && is_launching ? 0 : hook_deadline_ms(HOOK_LONGEST_MS);
    return request;
}

struct question agent_question(void)
{
    return step.who.question;
}

struct agent_answer agent_ask(const struct question *question)
{
    struct agent_request request = request_for(AGENT_ASK);
    request.question = *question;
    return call(request, NULL, -1);
}

static struct agent_answer begin_step(void)
{
    return call(request_for(AGENT_STEP_BEGINS), step.beginning, step.page_fd);
}

struct agent_answer agent_begin_step(const struct step_plan *plan, const struct job_files *files,
                                     const struct report *description, int page_fd)
{
    step.page_fd = page_fd;
    step.beginning =
        json_pack("{s:o, s:o, s:o}", "step", fields_to_json(step_plan_fields, plan), "files",
                  fields_to_json(job_files_fields, files), "report", report_to_json(description));
    struct agent_request request = request_for(AGENT_STEP_BEGINS);
    /* Only a script needs the answer. An srun step waits for the agent as its first task begins. */
    if (plan->is_batch != 1)
        request.deadline_ms = 0;
    return call(request, step.beginning, page_fd);
}

/* With the job's stderr, which is slurmstepd's own by now. */
static void tell(struct agent_request request)
{
    for (int tries = 0; tries < 2 && call(request, NULL, STDERR_FILENO).needs_step == 1; tries++)
        begin_step();
}

void agent_begin_task(pid_t pid)
{
    struct agent_request request = request_for(AGENT_TASK_BEGINS);
    request.task_pid = pid;
    tell(request);
}

static struct agent_request ending_for(enum agent_verb verb, int64_t status)
{
    struct agent_request request = request_for(verb);
    struct rusage ended = {0};
    getrusage(RUSAGE_CHILDREN, &ended);
    request.status = status;
    request.ended_peak_kb = ended.ru_maxrss;
    return request;
}

void agent_end_task(pid_t pid, int64_t status)
{
    struct agent_request request = ending_for(AGENT_TASK_ENDED, status);
    request.task_pid = pid;
    if (status != UNSET) {
        tell(request);
        return;
    }
    request.deadline_ms = 0;
    call(request, NULL, -1);
}

void agent_end_step(int64_t status, bool had_no_task)
{
    struct agent_request request = ending_for(AGENT_STEP_ENDED, status);
    request.had_no_task = had_no_task;
    tell(request);
}

static bool is_off(int argc, char **argv)
{
    static struct site site;
    site_line_read(argc, argv, getenv("SLURM_JOB_PARTITION"), false, &site);
    return site.mode == MODE_OFF;
}

void agent_tell_epilog(spank_t spank, int argc, char **argv)
{
    struct agent_request request;
    struct agent_answer answer;
    identify(spank, AGENT_EPILOG, &request);
    enum agent_presence presence = agent_socket_find(request.job_id);
    /* A job that began before the site was switched off is still recorded. */
    if (presence == AGENT_IS_ABSENT && is_off(argc, argv))
        return;
    hook_begin_in_epilog();
    request.deadline_ms = hook_deadline_ms(HOOK_LONGEST_MS);
    TEXT_COPY(request.nodes, getenv("SLURM_NODELIST"));
    if (presence == AGENT_IS_UNWANTED ||
        agent_call(&(struct agent_call){&request, NULL, -1, false, log_line}, &answer) ==
            AGENT_FAILED)
        agent_socket_remove(request.job_id);
}

/* Nodes and partitions may have changed with slurm.conf. */
static void drop_cache(void)
{
    glob_t files = {0};
    glob(CACHE_FOLDER "/*", 0, NULL, &files);
    for (size_t i = 0; i < files.gl_pathc; i++)
        unlink(files.gl_pathv[i]);
    globfree(&files);
}

void agent_start_slurmd(int argc, char **argv)
{
    struct site site;
    hook_begin_in_slurmd();
    site_line_read(argc, argv, NULL, true, &site);
    drop_cache();
    agent_recover("", hook_deadline_ms(HOOK_LONGEST_MS), log_line);
    if (access(WITNESS_PATH, X_OK) == 0)
        helper_run(WITNESS_PATH, site.witness ? "on" : "off", "slurmd",
                   hook_deadline_ms(HOOK_LONGEST_MS), log_line);
}
