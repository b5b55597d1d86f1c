#include "agent/output.h"

#include "common/clock.h"
#include "common/isolate.h"
#include "common/text.h"

#include <fcntl.h>
#include <string.h>
#include <sys/stat.h>

#define TAIL_BYTES (64 * KIB)
/* A crowded node can take a second to read; and every wait here must fit the agent's own. */
#define FILE_DEADLINE_MS (2 * SECOND_MS)
/* Once its job has ended, srun drops the output that has not reached it yet. */
#define SRUN_OUTPUT_MS 300
#define NOTICE_SIZE ((size_t)4096)

struct scan {
    const struct agent_request *agent_request;
    const struct signature *site_signatures;
    bool has_several_nodes;
    struct job_output output;
};

struct notice {
    const struct output_file *file; /* NULL where the agent was given the job's stderr */
    char text[NOTICE_SIZE];
};

static bool is_same_file(const struct stat *status, const struct output_file *file)
{
    return S_ISREG(status->st_mode) && (int64_t)(status->st_ino % FIELD_NUMBER_MAX) == file->inode;
}

/* Returns -1 if the path is no longer the file that the attempt wrote to. */
static int open_output(const struct output_file *file, int flags, struct stat *status)
{
    /* Opening a device can act on it, so look before opening as well as after. */
    if (!file->path[0] || lstat(file->path, status) < 0 || !is_same_file(status, file))
        return -1;
    int fd = open(file->path, flags | O_NONBLOCK | O_NOCTTY | O_NOFOLLOW);
    if (fd >= 0 && fstat(fd, status) == 0 && is_same_file(status, file))
        return fd;
    cleanup_fd(&fd);
    return -1;
}

static bool read_tail(const struct output_file *file, char tail[TAIL_BYTES + 1])
{
    struct stat status;
    AUTO_CLOSE int fd = open_output(file, O_RDONLY, &status);
    if (fd < 0)
        return false;
    int64_t start = status.st_size < file->start ? 0 : file->start;
    ssize_t length = pread(fd, tail, TAIL_BYTES, max64(start, status.st_size - TAIL_BYTES));
    for (ssize_t i = 0; i < length; i++)
        if (!tail[i])
            tail[i] = ' ';
    tail[max64(0, length)] = '\0';
    return length > 0;
}

static bool scan_files(void *data, struct error *error)
{
    (void)error;
    struct scan *scan = data;
    static char tail[TAIL_BYTES + 1];
    for (size_t i = 0; i < ARRAY_LENGTH(scan->agent_request->outputs); i++)
        if (read_tail(&scan->agent_request->outputs[i], tail) &&
            signatures_scan(tail, scan->site_signatures, scan->has_several_nodes, &scan->output))
            break;
    return true;
}

static struct isolation with_output(const struct agent_request *agent_request)
{
    return (struct isolation){"the job's output", FILE_DEADLINE_MS, &agent_request->owner};
}

bool output_scan(const struct agent_request *agent_request, const struct signature *site_signatures,
                 struct report *report, struct error *error)
{
    if (!agent_request->outputs[0].path[0] && !agent_request->outputs[1].path[0])
        return true;
    struct scan scan = {agent_request, site_signatures, report->request.node_count > 1,
                        report->output};
    bool scanned = isolate(with_output(agent_request), scan_files, &scan, sizeof scan, error);
    report->output = scan.output;
    return scanned;
}

static bool write_notice(void *data, struct error *error)
{
    const struct notice *notice = data;
    struct stat status;
    int fd = notice->file ? open_output(notice->file, O_WRONLY | O_APPEND, &status)
                          : AGENT_JOB_STDERR_FD;
    /* The job may have reopened its stderr, and written past where this descriptor stands. */
    lseek(fd, 0, SEEK_END);
    return dprintf(fd, "%s", notice->text) > 0 ||
           FAIL(error, "cannot write to the job's stderr: %m");
}

static void add_line(char notice[NOTICE_SIZE], const char *sentence)
{
    char line[SENTENCE_SIZE];
    TEXT_COPY(line, sentence);
    if (line[0])
        text_append(notice, NOTICE_SIZE, "retryd: %s\n", text_defang(line));
}

bool output_explain(const struct agent_request *agent_request, const struct report *report,
                    const struct verdict *verdict, struct error *error)
{
    bool is_warning = verdict->reason == REASON_OK && verdict->hint != HINT_NONE;
    bool is_unclear_without_us = verdict->reason == REASON_OOM ||
                                 verdict->reason == REASON_TIMEOUT ||
                                 verdict->reason == REASON_STALL || report->usage.oom_kills > 0 ||
                                 report->action.state != ACTION_NONE;
    bool has_stderr = agent_request->verb == AGENT_CLOSE || agent_request->verb == AGENT_EXPLAIN;
    if ((!is_warning && !is_unclear_without_us) ||
        (!has_stderr && !agent_request->outputs[0].path[0]))
        return true;
    /* The job's last line may be unfinished. */
    struct notice notice = {has_stderr ? NULL : &agent_request->outputs[0], "\n"};
    if (is_warning)
        TEXT_APPEND(notice.text, "retryd: Warning: job %s succeeded, but a part of it failed.\n",
                    job_label(&report->job).text);
    else
        TEXT_APPEND(notice.text, "retryd: Job %s %s (%s).\n", job_label(&report->job).text,
                    reason_phrases[verdict->reason], reason_names[verdict->reason]);
    for (size_t i = 0; i < EVIDENCE_MAX; i++)
        add_line(notice.text, verdict->evidence[i]);
    add_line(notice.text, action_sentence(&report->action, attempt_number(&report->job)).text);
    bool is_over = !action_has_requeued(&report->action);
    add_line(notice.text, is_over ? verdict->advice : "");
    if (is_over && ask_format(&verdict->ask).text[0])
        TEXT_APPEND(notice.text, "retryd: " ADVICE_ASK "%s\n", ask_format(&verdict->ask).text);
    bool written = isolate(with_output(agent_request), write_notice, &notice, sizeof notice, error);
    if (report->job.batch != 1)
        sleep_ms(SRUN_OUTPUT_MS);
    return written;
}
