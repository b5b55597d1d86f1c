#include "plugin/worker.h"

#include "common/clock.h"
#include "common/units.h"
#include "plugin/stepd_conf.h"

#include <signal.h>
#include <slurm/spank.h>
#include <string.h>

#define STACK_BYTES (512 * KIB)
#define HUNG_AFTER_MS (2 * SECOND_MS)

struct worker_call {
    struct worker_call *next;
    void (*function)(intptr_t);
    intptr_t argument;
};

/* For all workers. It is never held while work is done. */
static pthread_mutex_t lock = PTHREAD_MUTEX_INITIALIZER;

/* False once the deadline has passed. */
static bool wait_for_change(struct worker *worker, int64_t deadline_ms)
{
    if (deadline_ms == WORKER_IDLE)
        return pthread_cond_wait(&worker->changed, &lock) == 0;
    struct timespec deadline = {deadline_ms / 1000, deadline_ms % 1000 * 1000000};
    return pthread_cond_timedwait(&worker->changed, &lock, &deadline) == 0;
}

/* Lives until slurmstepd exits, which is why the plugin is linked so that it is never unloaded. */
static void *work(void *context)
{
    struct worker *worker = context;
    pthread_mutex_lock(&lock);
    for (;;) {
        while (worker->is_busy || (!worker->first && steady_ms() < worker->tick_ms))
            wait_for_change(worker, worker->is_busy ? WORKER_IDLE : worker->tick_ms);
        worker->is_busy = true;
        struct worker_call *call = worker->first;
        if (call) {
            worker->first = call->next;
            pthread_mutex_unlock(&lock);
            if (call->function)
                call->function(call->argument);
            free(call);
            pthread_mutex_lock(&lock);
            worker->done++;
            worker->is_late &= worker->done < worker->queued;
            pthread_cond_broadcast(&worker->changed);
        }
        pthread_mutex_unlock(&lock);
        int64_t tick_ms = worker->tick ? worker->tick() : WORKER_IDLE;
        pthread_mutex_lock(&lock);
        worker->tick_ms = tick_ms;
        worker->is_busy = false;
    }
    return NULL;
}

static void start(struct worker *worker, int64_t tick_ms)
{
    worker->has_tried = true;
    worker->tick_ms = tick_ms;
    pthread_condattr_t steady;
    pthread_condattr_init(&steady);
    pthread_condattr_setclock(&steady, CLOCK_MONOTONIC);
    pthread_cond_init(&worker->changed, &steady);
    pthread_condattr_destroy(&steady);

    pthread_attr_t attributes;
    pthread_attr_init(&attributes);
    pthread_attr_setdetachstate(&attributes, PTHREAD_CREATE_DETACHED);
    pthread_attr_setstacksize(&attributes, STACK_BYTES);

    /* Signals are for Slurm's threads. */
    sigset_t all;
    sigset_t before;
    sigfillset(&all);
    pthread_sigmask(SIG_SETMASK, &all, &before);
    pthread_t thread;
    int status = pthread_create(&thread, &attributes, work, worker);
    pthread_sigmask(SIG_SETMASK, &before, NULL);
    pthread_attr_destroy(&attributes);
    worker->has_started = status == 0;
    if (!worker->has_started)
        slurm_info("retryd: cannot start a thread: %s", strerror(status));
}

static bool callbacks_may_run_in_clones(void)
{
#ifdef CONF_FLAG_CONTAIN_SPANK
    return !&slurm_conf || (slurm_conf.conf_flags & CONF_FLAG_CONTAIN_SPANK);
#else
    return false;
#endif
}

/* Late if it can be: slurmstepd changes its ids many times first, and each wakes every thread. */
void worker_prepare(struct worker *worker)
{
    if (callbacks_may_run_in_clones() && !worker->has_tried)
        start(worker, WORKER_IDLE);
}

bool worker_call(struct worker *worker, void (*function)(intptr_t argument), intptr_t argument,
                 int64_t deadline_ms)
{
    if (!worker->has_tried)
        start(worker, WORKER_IDLE);
    struct worker_call *call = worker->has_started ? malloc(sizeof *call) : NULL;
    if (!call)
        return false;
    *call = (struct worker_call){NULL, function, argument};

    bool is_long_wait = deadline_ms - steady_ms() >= HUNG_AFTER_MS;

    pthread_mutex_lock(&lock);
    *(worker->first ? &worker->last->next : &worker->first) = call;
    worker->last = call;
    uint64_t number = ++worker->queued;
    pthread_cond_broadcast(&worker->changed);
    /* A thread that has hung costs one deadline, not one for each task. */
    while (!worker->is_late && worker->done < number && wait_for_change(worker, deadline_ms))
        continue;
    bool is_done = worker->done >= number;
    worker->is_late |= !is_done && is_long_wait;
    pthread_mutex_unlock(&lock);
    return is_done;
}

bool worker_borrow(struct worker *worker)
{
    pthread_mutex_lock(&lock);
    bool is_free = !worker->is_busy && !worker->first && !callbacks_may_run_in_clones();
    worker->is_busy |= is_free;
    pthread_mutex_unlock(&lock);
    return is_free;
}

void worker_give_back(struct worker *worker, int64_t tick_ms)
{
    pthread_mutex_lock(&lock);
    bool has_work = worker->has_started && (worker->first || tick_ms != WORKER_IDLE);
    worker->is_busy = false;
    worker->tick_ms = tick_ms;
    if (has_work)
        pthread_cond_broadcast(&worker->changed);
    pthread_mutex_unlock(&lock);
    if (!worker->has_tried && tick_ms != WORKER_IDLE)
        start(worker, tick_ms);
}
