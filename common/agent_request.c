#include "common/agent_request.h"

static const char *const verb_names[AGENT_VERB_COUNT] = {
    "",           "ask",    "step-begins", "task-begins",  "task-ended",
    "step-ended", "epilog", "recover",     "node-failure",
};

#define NUMBER(member) NUMBER_FIELD(struct agent_request, member)
#define TEXT(member) TEXT_FIELD(struct agent_request, member)

const struct field agent_request_fields[] = {
    WORD_FIELD(struct agent_request, verb, verb_names),
    NUMBER(job_id),
    NUMBER(uid),
    NUMBER(start_ms),
    NUMBER(begins_attempt),
    NUMBER(deadline_ms),
    NUMBER(stepd_pid),
    NUMBER(task_pid),
    NUMBER(status),
    NUMBER(ended_peak_kb),
    NUMBER(had_no_task),
    NUMBER(question.submission),
    NUMBER(question.array_job_id),
    NUMBER(question.rate.interval_us),
    NUMBER(question.longest_wait_ms),
    NUMBER(question.asks_controller),
    NUMBER(question.claims_delay),
    TEXT(question.rate.pool),
    TEXT(node),
    TEXT(nodes),
    TEXT(config_path),
    {NULL},
};

#define ANSWER(member) NUMBER_FIELD(struct agent_answer, member)

const struct field agent_answer_fields[] = {
    ANSWER(start_ms),
    ANSWER(needs_step),
    ANSWER(checkpoint_files),
    ANSWER(has_snapshot),
    ANSWER(last_was_saved),
    ANSWER(time_limit_s),
    ANSWER(mem_mb),
    ANSWER(mem_per_cpu_mb),
    ANSWER(has_had_delay),
    ANSWER(has_hub),
    ANSWER(slot_wait_ms),
    ANSWER(slot_is_far),
    ANSWER(has_heard_hub),
    ANSWER(free_restarts),
    ANSWER(failed_launches),
    ANSWER(last_used_retry),
    ANSWER(last_time_limit_s),
    ANSWER(last_restart_count),
    ANSWER(watches),
    ANSWER(first_restart_count),
    ANSWER(first_mem_mb),
    TEXT_FIELD(struct agent_answer, cgroup),
    TEXT_FIELD(struct agent_answer, failure),
    TEXT_FIELD(struct agent_answer, last_reason),
    TEXT_FIELD(struct agent_answer, last_hint),
    TEXT_FIELD(struct agent_answer, first_excluded),
    GRES_FIELDS("", struct agent_answer, gres),
    EARLIER_SLICES_FIELDS(struct agent_answer, slices),
    {NULL},
};

void agent_request_init(struct agent_request *request, enum agent_verb verb, int64_t job_id)
{
    fields_clear(agent_request_fields, request);
    request->verb = verb;
    request->job_id = job_id;
}
