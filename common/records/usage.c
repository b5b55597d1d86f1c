#include "common/records/usage.h"

#include <string.h>

#include "common/text.h"

#define NUMBER(member, ...) NUMBER_FIELD(struct job_usage, member, __VA_ARGS__)
#define TEXT(member, ...) TEXT_FIELD(struct job_usage, member, __VA_ARGS__)
#define SERIES(name, series)                                                                  \
    FIELD_NAMED("timeline." name, struct job_usage, timeline.slots[series], FIELD_IS_NUMBERS, \
                ANYONE, FROM_BUSIEST_CPUS)

const struct field usage_fields[] = {
    NUMBER(timeline.origin_ms, ANYONE, FROM_BUSIEST_CPUS),
    NUMBER(timeline.length_ms, ANYONE, FROM_BUSIEST_CPUS),
    NUMBER(timeline.slot_ms, ANYONE, FROM_BUSIEST_CPUS),
    SERIES("memory_kb", SERIES_MEMORY_KB),
    SERIES("cpu_ms", SERIES_CPU_MS),
    SERIES("runnable_ms", SERIES_RUNNABLE_MS),
    SERIES("blocked_ms", SERIES_BLOCKED_MS),
    SERIES("io_kb", SERIES_IO_KB),
    SERIES("memory_stall_ms", SERIES_MEMORY_STALL_MS),
    SERIES("major_faults", SERIES_MAJOR_FAULTS),
    NUMBER(quiet.since_ms, OWNER),
    NUMBER(quiet.cpu_ms, OWNER),
    NUMBER(quiet.read_bytes, OWNER),
    NUMBER(quiet.written_bytes, OWNER),
    NUMBER(quiet.gpu_busy_ms, OWNER),
    NUMBER(progress_ms, ANYONE, MERGE_MAX),
    NUMBER(checked_ms, OWNER),
    NUMBER(stalled_s, ANYONE, FROM_LONGEST_STALL),
    NUMBER(step_end_ms, ANYONE, MERGE_MAX),
    NUMBER(written_ms, ANYONE),
    NUMBER(checkpoint_ms, ANYONE),
    NUMBER(start_wait_ms, ANYONE),
    TEXT(progress_line, ADMINS),
    NUMBER(needed_s, ANYONE),
    NUMBER(is_stuck, ANYONE),
    TEXT(being_saved, OWNER),
    TEXT(still_signs, OWNER),
    TEXT(waiting_on, ADMINS, FROM_LONGEST_STALL),
    TEXT(busy, ADMINS, FROM_LONGEST_STALL),
    TEXT(stopped_by, ANYONE, FROM_FIRST_STOP),
    NUMBER(memory_kb, ANYONE),
    NUMBER(peak_kb, ANYONE, MERGE_MAX),
    NUMBER(process_peak_kb, ANYONE, MERGE_MAX),
    NUMBER(process_capped_kb, ANYONE, MERGE_MAX),
    NUMBER(uncovered_kb, ANYONE),
    NUMBER(peak_shared_kb, ANYONE, MERGE_MAX),
    NUMBER(heap_limit_mb, ANYONE, MERGE_MAX),
    NUMBER(oom_kills, ANYONE, FROM_FIRST_CAUSE),
    NUMBER(oom_at_limit, ANYONE, FROM_FIRST_CAUSE),
    TEXT(oom_step, ANYONE, FROM_FIRST_CAUSE),
    NUMBER(oom_step_mem_mb, ANYONE, FROM_FIRST_CAUSE),
    TEXT(cause_node, ANYONE),
    NUMBER(cause_ms, ANYONE, FROM_FIRST_CAUSE),
    NUMBER(refusals, ANYONE, FROM_FIRST_CAUSE),
    NUMBER(refusal_failures, ANYONE, FROM_FIRST_CAUSE),
    NUMBER(refusal_deaths, ANYONE, FROM_FIRST_CAUSE),
    NUMBER(refused_kb, ANYONE, FROM_FIRST_CAUSE),
    TEXT(refused_program, ANYONE, FROM_FIRST_CAUSE),
    NUMBER(crowded_deaths, ANYONE, FROM_FIRST_CAUSE),
    TEXT(own_limit, ANYONE, FROM_FIRST_CAUSE),
    NUMBER(own_limit_kb, ANYONE, FROM_FIRST_CAUSE),
    TEXT(killed_program, ANYONE, FROM_FIRST_CAUSE),
    NUMBER(bad_exits, ANYONE),
    NUMBER(crash_signal, ANYONE, FROM_FIRST_CRASH),
    TEXT(crashed_program, ANYONE, FROM_FIRST_CRASH),
    NUMBER(gpu.held, ANYONE, FROM_BUSIEST_GPUS),
    TEXT(gpu.model, ANYONE, FROM_FULLEST_GPU),
    NUMBER(gpu.sampled_ms, ANYONE, FROM_BUSIEST_GPUS),
    NUMBER(gpu.busy_ms, ANYONE, FROM_BUSIEST_GPUS),
    NUMBER(gpu.idle_count, ANYONE, FROM_BUSIEST_GPUS),
    NUMBER(gpu.peak_mb, ANYONE, FROM_FULLEST_GPU),
    NUMBER(gpu.total_mb, ANYONE, FROM_FULLEST_GPU),
    NUMBER(gpu.worked_ms, ANYONE, MERGE_MAX),
    NUMBER(gpu.answered_ms, ANYONE),
    NUMBER(gpu.log_position, OWNER),
    NUMBER(gpu.other_xid, ANYONE, MERGE_MAX),
    WORD_FIELD(struct job_usage, gpu.fault, gpu_fault_names, ANYONE, FROM_FIRST_GPU_FAULT),
    NUMBER(gpu.fault_xid, ANYONE, FROM_FIRST_GPU_FAULT),
    NUMBER(gpu.fault_ms, ANYONE, FROM_FIRST_GPU_FAULT),
    TEXT(gpu.fault_gpu, ANYONE, FROM_FIRST_GPU_FAULT),
    TEXT(gpu.fault_node, ANYONE),
    TEXT(failed_step, ANYONE, FROM_FIRST_FAILED_STEP),
    TEXT(failed_step_program, ANYONE, FROM_FIRST_FAILED_STEP),
    NUMBER(failed_step_exit_code, ANYONE, FROM_FIRST_FAILED_STEP),
    NUMBER(failed_step_signal, ANYONE, FROM_FIRST_FAILED_STEP),
    NUMBER(has_killed_step, ANYONE),
    NUMBER(max_processes, ANYONE),
    NUMBER(max_open_files, ANYONE),
    NUMBER(max_file_kb, ANYONE),
    NUMBER(stack_kb, ANYONE),
    TEXT(logs[0], OWNER),
    TEXT(logs[1], OWNER),
    TEXT(logs[2], OWNER),
    {NULL},
};

void process_notes_add(char notes[PROCESS_NOTES_SIZE], const char *note)
{
    if (!strstr(notes, note) && strlen(notes) + strlen(note) + 3 < PROCESS_NOTES_SIZE)
        text_append(notes, PROCESS_NOTES_SIZE, "%s%s", notes[0] ? "; " : "", note);
}
