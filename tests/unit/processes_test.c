#include "agent/step/processes.h"
#include "common/clock.h"
#include "tests/unit/unit.h"

#include <poll.h>
#include <sys/wait.h>

/* Each of its loops ends only if the watch is right. Otherwise the test times out. */
TEST(a_process_is_asleep_only_until_it_or_a_child_runs)
{
    int orders[2];
    char order;
    ck_assert_int_eq(pipe(orders), 0);
    pid_t parent = fork();
    if (parent == 0) {
        close(orders[1]);
        if (read(orders[0], &order, 1) == 1 && fork() == 0)
            while (poll(&(struct pollfd){orders[0]}, 1, 0) == 0)
                continue;
        _exit(wait(NULL) < 0);
    }
    struct pid_list tasks = {0};
    struct process_watch watch = {0};
    pid_list_add(&tasks, parent);
    while (!process_watch_finds_sleep(&watch, &(struct cgroup){0}, &tasks))
        sleep_ms(5);
    ck_assert_int_eq(write(orders[1], "f", 1), 1);
    while (watch.processes.count < 2)
        process_watch_finds_sleep(&watch, &(struct cgroup){0}, &tasks);
    /* The parent now only waits, so any CPU time is the child's. */
    sleep_ms(100);
    for (int wakings = 0; wakings < 10; sleep_ms(5))
        wakings += !process_watch_finds_sleep(&watch, &(struct cgroup){0}, &tasks);
    close(orders[1]);
    waitpid(parent, NULL, 0);
    pid_list_free(&watch.processes);
    pid_list_free(&tasks);
}
