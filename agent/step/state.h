/*
 * What the agent keeps of a step, from AGENT_STEP_BEGINS to its end. Times are on the steady clock.
 */
#pragma once

#include "agent/call.h"
#include "agent/step/accumulate.h"
#include "agent/step/signals.h"
#include "agent/step/waits.h"

#include <glib.h>

/* NOLINTNEXTLINE(clang-analyzer-optin.performance.Padding): grouped by the file that uses them */
struct step {
    struct step_plan plan;
    pid_t stepd_pid;
    struct task_page *page; /* or NULL */
    struct call *ending;    /* of its last task, while stopped processes get time to clean up */
    int64_t begun_ms;
    bool is_taken_over; /* from an agent that died while it ran */
    bool is_running;    /* from its first task to its last sample */
    bool has_lost_tasks;
    bool is_finished;

    struct cgroup cgroup;
    struct pid_list tasks;
    int witness_fd;
    int oom_fd;
    int kernel_log_fd;

    int64_t start_ms;
    struct process_watch sampled;
    bool is_asleep; /* as of the last sample */
    bool waits_at_start;
    int64_t next_sample_ms;
    int64_t next_clues_ms;
    int64_t ended_peak_kb;
    bool has_ended_task;
    pid_t heap_pid; /* of the last runtime whose heap size was looked up */
    struct accumulated accumulated;
    struct oom_count oom;
    bool has_failure; /* a kill for memory, a death by a refusal, a stall, or a fault of a GPU */
    bool has_shared_failure;
    int64_t share_ms;

    bool cap_has_failed;
    bool has_lost_process; /* for memory */
    int64_t next_guard_ms;
    int64_t next_reserves_ms;
    int64_t next_site_ms;
    int64_t refusal_death_ms; /* when the first was seen, or 0 */
    GArray *reserves;
    struct process_watch followed; /* for those */
    bool is_switched_off;          /* by the site, while it ran */

    struct idle_period own_idle;
    struct doings doings;
    enum stop_scope stopped;
    int64_t kill_ms;
    struct held_processes stalled; /* that have had SIGTERM */
};

/* The processes of all those steps. */
static inline struct pid_list steps_list_processes(const GQueue *steps)
{
    struct pid_list all = {0};
    for (const GList *link = steps->head; link; link = link->next) {
        const struct step *step = link->data;
        AUTO_PID_LIST struct pid_list processes = processes_list(&step->cgroup, &step->tasks);
        for (size_t i = 0; i < processes.count; i++)
            pid_list_add(&all, processes.pids[i]);
    }
    return all;
}
