#include "plugin/step/step.h"

#include "common/agent_socket.h"
#include "common/clock.h"
#include "common/plugstack.h"
#include "common/text.h"
#include "plugin/agent.h"
#include "plugin/hook.h"
#include "plugin/notice.h"
#include "plugin/request.h"
#include "plugin/site_line.h"
#include "plugin/step/attempt.h"
#include "plugin/step/guard.h"
#include "plugin/step/job_letters.h"
#include "plugin/step/job_memory.h"
#include "plugin/step/observe.h"
#include "plugin/step/rate.h"
#include "plugin/step/reconcile.h"
#include "plugin/stepd_conf.h"
#include "plugin/task/jitter.h"
#include "plugin/task/restore.h"
#include "plugin/task/task_page.h"

#include <string.h>

#define RENAME_DEADLINE_MS SECOND_MS

static struct {
    bool active;
    bool has_agent;
    bool may_have_snapshot; /* the agent has not said */
    struct launch launch;
    struct request request;
    struct step_plan plan;
    struct observation observed;
    struct attempt_start attempt;
    bool has_retries;
    bool jitters;
    struct gres_request gres; /* as the controller has it, where a retry may have changed it */
    int64_t time_limit_s;
    int64_t slot_ms;
    struct task_page *page;
    int page_fd;
    struct job_files files;
    int64_t adopted_tasks;
    int64_t ended_tasks;
    int worst_status;
} step;

/* Only a step that has asked for something that depends on the answer waits for it. */
static void ask_at_start(spank_t spank)
{
    struct question question = agent_question();
    struct agent_answer *answer = &step.attempt.history;
    if (step.launch.is_batch)
        attempt_ask(spank, &step.request, &question);
    if (step.jitters)
        rate_ask(&step.request, step.launch.partition, &question);
    bool may_need_hub = step.launch.is_batch && step.launch.job_node_count > 1 &&
                        step.request.job.stall.idle_ms > 0;
    fields_clear(agent_answer_fields, answer);
    if (question.submission != UNSET || question.rate.interval_us > 0 || may_need_hub)
        *answer = agent_ask(&question);
    request_settle_stall_limits(&step.launch, answer->has_hub == 1, &step.request);
    if (step.launch.is_batch)
        attempt_prepare(spank, &step.launch, &step.request, &step.attempt);
    step.slot_ms = rate_take_answer(&question, answer, &step.request);
}

static void ask_controller(spank_t spank)
{
    char line[OPTIONS_LINE_SIZE];
    options_to_line(&step.request.job, line);
    bool needs_gres = step.launch.is_batch && gpus_may_have_changed(spank, line);
    step.time_limit_s = UNSET;
    if (!needs_gres && !(step.jitters && jitter_needs_controller(&step.request)))
        return;
    struct question question = agent_question();
    question.asks_controller = 1;
    struct agent_answer answer = agent_ask(&question);
    step.time_limit_s = answer.time_limit_s;
    if (needs_gres)
        step.gres = answer.gres;
}

static void only_observe(spank_t spank)
{
    int64_t memory_mb = step.launch.step_mem_mb == UNSET
                            ? job_memory_from_environment(spank, &step.launch)
                            : step.launch.step_mem_mb;
    observe_plan(&step.launch, &step.request, job_memory_usable_mb(memory_mb), &step.observed);
    request_drop_options(&step.request);
}

static bool is_guarded(void)
{
    return step.request.step.guard.mode != GUARD_OFF || step.request.job.guard.mode != GUARD_OFF;
}

static void describe(spank_t spank, struct report *report)
{
    report_init(report);
    launch_describe(spank, &step.launch, report);
    guard_describe(&step.plan.guard, &step.request, &report->request);
    if (step.launch.is_batch)
        attempt_describe(spank, &step.launch, &step.request, &step.attempt, report);
    report->request.has_options = step.request.has_options;
    if (step.launch.is_batch && request_is_default(&step.request, OPTION_STALL_LIMIT))
        report->request.stall_limit_is_default = 1;
    if (step.observed.is_observed == 1) {
        report->observed = step.observed;
        report->policy.retry_is_default = !step.request.asks_for_retries;
    }
    if (step.request.job.given[OPTION_RETRY_KEY])
        job_letters_record_key(spank, &step.launch, step.request.job.text[OPTION_RETRY_KEY],
                               &report->policy);
}

static const char *plugstack_path(void)
{
    if (&slurm_conf && slurm_conf.plugstack)
        return slurm_conf.plugstack;
    return slurm_get_extra_conf_path ? slurm_get_extra_conf_path((char[]){"plugstack.conf"}) : "";
}

