#include "daemon/server/loop.h"

#include "common/clock.h"

#include <glib.h>
#include <string.h>
#include <sys/eventfd.h>

bool timer_add(sd_event *loop, sd_event_source **timer, sd_event_time_handler_t on_due,
               void *context, struct error *error)
{
    int status = sd_event_add_time(loop, timer, CLOCK_MONOTONIC, 0, 1, on_due, context);
    return status >= 0 || FAIL(error, "cannot set a timer: %s", strerror(-status));
}

void timer_set(sd_event_source *timer, int64_t delay_ms)
{
    sd_event_source_set_time(timer, (uint64_t)(steady_ms() + delay_ms) * 1000);
    sd_event_source_set_enabled(timer, SD_EVENT_ONESHOT);
}

static GThreadPool *pool;
static GAsyncQueue *finished;
static int finished_fd;

static void work(void *data, void *unused)
{
    (void)unused;
    struct task *task = data;
    task->work(task->context);
    g_async_queue_push(finished, task);
    eventfd_write(finished_fd, 1);
}

static int on_finished(sd_event_source *source, int fd, uint32_t events, void *context)
{
    (void)source;
    (void)events;
    (void)context;
    eventfd_t count = 0;
    for (eventfd_read(fd, &count); count > 0; count--) {
        struct task *task = g_async_queue_pop(finished);
        task->done(task->context);
    }
    return 0;
}

bool offload_start(sd_event *loop, int threads, struct error *error)
{
    g_autoptr(GError) failure = NULL;
    finished = g_async_queue_new();
    finished_fd = eventfd(0, EFD_CLOEXEC | EFD_NONBLOCK);
    int status = sd_event_add_io(loop, NULL, finished_fd, EPOLLIN, on_finished, NULL);
    pool = g_thread_pool_new(work, NULL, threads, TRUE, &failure);
    return (status >= 0 && !failure) ||
           FAIL(error, "cannot start a thread: %s", failure ? failure->message : strerror(-status));
}

void offload(struct task *task)
{
    g_thread_pool_push(pool, task, NULL);
}
