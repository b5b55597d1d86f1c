/* A node's agents, their socket and their journals. An agent may be killed whenever it acts. */
#include "agent/attempt.h"
#include "agent/steps.h"
#include "common/journals.h"
#include "tests/simulation/world.h"

#include <stdlib.h>

#define AGENTS_MAX 8
#define JOURNALS_MAX 8
#define HOOK_MS (19 * SECOND_MS)

/* One that is dead runs on to the end of its function, but nothing that it does has any effect. */
struct agent {
    struct job *job;
    bool is_dead;
    int64_t due_ms;
};

struct journal {
    struct journal_key key;
    json_t *contents;
    const struct agent *owner;
};

static struct agent agents[AGENTS_MAX];
static struct journal journals[JOURNALS_MAX];
static struct agent *running;
static struct agent *listener;
static bool has_socket;
static struct call *awaited;
static struct agent_answer *awaited_answer;

bool agent_acts(void)
{
    owner_may_cancel();
    if (!running->is_dead && faults.kills > 0 && one_in(25)) {
        trace("agent %d is killed", (int)(running - agents));
        faults.kills--;
        running->is_dead = true;
    }
    return !running->is_dead;
}

bool calls_still_come(int64_t job_id)
{
    (void)job_id;
    return running == listener;
}

void calls_stop(int64_t job_id)
{
    if (!agent_acts() || !calls_still_come(job_id))
        return;
    has_socket = false;
    listener = NULL;
}

void call_answer(struct call **call, const struct agent_answer *answer)
{
    if (!*call)
        return;
    if (*call == awaited && agent_acts()) {
        if (answer)
            *awaited_answer = *answer;
        awaited = NULL;
    }
    json_decref((*call)->message);
    free(*call);
    *call = NULL;
}

int64_t call_time_left_ms(const struct call *call)
{
    return call ? max64(0, call->request.deadline_ms - now_ms) : 0;
}

void call_log(const struct call *call, int64_t job_id, const char *line)
{
    (void)call;
    (void)job_id;
    trace("log: %s", line);
}

static struct journal *journal_of(struct journal_key key)
{
    struct journal *unused = NULL;
    for (struct journal *journal = journals; journal < journals + JOURNALS_MAX; journal++) {
        if (!journal->contents && !journal->owner)
            unused = journal;
        else if (journal->key.start_ms == key.start_ms)
            return journal;
    }
    require(unused, "journals do not pile up");
    unused->key = key;
    return unused;
}

bool journal_claim(struct journal_key key)
{
    struct journal *journal = journal_of(key);
    if (!journal->owner)
        journal->owner = running;
    return journal->owner == running;
}

void journal_disclaim(struct journal_key key)
{
    struct journal *journal = journal_of(key);
    if (journal->owner == running)
        journal->owner = NULL;
}

static void replace_contents(struct journal_key key, json_t *contents)
{
    struct journal *journal = journal_of(key);
    if (!agent_acts()) {
        json_decref(contents);
        return;
    }
    require(journal->owner == running, "only its owner writes a journal");
    trace("journal %s", contents ? "written" : "removed");
    json_decref(journal->contents);
    journal->contents = contents;
    agent_acts();
}

bool journal_file_write(struct journal_key key, const json_t *object, enum durability durability,
                        struct error *error)
{
    (void)durability;
    (void)error;
    replace_contents(key, json_copy((json_t *)object));
    return true;
}

void journal_file_remove(struct journal_key key)
{
    replace_contents(key, NULL);
}

json_t *journal_file_read(struct journal_key key)
{
    return json_incref(journal_of(key)->contents);
}

void journal_file_set_aside(struct journal_key key, struct error *error)
{
    (void)key;
    require(false, error->text);
}

bool journals_find_latest(int64_t job_id, struct journal_key *key)
{
    *key = (struct journal_key){job_id, UNSET};
    for (size_t i = 0; i < JOURNALS_MAX; i++)
        if (journals[i].contents)
            key->start_ms = max64(key->start_ms, journals[i].key.start_ms);
    return key->start_ms != UNSET;
}

static struct agent *start_agent(const struct agent_request *first)
{
    struct agent *agent = agents;
    while (agent->job)
        require(++agent < agents + AGENTS_MAX, "agents do not pile up");
    trace("agent %d starts", (int)(agent - agents));
    *agent = (struct agent){calloc(1, sizeof *agent->job)};
    job_init(agent->job, first);
    return running = agent;
}

static void end_running_agent(void)
{
    trace("agent %d is gone", (int)(running - agents));
    running->is_dead = true;
    steps_abandon(running->job);
    call_answer(&running->job->closing, NULL);
    call_answer(&running->job->epilog, NULL);
    for (size_t i = 0; i < JOURNALS_MAX; i++)
        if (journals[i].owner == running)
            journals[i].owner = NULL;
    if (listener == running)
        listener = NULL;
    free(running->job);
    running->job = NULL;
}

static void tick(struct agent *agent)
{
    running = agent;
    if (!agent->is_dead)
        agent->due_ms = attempt_tick(agent->job);
    if (agent->is_dead || agent->job->phase == PHASE_DONE)
        end_running_agent();
}

/* False, with the clock at that time, if no agent has anything to do before then. */
static bool tick_next(int64_t until_ms)
{
    struct agent *next = NULL;
    for (struct agent *agent = agents; agent < agents + AGENTS_MAX; agent++)
        if (agent->job && agent->due_ms <= until_ms && (!next || agent->due_ms < next->due_ms))
            next = agent;
    now_ms = max64(now_ms, next ? next->due_ms : until_ms);
    if (next)
        tick(next);
    return next;
}

bool hook_call(struct agent_request request, json_t *attached, bool starts_afresh,
               struct agent_answer *answer)
{
    trace("hook %d", request.verb);
    request.deadline_ms = now_ms + HOOK_MS;
    fields_clear(agent_answer_fields, answer);
    for (;; starts_afresh = false) {
        struct call *call = awaited = malloc(sizeof *call);
        *call = (struct call){request, json_incref(attached), -1, -1};
        awaited_answer = answer;
        if (starts_afresh || !listener) {
            has_socket = true;
            listener = start_agent(&request);
            attempt_adopt(running->job, call);
        }
        struct agent *agent = running = listener;
        attempt_serve(agent->job, call);
        tick(agent);
        while (awaited && agent->job && tick_next(request.deadline_ms))
            continue;
        bool is_answered = !awaited;
        awaited = NULL;
        if (is_answered || now_ms >= request.deadline_ms)
            return is_answered;
    }
}

void node_run(int64_t until_ms, enum slurm_state state)
{
    while (slurm_job.state == state && tick_next(until_ms))
        continue;
}

void node_recover(void)
{
    struct agent_request request;
    agent_request_init(&request, AGENT_RECOVER, UNSET);
    for (const struct journal *journal = journals; journal < journals + JOURNALS_MAX; journal++) {
        if (!journal->contents || journal->owner || (has_socket && !listener))
            continue;
        struct agent *agent = start_agent(&request);
        agent->is_dead |= !attempt_recover(agent->job, journal->key);
        tick(agent);
    }
}

bool node_empties(void)
{
    faults = (struct faults){0};
    for (int round = 0; round < 2; round++) {
        node_recover();
        node_run(now_ms + 2 * HOUR_MS, slurm_job.state);
        has_socket = false;
    }
    struct journal_key left;
    for (size_t i = 0; i < AGENTS_MAX; i++)
        if (agents[i].job)
            return false;
    return !journals_find_latest(slurm_job.id, &left);
}