static void complete_plan(spank_t spank, struct step_plan *plan)
{
    const struct launch *launch = &step.launch;
    char kind[8] = "";
    int argc = 0;
    char **argv = NULL;
    spank_get_item(spank, S_JOB_ARGV, &argc, &argv);
    launch_read_text(spank, "ENVIRONMENT", kind, sizeof kind);
    TEXT_COPY(plan->name, launch->step_name);
    TEXT_COPY(plan->program, argc > 0 && argv && argv[0] ? basename(argv[0]) : "");
    plan->is_batch = launch->is_batch;
    plan->ends_job = launch_ends_job(launch);
    plan->has_script = strcmp(kind, "BATCH") == 0;
    plan->is_heterogeneous = launch->is_heterogeneous;
    plan->node_count = launch->node_count;
    plan->job_node_count = launch->job_node_count;
    plan->step_id = launch->step_id;
    plan->job_mem_mb = launch->job_mem_mb;
    plan->step_mem_mb = launch->step_mem_mb;
    plan->gpus = gpus_of_step(spank);
    plan->job_is_guarded = is_guarded();
    plan->has_witness = step.request.site.witness;
    plan->slurm_limits_vmem = &slurm_conf && slurm_conf.vsize_factor;
    plan->job_idle_ms = step.request.job.stall.idle_ms;
    plan->step_idle_ms = step.request.step.stall.idle_ms;
    plan->still_ms = step.request.job.stall.still_ms;
    plan->warning = step.attempt.warning;
    plan->takes_snapshots = step.attempt.takes_snapshots;
    plan->expects_snapshot = step.attempt.history.last_was_saved;
    if (is_guarded() || step.jitters || plan->job_idle_ms > 0 || plan->step_idle_ms > 0 ||
        plan->still_ms > 0)
        TEXT_COPY(plan->plugstack, plugstack_path());
}

static void hand_to_agent(spank_t spank)
{
    static struct report description;
    struct job_files *files = &step.files;
    step.page_fd = -1;
    fields_clear(job_files_fields, files);
    launch_read_owner(spank, &files->owner);
    files->secrets = step.launch.secrets;
    TEXT_COPY(files->named_files, step.launch.named_files);
    describe(spank, &description);
    complete_plan(spank, &step.plan);
    if (step.launch.is_batch)
        job_letters_plan_files(spank, &step.launch, &step.request, files, &step.plan);
    if (strcmp(files->folder, description.submission.submit_dir) != 0)
        TEXT_COPY(description.submission.work_dir, files->folder);
    if (step.active && (step.launch.is_batch || step.jitters))
        step.page = task_page_create(spank, step.launch.is_batch, &step.page_fd);
    step.has_agent = true;
    struct agent_answer answer = agent_begin_step(&step.plan, files, &description, step.page_fd);
    step.attempt.has_checkpoint = files->checkpoint[0] && answer.checkpoint_files != 0;
    step.attempt.has_snapshot = files->snapshot[0] && answer.has_snapshot == 1;
    step.may_have_snapshot = files->snapshot[0] && answer.has_snapshot == UNSET;
    if (answer.failure[0])
        notice("--retry-from cannot look at %s.", answer.failure);
}

/* Under mode=off. What an enclosing job had of ours still must not reach this one. */
static void stand_aside(spank_t spank)
{
    request_drop_options(&step.request);
    options_unset(&step.request.job, OPTION_RETRY_KEY);
    guard_plan(spank, &step.launch, &step.request, &step.plan.guard);
    step.plan.is_off = 1;
    if (step.attempt.warning.is_ours)
        hand_to_agent(spank);
    /* Or else the epilog would take it for a job that never started, once we are on again. */
    else if (launch_ends_job(&step.launch))
        agent_socket_mark_unwanted(step.launch.job_id);
}

static void take_part(spank_t spank)
{
    step.active = true;
    if (step.request.site.mode == MODE_OBSERVE)
        only_observe(spank);
    if (is_guarded() && step.launch.job_mem_mb == UNSET)
        job_memory_settle(spank, &step.launch);
    step.jitters = jitter_claim(&step.launch, &step.request);
    if (step.launch.is_batch || step.jitters) {
        ask_at_start(spank);
        ask_controller(spank);
    } else {
        request_settle_stall_limits(&step.launch, false, &step.request);
    }
    guard_plan(spank, &step.launch, &step.request, &step.plan.guard);
    hand_to_agent(spank);
    step.has_retries = step.launch.is_batch && step.page && options_want_retries(&step.request.job);
}

