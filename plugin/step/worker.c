#include "plugin/step/worker.h"

#include "common/clock.h"
#include "common/units.h"
#include "plugin/stepd_conf.h"

#include <pthread.h>
#include <signal.h>
#include <slurm/spank.h>
#include <string.h>

#define CALL_DEADLINE_MS (3 * SECOND_MS)
#define STACK_BYTES (256 * KIB)

static pthread_mutex_t lock = PTHREAD_MUTEX_INITIALIZER;
static pthread_cond_t changed;
static worker_tick tick_function;
static bool has_tried;
static bool has_started;
static void (*pending_function)(int64_t);
static int64_t pending_argument;

/* False once the deadline has passed. */
static bool wait_for_change(int64_t deadline_ms)
{
    if (deadline_ms == WORKER_IDLE)
        return pthread_cond_wait(&changed, &lock) == 0;
    struct timespec deadline = {deadline_ms / 1000, deadline_ms % 1000 * 1000000};
    return pthread_cond_timedwait(&changed, &lock, &deadline) == 0;
}

/* Lives until slurmstepd exits, which is why the plugin is linked so that it is never unloaded. */
static void *work(void *unused)
{
    for (int64_t next_ms = WORKER_IDLE;; next_ms = tick_function()) {
        pthread_mutex_lock(&lock);
        while (!pending_function && wait_for_change(next_ms))
            continue;
        void (*function)(int64_t) = pending_function;
        pthread_mutex_unlock(&lock);
        if (!function)
            continue;
        function(pending_argument);
        pthread_mutex_lock(&lock);
        pending_function = NULL;
        pthread_cond_broadcast(&changed);
        pthread_mutex_unlock(&lock);
    }
    return unused;
}

static void start(void)
{
    has_tried = true;
    pthread_condattr_t steady;
    pthread_condattr_init(&steady);
    pthread_condattr_setclock(&steady, CLOCK_MONOTONIC);
    pthread_cond_init(&changed, &steady);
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
    int status = pthread_create(&thread, &attributes, work, NULL);
    pthread_sigmask(SIG_SETMASK, &before, NULL);
    pthread_attr_destroy(&attributes);
    has_started = status == 0;
    if (!has_started)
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
void worker_prepare(worker_tick tick)
{
    tick_function = tick;
    if (callbacks_may_run_in_clones())
        start();
}

bool worker_call(void (*function)(int64_t argument), int64_t argument)
{
    static bool is_late;
    if (!has_tried)
        start();
    if (!has_started)
        return false;
    pthread_mutex_lock(&lock);
    /* A thread that has hung costs one deadline, not one for each task. */
    int64_t deadline_ms = steady_ms() + (is_late && pending_function ? 0 : CALL_DEADLINE_MS);
    while (pending_function && wait_for_change(deadline_ms))
        continue;
    if (!pending_function) {
        pending_function = function;
        pending_argument = argument;
        pthread_cond_broadcast(&changed);
        while (pending_function && wait_for_change(deadline_ms))
            continue;
    }
    is_late = pending_function != NULL;
    pthread_mutex_unlock(&lock);
    return !is_late;
}
