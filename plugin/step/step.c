#include "plugin/step/step.h"

#include "common/clock.h"
#include "common/job_state_file.h"
#include "common/text.h"
#include "plugin/agent.h"
#include "plugin/hook.h"
#include "plugin/notice.h"
#include "plugin/site_line.h"
#include "plugin/step/attempt.h"
#include "plugin/step/failed_step.h"
#include "plugin/step/gpus.h"
#include "plugin/step/job_files.h"
#include "plugin/step/job_letters.h"
#include "plugin/step/job_memory.h"
#include "plugin/step/observe.h"
#include "plugin/step/oom_guard.h"
#include "plugin/step/peers.h"
#include "plugin/step/rate.h"
#include "plugin/step/sampler.h"
#include "plugin/step/site_switch.h"
#include "plugin/step/success.h"
#include "plugin/step/time_limit.h"
#include "plugin/step/warning.h"
#include "plugin/task/cpus_per_task.h"
#include "plugin/task/jitter.h"
#include "plugin/task/task_page.h"
#include "plugin/variables.h"

#include <signal.h>
#include <string.h>
#include <sys/wait.h>

#define RENAME_DEADLINE_MS SECOND_MS

static struct {
    bool active;
    struct launch launch;
    struct request request;
    struct guard guard;
    struct observation observed;
    struct attempt_start attempt;
    bool has_retries;
    bool jitters;
    bool has_gpus;
    bool starts_gpu_sampler;
    struct gres_request gres; /* as the controller has it, where a retry may have changed it */
    int64_t time_limit_s;
    int64_t slot_ms;
    struct agent_request agent_request; /* who the job is */
    struct task_page *page;
    bool in_batch_job;
    bool cap_failed;
    int64_t adopted_tasks;
    int64_t ended_tasks;
    int worst_status;
    bool ended_by_itself;
} step;

/* Reopen the file: flock() is per open file, so a shared descriptor would not exclude the sampler.
 */
static void edit_job_state(spank_t spank, void (*edit)(spank_t spank, struct report *report))
{
    struct report report;
    struct error error;
    AUTO_CLOSE int fd = job_state_create(step.launch.job_id, &error);
    bool has_time = hook_deadline_ms(HOOK_LONGEST_MS) - steady_ms() > JOB_STATE_INSIST_MS;
    if (fd >= 0 && job_state_begin(fd, has_time ? LOCKED_INSIST : LOCKED_SKIP, &report, &error)) {
        edit(spank, &report);
        if (job_state_commit(fd, &report, &error))
            return;
    }
    slurm_info("retryd: %s", error.text);
}

static struct agent_answer run_agent(enum agent_verb verb, int64_t step_id)
{
    struct agent_request agent_request = step.agent_request;
    agent_request.verb = verb;
    agent_request.step_id = step_id;
    agent_request.ended_by_itself = step.ended_by_itself;
    if (step.page)
        task_page_copy_outputs(step.page, &agent_request);
    return agent_run(&agent_request);
}

static void record_start(spank_t spank, struct report *report)
{
    if (report->job.start_ms == UNSET)
        report->job.start_ms = wall_ms();
    launch_describe(spank, &step.launch, report);
    guard_describe(&step.guard, &step.request, &report->request);
    if (step.launch.is_batch)
        attempt_describe(spank, &step.launch, &step.request, &step.attempt, report);
    report->request.has_options = max64(report->request.has_options, step.request.has_options);
    if (step.launch.is_batch && request_is_default(&step.request, OPTION_STALL_LIMIT))
        report->request.stall_limit_is_default = 1;
    if (step.observed.is_observed == 1 && report->observed.is_observed != 1) {
        report->observed = step.observed;
        report->policy.retry_is_default = !step.request.asks_for_retries;
    }
    if (step.request.job.given[OPTION_RETRY_KEY])
        job_letters_record_key(spank, &step.launch, step.request.job.text[OPTION_RETRY_KEY],
                               &report->policy);
    TEXT_COPY(report->job.node, getenv("SLURMD_NODENAME"));
    step.starts_gpu_sampler = gpus_record(spank, &report->usage.gpu);
    step.has_gpus = report->usage.gpu.held > 0;
    step.in_batch_job = report->job.batch == 1;
}