void step_prepare(spank_t spank, int argc, char **argv)
{
    launch_read(spank, &step.launch);
    if (step.launch.is_extern)
        return;
    agent_introduce(spank, &step.launch);
    if (step.launch.is_batch)
        attempt_read_warning(spank, &step.attempt.warning);
    site_line_read(argc, argv, step.launch.partition, true, &step.request.site);
    request_resolve(spank, &step.launch, &step.request);
    if (step.request.site.mode == MODE_OFF)
        stand_aside(spank);
    else
        take_part(spank);
    request_pass_on(spank, &step.launch, &step.request);
}

void step_task_forked(spank_t spank)
{
    /* One task speaks for the step. */
    if (step.launch.node_index > 0 || launch_item(spank, S_TASK_ID) > 0)
        notice_discard();
    if (step.jitters)
        jitter_become_cancellable();
    if (step.jitters && step.page)
        step.page->cancellable_tasks++;
    if (step.attempt.has_snapshot && step.page)
        restore_start_init(&step.files.owner, step.page);
}

static pid_t task_pid(spank_t spank)
{
    pid_t pid = 0;
    spank_get_item(spank, S_TASK_PID, &pid);
    return pid;
}

void step_adopt_task(spank_t spank)
{
    if (!step.active)
        return;
    agent_begin_task(task_pid(spank));
    if (step.page)
        step.page->is_adopted = true;
    /* Slurm delivers a waiting cancel as soon as the last of these callbacks returns. */
    if (++step.adopted_tasks < step.launch.task_count || !step.jitters || !step.page)
        return;
    int64_t deadline_ms = hook_deadline_ms(RENAME_DEADLINE_MS);
    while (step.page->cancellable_tasks < step.adopted_tasks && steady_ms() < deadline_ms)
        sleep_ms(1);
}

static void start_script(spank_t spank)
{
    task_page_fill(spank, step.page);
    if (step.request.site.mode == MODE_ON && (step.has_retries || step.page->restart_count > 0))
        cpus_per_task_reconcile(spank);
    if (step.request.site.mode == MODE_ON && step.page->restart_count > 0)
        gpus_reconcile(spank, &step.launch, &step.gres);
    if (step.has_retries) {
        task_page_find_outputs(step.page);
        attempt_begin(spank, &step.launch, &step.request, &step.attempt, step.page);
    }
    notice_flush();
    /* The job's own output begins only here. */
    task_page_find_outputs(step.page);
    step.page->has_outputs = true;
}

/* The script must not start over on the files of a saved attempt, which nobody has set aside. */
static void stop_at_unclaimed_snapshot(void)
{
    if (step.attempt.history.last_was_saved != 1 && access(step.files.snapshot, F_OK) < 0)
        return;
    notice("This attempt is not run: it is to go on from a snapshot, and retryd did not answer on "
           "this node.");
    notice_flush();
    _exit(EXIT_FAILURE);
}

void step_start_task(spank_t spank)
{
    if (!step.active)
        return;
    if (step.may_have_snapshot)
        stop_at_unclaimed_snapshot();
    if (step.launch.is_batch && step.page)
        start_script(spank);
    notice_flush();
    if (step.jitters) {
        int64_t delay_ms =
            jitter_draw_ms(spank, &step.launch, &step.request, step.time_limit_s, step.slot_ms);
        if (step.page && launch_item(spank, S_TASK_ID) == 0)
            step.page->jitter_ms = delay_ms;
        jitter_wait(spank, delay_ms, step.page);
    }
    if (!step.page || !step.page->is_switched_off)
        guard_limit_task(spank, &step.plan.guard);
    if (step.attempt.has_snapshot)
        restore_replace_script(spank, step.page_fd, step.files.snapshot);
}

void step_task_ended(spank_t spank)
{
    if (!step.active)
        return;
    int status = 0;
    spank_get_item(spank, S_TASK_EXIT_STATUS, &status);
    if (step.worst_status == 0)
        step.worst_status = status;
    agent_end_task(task_pid(spank),
                   ++step.ended_tasks < step.launch.task_count ? UNSET : step.worst_status);
}

void step_finish(spank_t spank)
{
    (void)spank;
    bool has_ended = step.ended_tasks > 0 && step.ended_tasks >= step.launch.task_count;
    /* An srun step is done with at its last task, unless it has a cgroup to be removed. */
    if (step.has_agent && (!has_ended || step_outlasts_tasks(&step.plan)))
        agent_end_step(has_ended ? step.worst_status : UNSET, step.adopted_tasks == 0);
}
