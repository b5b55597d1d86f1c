#include "plugin/step/job_memory.h"

#include "plugin/agent.h"
#include "plugin/variables.h"

#include <sys/sysinfo.h>

static int64_t on_this_node(int64_t mem_mb, int64_t mem_per_cpu_mb, const struct launch *launch)
{
    int64_t amount_mb =
        mem_per_cpu_mb > 0 ? min64(mem_per_cpu_mb, MAX_SIZE_MB) * launch->cpus : mem_mb;
    return amount_mb > 0 ? min64(amount_mb, MAX_SIZE_MB) : UNSET;
}

int64_t job_memory_from_environment(spank_t spank, const struct launch *launch)
{
    return on_this_node(job_env_number(spank, "SLURM_MEM_PER_NODE"),
                        job_env_number(spank, "SLURM_MEM_PER_CPU"), launch);
}

void job_memory_settle(spank_t spank, struct launch *launch)
{
    int64_t noted_mb = job_env_number(spank, NOTE_JOB_MEMORY);
    int64_t memory_mb = noted_mb == UNSET ? job_memory_from_environment(spank, launch)
                                          : on_this_node(noted_mb, UNSET, launch);
    /* A job inherits those variables from the job that submitted it, unless it has its own. */
    if (launch->is_batch && memory_mb != UNSET) {
        struct question question = agent_question();
        question.asks_controller = 1;
        struct agent_answer answer = agent_ask(&question);
        if (answer.mem_mb != UNSET)
            memory_mb = on_this_node(answer.mem_mb, answer.mem_per_cpu_mb, launch);
    }
    if (launch->is_batch)
        job_env_set_number(spank, NOTE_JOB_MEMORY, max64(0, memory_mb));
    launch->job_mem_mb = memory_mb;
    if (launch->step_mem_mb == UNSET)
        launch->step_mem_mb = memory_mb;
}

int64_t job_memory_usable_mb(int64_t memory_mb)
{
    struct sysinfo node;
    if (memory_mb != UNSET)
        return memory_mb;
    return sysinfo(&node) < 0 ? UNSET : (int64_t)node.totalram * node.mem_unit / MIB;
}
