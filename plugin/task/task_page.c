#include "plugin/task/task_page.h"

#include "plugin/variables.h"

#include <fcntl.h>
#include <string.h>
#include <sys/mman.h>
#include <sys/stat.h>

struct task_page *task_page_create(spank_t spank, bool is_batch, int *fd)
{
    struct task_page *page = MAP_FAILED;
    *fd = memfd_create("retryd", MFD_CLOEXEC | MFD_ALLOW_SEALING);
    /* The seal keeps a task from pulling the page from under the agent. */
    if (*fd >= 0 && ftruncate(*fd, sizeof *page) == 0 &&
        fcntl(*fd, F_ADD_SEALS, F_SEAL_SHRINK) == 0)
        page = mmap(NULL, sizeof *page, PROT_READ | PROT_WRITE, MAP_SHARED, *fd, 0);
    if (page == MAP_FAILED)
        return NULL;
    page->jitter_ms = UNSET;
    page->restart_count = UNSET;
    /*
     * S_SLURM_RESTART_COUNT is always 0. The variable is set later, and only after a restart, so a
     * value that came with the environment of a restarted parent job must be put aside first.
     */
    if (is_batch) {
        page->inherited_restart_count = job_env_number(spank, VAR_RESTART_COUNT);
        spank_unsetenv(spank, VAR_RESTART_COUNT);
        spank_unsetenv(spank, NOTE_FIRST_ATTEMPT);
    }
    return page;
}

static void find_output(int fd, struct output_file *output)
{
    char link[32];
    struct stat status;
    snprintf(link, sizeof link, "/proc/self/fd/%d", fd);
    memset(output->path, 0, sizeof output->path);
    if (fstat(fd, &status) == 0 && S_ISREG(status.st_mode) &&
        readlink(link, output->path, sizeof output->path - 1) > 0) {
        output->inode = (int64_t)(status.st_ino % FIELD_NUMBER_MAX);
        output->start = status.st_size;
    }
}

void task_page_fill(spank_t spank, struct task_page *page)
{
    page->restart_count = max64(0, job_env_number(spank, VAR_RESTART_COUNT));
    if (page->restart_count == 0 && page->inherited_restart_count != UNSET) {
        job_env_set_number(spank, VAR_RESTART_COUNT, page->inherited_restart_count);
        job_env_set_number(spank, NOTE_FIRST_ATTEMPT, 1);
    }
    if (TASKS_KNOW_TIME_LIMIT)
        page->end_s = job_env_number(spank, "SLURM_JOB_END_TIME");
}

void task_page_find_outputs(struct task_page *page)
{
    find_output(STDERR_FILENO, &page->outputs[0]);
    find_output(STDOUT_FILENO, &page->outputs[1]);
    if (strcmp(page->outputs[0].path, page->outputs[1].path) == 0)
        page->outputs[1].path[0] = '\0';
}