static void record_checkpoint(spank_t spank, struct report *report)
{
    (void)spank;
    job_files_describe(&report->checkpoint);
}

/* Only a step that has asked for something that depends on the answer waits for it. */
static void ask_at_start(spank_t spank)
{
    struct agent_request agent_request = step.agent_request;
    struct agent_answer *answer = &step.attempt.history;
    if (step.launch.is_batch)
        attempt_ask(spank, &step.request, &agent_request);
    if (step.jitters)
        rate_ask(&step.request, step.launch.partition, &agent_request);
    bool may_need_hub = step.launch.is_batch && step.launch.job_node_count > 1 &&
                        step.request.job.stall.idle_ms > 0;
    fields_clear(agent_answer_fields, answer);
    if (agent_request.submission != UNSET || agent_request.rate.interval_us > 0 || may_need_hub)
        *answer = agent_run(&agent_request);
    request_settle_stall_limits(&step.launch, answer->has_hub == 1, &step.request);
    if (step.launch.is_batch)
        attempt_prepare(spank, &step.launch, &step.request, &step.attempt);
    step.slot_ms = rate_take_answer(&agent_request, answer, &step.request);
    step.time_limit_s = step.jitters && jitter_needs_controller(&step.request)
                            ? run_agent(AGENT_DESCRIBE, UNSET).time_limit_s
                            : UNSET;
    char line[OPTIONS_LINE_SIZE];
    options_to_line(&step.request.job, line);
    if (step.launch.is_batch && gpus_may_have_changed(spank, line))
        step.gres = run_agent(AGENT_DESCRIBE, UNSET).gres;
}

