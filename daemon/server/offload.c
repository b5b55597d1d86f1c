#include "daemon/server/offload.h"

#include <pthread.h>
#include <string.h>
#include <sys/eventfd.h>

struct queue {
    struct task *first;
    struct task *last;
};

static pthread_mutex_t lock = PTHREAD_MUTEX_INITIALIZER;
static pthread_cond_t has_work = PTHREAD_COND_INITIALIZER;
static struct queue waiting;
static struct queue finished;
static int finished_fd;

static void push(struct queue *queue, struct task *task)
{
    task->next = NULL;
    *(queue->first ? &queue->last->next : &queue->first) = task;
    queue->last = task;
}

static void *work(void *unused)
{
    pthread_mutex_lock(&lock);
    for (;;) {
        while (!waiting.first)
            pthread_cond_wait(&has_work, &lock);
        struct task *task = waiting.first;
        waiting.first = task->next;
        pthread_mutex_unlock(&lock);
        task->work(task->context);
        pthread_mutex_lock(&lock);
        if (!finished.first)
            eventfd_write(finished_fd, 1);
        push(&finished, task);
    }
    return unused;
}

static int on_finished(sd_event_source *source, int fd, uint32_t events, void *context)
{
    (void)source;
    (void)events;
    (void)context;
    eventfd_t count;
    pthread_mutex_lock(&lock);
    eventfd_read(fd, &count);
    struct task *next = finished.first;
    finished.first = NULL;
    pthread_mutex_unlock(&lock);
    while (next) {
        struct task *task = next;
        next = task->next;
        task->done(task->context);
    }
    return 0;
}

bool offload_start(sd_event *loop, int threads, struct error *error)
{
    finished_fd = eventfd(0, EFD_CLOEXEC | EFD_NONBLOCK);
    int status = -sd_event_add_io(loop, NULL, finished_fd, EPOLLIN, on_finished, NULL);
    for (int i = 0; i < threads && status <= 0; i++) {
        pthread_t thread;
        status = pthread_create(&thread, NULL, work, NULL);
    }
    return status <= 0 || FAIL(error, "cannot start a thread: %s", strerror(status));
}

void offload(struct task *task)
{
    pthread_mutex_lock(&lock);
    push(&waiting, task);
    pthread_cond_signal(&has_work);
    pthread_mutex_unlock(&lock);
}
