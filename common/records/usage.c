#include "common/records/usage.h"

#include <string.h>

#include "common/text.h"

#define NUMBER(member) NUMBER_FIELD(struct job_usage, member)
#define TEXT(member) TEXT_FIELD(struct job_usage, member)
#define SERIES(name, series) \
    FIELD_NAMED("timeline." name, struct job_usage, timeline.slots[series], FIELD_IS_NUMBERS)

const struct field usage_fields[] = {
    NUMBER(timeline.origin_ms),
    NUMBER(timeline.length_ms),
    NUMBER(timeline.slot_ms),
    SERIES("memory_kb", SERIES_MEMORY_KB),
    SERIES("cpu_ms", SERIES_CPU_MS),
    SERIES("runnable_ms", SERIES_RUNNABLE_MS),
    SERIES("blocked_ms", SERIES_BLOCKED_MS),
    SERIES("io_kb", SERIES_IO_KB),
    SERIES("memory_stall_ms", SERIES_MEMORY_STALL_MS),
    SERIES("major_faults", SERIES_MAJOR_FAULTS),
    NUMBER(quiet.since_ms),
    NUMBER(quiet.cpu_ms),
    NUMBER(quiet.read_bytes),
    NUMBER(quiet.written_bytes),
    NUMBER(quiet.gpu_busy_ms),
    NUMBER(progress_ms),
    NUMBER(checked_ms),
    NUMBER(stalled_s),
    NUMBER(step_end_ms),
    NUMBER(written_ms),
    NUMBER(checkpoint_ms),
    TEXT(being_saved),
    TEXT(still_signs),
    TEXT(waiting_on),
    TEXT(busy),
    TEXT(stopped_by),
    NUMBER(memory_kb),
    NUMBER(peak_kb),
    NUMBER(process_peak_kb),
    NUMBER(process_capped_kb),
    NUMBER(uncovered_kb),
    NUMBER(peak_shared_kb),
    NUMBER(heap_limit_mb),
    NUMBER(oom_kills),
    NUMBER(oom_at_limit),
    TEXT(oom_step),
    NUMBER(oom_step_mem_mb),
    TEXT(cause_node),
    NUMBER(cause_ms),
    NUMBER(refusals),
    NUMBER(refusal_failures),
    NUMBER(refusal_deaths),
    NUMBER(refused_kb),
    TEXT(refused_program),
    NUMBER(crowded_deaths),
    TEXT(own_limit),
    NUMBER(own_limit_kb),
    TEXT(killed_program),
    NUMBER(bad_exits),
    NUMBER(crash_signal),
    TEXT(crashed_program),
    GPU_FIELDS(struct job_usage, gpu),
    TEXT(failed_step),
    TEXT(failed_step_program),
    NUMBER(failed_step_exit_code),
    NUMBER(failed_step_signal),
    NUMBER(has_killed_step),
    NUMBER(max_processes),
    NUMBER(max_open_files),
    NUMBER(max_file_kb),
    NUMBER(stack_kb),
    TEXT(logs[0]),
    TEXT(logs[1]),
    TEXT(logs[2]),
    {NULL},
};

void process_notes_add(char notes[PROCESS_NOTES_SIZE], const char *note)
{
    if (!strstr(notes, note) && strlen(notes) + strlen(note) + 3 < PROCESS_NOTES_SIZE)
        text_append(notes, PROCESS_NOTES_SIZE, "%s%s", notes[0] ? "; " : "", note);
}