/* Under mode=off. What an enclosing job had of ours still must not reach this one. */
static void stand_aside(spank_t spank)
{
    request_drop_options(&step.request);
    options_unset(&step.request.job, OPTION_RETRY_KEY);
    guard_plan(spank, &step.launch, &step.request, &step.guard);
    request_pass_on(spank, &step.launch, &step.request);
    /* Or else the epilog would take it for a job that never started, once we are on again. */
    if (launch_ends_job(&step.launch))
        job_flag_raise(step.launch.job_id, JOB_FLAG_SETTLED);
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

void step_prepare(spank_t spank, int argc, char **argv)
{
    launch_read(spank, &step.launch);
    if (step.launch.is_extern)
        return;
    launch_agent_request(spank, AGENT_STEP_START, &step.agent_request);
    step.agent_request.secrets = step.launch.secrets;
    if (step.launch.is_batch)
        warning_read(spank);
    site_line_read(argc, argv, step.launch.partition, true, &step.request.site);
    request_resolve(spank, &step.launch, &step.request);
    /* A state file from before this attempt is one whose epilog never ran. */
    if (step.launch.is_batch || step.launch.is_sole_step)
        job_state_remove(step.launch.job_id);
    if (step.request.site.mode == MODE_OFF) {
        stand_aside(spank);
        warning_arm(&step.agent_request, NULL);
        return;
    }
    step.active = true;
    if (step.request.site.mode == MODE_OBSERVE)
        only_observe(spank);
    if (is_guarded() && step.launch.job_mem_mb == UNSET)
        job_memory_settle(spank, &step.agent_request, &step.launch);

    step.jitters = jitter_claim(&step.launch, &step.request);
    if (step.launch.is_batch || step.jitters)
        ask_at_start(spank);
    else
        request_settle_stall_limits(&step.launch, false, &step.request);
    guard_plan(spank, &step.launch, &step.request, &step.guard);
    if (step.launch.is_batch)
        job_files_resolve(spank, &step.launch, &step.request, &step.agent_request);
    edit_job_state(spank, record_start);
    if (step.starts_gpu_sampler)
        run_agent(AGENT_SAMPLE_GPUS, UNSET);
    step.agent_request.is_part =
        !step.in_batch_job && step.launch.job_node_count > 1 && !step.launch.is_heterogeneous;
    char kind[8] = "";
    launch_read_text(spank, "ENVIRONMENT", kind, sizeof kind);
    step.agent_request.has_script = step.agent_request.is_part && strcmp(kind, "BATCH") == 0;
    request_pass_on(spank, &step.launch, &step.request);
    if (step.launch.is_batch || step.jitters)
        step.page = task_page_create(spank, step.launch.is_batch);
    step.has_retries = step.launch.is_batch && step.page && options_want_retries(&step.request.job);
    if (step.has_retries)
        time_limit_arm(&step.agent_request, step.page);
    if (step.launch.is_batch && job_files_begin(step.page))
        edit_job_state(spank, record_checkpoint);
    warning_arm(&step.agent_request, step.page);
    if (step.launch.node_index > 0)
        notice_discard();

    peers_start(&step.launch, &step.request, &step.agent_request, step.page);
    sampler_start(&step.launch, &step.request, &step.guard, &step.agent_request, step.page,
                  job_state_open(step.launch.job_id));
    if (is_guarded() || step.jitters || step.request.job.stall.idle_ms > 0 ||
        step.request.step.stall.idle_ms > 0 || step.request.job.stall.still_ms > 0)
        site_switch_watch(step.launch.partition);
    agent_prepare();
    notice_prepare();
}

void step_task_forked(spank_t spank)
{
    (void)spank;
    /* A job with retries may yet truncate its output, so its task says what is held. */
    if (!step.has_retries)
        notice_discard();
    if (!step.jitters)
        return;
    jitter_become_cancellable();
    if (step.page)
        step.page->cancellable_tasks++;
}

static pid_t task_pid(spank_t spank)
{
    pid_t pid = 0;
    spank_get_item(spank, S_TASK_PID, &pid);
    return pid;
}

static void forget_guard(spank_t spank, struct report *report)
{
    (void)spank;
    report->request.guard_mode = GUARD_OFF;
    report->request.guard_mb = UNSET;
}

void step_adopt_task(spank_t spank)
{
    if (!step.active)
        return;
    if (step.has_retries)
        notice_discard();
    struct error error;
    if (!sampler_add_task(task_pid(spank), &error) && !step.cap_failed) {
        step.cap_failed = true;
        if (step.guard.is_own)
            notice("--mem-guard could not be set, so the job runs without a cap: %s", error.text);
        edit_job_state(spank, forget_guard);
    }
    notice_flush_in_stepd();
    if (step.adopted_tasks == 0 && launch_ends_job(&step.launch))
        success_watch_for_signal();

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
    task_page_find_outputs(step.page);
    if (step.request.site.mode == MODE_ON && (step.has_retries || step.page->restart_count > 0))
        cpus_per_task_reconcile(spank);
    if (step.request.site.mode == MODE_ON && step.page->restart_count > 0)
        gpus_reconcile(spank, &step.launch, &step.gres);
    if (!step.has_retries)
        return;
    attempt_begin(spank, &step.launch, &step.request, &step.attempt, step.page);
    notice_flush();
    /* This attempt's output now begins elsewhere. */
    task_page_find_outputs(step.page);
}

void step_start_task(spank_t spank)
{
    if (!step.active)
        return;
    if (step.launch.is_batch && step.page) {
        start_script(spank);
        step.page->has_outputs = true;
    }
    if (step.jitters) {
        int64_t delay_ms =
            jitter_draw_ms(spank, &step.launch, &step.request, step.time_limit_s, step.slot_ms);
        if (step.page && launch_item(spank, S_TASK_ID) == 0)
            step.page->jitter_ms = delay_ms;
        jitter_wait(spank, delay_ms, step.page);
    }
    if (!step.page || !step.page->is_switched_off)
        guard_limit_task(spank, &step.guard);
}

static void record_end(spank_t spank, struct report *report)
{
    (void)spank;
    if (step.page && report->request.jitter_ms == UNSET &&
        (step.launch.is_batch || !step.in_batch_job))
        report->request.jitter_ms = step.page->jitter_ms;
    if (!launch_ends_job(&step.launch))
        return;
    report->outcome.end_ms = wall_ms();
    report->outcome.exit_code =
        WIFEXITED(step.worst_status) ? WEXITSTATUS(step.worst_status) : UNSET;
    report->outcome.signal = WIFSIGNALED(step.worst_status) ? WTERMSIG(step.worst_status) : UNSET;
    if (step.page)
        report->job.restart_count = step.page->restart_count;
}

static void close_job(void)
{
    static struct report report;
    bool is_plain = step.worst_status == 0 && success_is_plain(&step.launch, &report);
    if (is_plain && step.launch.is_batch && success_has_stderr())
        is_plain = run_agent(AGENT_LOOK_FOR_CRASH, UNSET).shows_nothing != 0;
    if (!is_plain || !success_report(&report, &step.request.site))
        run_agent(AGENT_CLOSE, UNSET);
}

static void record_failed_step(spank_t spank, struct report *report)
{
    failed_step_record(spank, &step.launch, step.worst_status, &report->usage);
}

static void record_killed_step(spank_t spank, struct report *report)
{
    (void)spank;
    report->usage.has_killed_step = 1;
}

static void record_no_task(spank_t spank, struct report *report)
{
    (void)spank;
    report->outcome.had_no_task = 1;
}

/* srun has not heard yet, and its stderr is still open. */
static void end_srun_step(spank_t spank)
{
    if (launch_ends_job(&step.launch)) {
        close_job();
        return;
    }
    /* In an salloc, a step that fails is only a command that its user typed. */
    if ((step.in_batch_job || step.agent_request.has_script == 1) &&
        step_has_failed(spank, step.worst_status))
        edit_job_state(spank, record_failed_step);
    if (WIFSIGNALED(step.worst_status) && WTERMSIG(step.worst_status) == SIGKILL)
        edit_job_state(spank, record_killed_step);
    /* The script's node is to know what this one's GPUs did, and what its kernel's log says. */
    peers_share_end(sampler_saw_failure() || step.has_gpus);
    if (step.worst_status != 0 && step.in_batch_job)
        job_flag_raise(step.launch.job_id, JOB_FLAG_STEP_FAILED);
    if (sampler_saw_failure()) {
        job_flag_lower(step.launch.job_id, JOB_FLAG_SETTLED);
        if (!step.in_batch_job)
            run_agent(AGENT_EXPLAIN, UNSET);
    }
    if (sampler_stop_scope() == STOP_JOB && step.in_batch_job)
        /* The script's own guard is to kill it first. */
        sleep_ms(max64(0, hook_deadline_ms((int64_t)3 * GUARD_TICK_MS) - steady_ms()));
    else if (sampler_stop_scope() == STOP_JOB)
        run_agent(AGENT_STOP, UNSET);
    else if (sampler_stop_scope() == STOP_STEP && step.launch.node_count > 1)
        run_agent(AGENT_STOP, step.launch.step_id);
}

void step_task_ended(spank_t spank)
{
    warning_cancel();
    if (!step.active)
        return;
    int status = 0;
    spank_get_item(spank, S_TASK_EXIT_STATUS, &status);
    if (step.worst_status == 0)
        step.worst_status = status;
    if (++step.ended_tasks < step.launch.task_count) {
        sampler_remove_task(task_pid(spank));
        return;
    }
    step.ended_by_itself = !success_was_signalled();
    if (step.has_retries)
        job_flag_raise(step.launch.job_id, JOB_FLAG_SCRIPT_ENDED);
    job_files_end();
    sampler_finish();
    if (launch_ends_job(&step.launch) || step.jitters)
        edit_job_state(spank, record_end);
    if (!step.launch.is_batch)
        end_srun_step(spank);
}

void step_finish(spank_t spank)
{
    if (!step.active)
        return;
    sampler_clean_up();
    /* Slurm has said all that it will in the job's stderr, and the controller has not heard yet. */
    if (step.launch.is_batch && step.ended_tasks > 0)
        close_job();
    else if (step.launch.is_batch && step.adopted_tasks == 0)
        edit_job_state(spank, record_no_task);
}
