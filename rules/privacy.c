#include "rules/privacy.h"

#include "common/records/report.h"
#include "common/text.h"
#include "rules/array/brief.h"
#include "rules/verdict/diagnose.h"

#include <string.h>

/* The keys of a report that each audience adds to the one before. A key that is not here is the
 * owner's. */
static const char *const visible_keys[AUDIENCE_OWNER] = {
    [AUDIENCE_ANYONE] =
        " format revision role awaits_controller cluster job_id node start_ms batch sole_step"
        " is_cron restart_count array_job_id array_task_id het_job_id het_offset uid name nodes"
        " place.partition place.qos place.constraint place.excluded required_nodes account"
        " reservation gres_per_node gres_per_job gres_per_task association_id tasks mem_per_gpu"
        " mem_per_gpu_mb mem_mb mem_per_cpu_mb cpus cpus_per_task node_count time_limit_s"
        " time_min_s asked_time_s deadline_ms warning_signal warning_s warns_script"
        " slurm_polls_memory slurm_cancels guard_mode guard_flags guard_mb guard_is_auto"
        " guard_fixed guard_spares_job first_mem_mb jitter_ms guard_is_default"
        " stall_limit_is_default has_options retry_is_default preemptions last_hint"
        " knows_own_excluded own_excluded site_max_retries site_max site_retry_rate script_exits"
        " script_requeues timeline.origin_ms timeline.length_ms timeline.slot_ms"
        " timeline.memory_kb timeline.cpu_ms timeline.runnable_ms timeline.blocked_ms"
        " timeline.io_kb timeline.memory_stall_ms timeline.major_faults progress_ms stalled_s"
        " step_end_ms written_ms checkpoint_ms stopped_by memory_kb peak_kb process_peak_kb"
        " process_capped_kb uncovered_kb peak_shared_kb heap_limit_mb oom_kills oom_at_limit"
        " oom_step oom_step_mem_mb cause_node cause_ms refusals refusal_failures refusal_deaths"
        " refused_kb refused_program crowded_deaths own_limit own_limit_kb killed_program"
        " bad_exits crash_signal crashed_program gpu.held gpu.model gpu.sampled_ms gpu.busy_ms"
        " gpu.idle_count gpu.peak_mb gpu.total_mb gpu.worked_ms gpu.answered_ms gpu.other_xid"
        " gpu.fault gpu.fault_xid gpu.fault_ms gpu.fault_gpu gpu.fault_node failed_step"
        " failed_step_program failed_step_exit_code failed_step_signal has_killed_step"
        " max_processes max_open_files max_file_kb stack_kb end_ms elapsed_s exit_code signal"
        " slurm_state preempted preempted_ms never_started had_no_task is_unreported"
        " has_heard_nodes was_warned failed_node output_kind output_source output_advice"
        " output_lines_after output_asked_kb output_is_own_host output_is_fatal"
        " output_crash_source checkpoint.site_max_resumes checkpoint.earlier.count"
        " checkpoint.earlier.resumes checkpoint.earlier.retries checkpoint.earlier.idle"
        " checkpoint.earlier.last_digest checkpoint.first.digest checkpoint.first.files"
        " checkpoint.first.bytes checkpoint.first.changed_ms checkpoint.first.skipped"
        " checkpoint.last.digest checkpoint.last.files checkpoint.last.bytes"
        " checkpoint.last.changed_ms checkpoint.last.skipped checkpoint.was_unread action.state"
        " action.requeuer action.text action.raises_siblings action.next.amounts"
        " action.next.mem_per_cpu_mb action.next.place.partition action.next.place.qos"
        " action.next.place.constraint action.next.place.excluded action.next.avoids_node"
        " action.next.avoids_kind action.next.avoids_suspects action.next.suspects_offset"
        " action.next.gres_per_node action.next.gres_per_job action.next.gres_per_task"
        " action.next.watches action.next.delay_ms action.next.time_min_s action.next.resumes"
        " action.next.latest_start_ms action.next.hurried_by observed.is_observed"
        " observed.guard_mode observed.guard_mb observed.guard_stops observed.capped_kb"
        " observed.stall_limit_ms observed.stalled_ms observed.retry action.at_time_limit ",
    [AUDIENCE_ADMINS] =
        " output_line output_likely_line output_last_lines[0] output_last_lines[1]"
        " output_last_lines[2] output_launcher_line output_setup_line output_crash_line"
        " output_culprit waiting_on busy retry_key key_pattern ",
};

static bool is_visible(const char *key, enum audience audience)
{
    char word[80] = "";
    TEXT_APPEND(word, " %s ", key);
    for (enum audience listed = 0; listed <= audience; listed++)
        if (strstr(visible_keys[listed], word))
            return true;
    return false;
}

void privacy_filter_attempt(json_t *row, enum audience audience)
{
    json_t *object = json_object_get(row, "report");
    const char *key;
    json_t *value;
    void *next;
    if (audience == AUDIENCE_OWNER)
        return;
    /* The line of a job that never started is ours, and names a file. */
    if (json_object_get(object, "had_no_task"))
        json_string_set(json_object_get(object, "output_likely_line"), WITHHELD);
    json_object_foreach_safe (object, next, key, value)
        if (!is_visible(key, audience) && json_string_set(value, WITHHELD) < 0)
            json_object_del(object, key);

    static struct report report;
    struct verdict stored;
    struct verdict remade = {REASON_UNKNOWN};
    struct error checked_when_stored;
    json_t *verdict = json_object_get(row, "verdict");
    verdict_from_json(verdict, &stored);
    if (report_from_json(object, &report, &checked_when_stored))
        diagnose(EVIDENCE_OF(&report), &remade);
    /* Today's rules may judge an old attempt otherwise, and their sentences would then not fit. */
    json_object_set_new(verdict, "evidence",
                        remade.reason == stored.reason ? verdict_evidence_json(&remade)
                                                       : json_array());
}

void privacy_filter_brief(json_t *row, enum audience audience)
{
    if (audience == AUDIENCE_ANYONE ||
        (audience == AUDIENCE_ADMINS && brief_from_row(row).hint == HINT_LAUNCH))
        brief_row_drop_cause(row);
}
