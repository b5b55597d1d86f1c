#include "agent/output.h"

#include "common/clock.h"
#include "common/config.h"
#include "common/isolate.h"
#include "common/kept_output.h"
#include "common/text.h"
#include "rules/output/blocks.h"
#include "rules/output/cause.h"
#include "rules/output/deaths.h"
#include "rules/verdict/memory_rules.h"

#include <fcntl.h>
#include <inttypes.h>
#include <string.h>
#include <sys/stat.h>

#define PIECE_BYTES (64 * KIB)
/* Pieces overlap by this much, so that a traceback is whole in one of them. */
#define OVERLAP_BYTES (8 * KIB)
#define REFUSAL_SEARCH_MS SECOND_MS
/* Of what a job has written between two looks, only so much is searched for its progress. */
#define FOLLOWED_BYTES MIB
/* A log that was last written earlier than this before the end is of a process that did not fail.
 */
#define STALE_LOG_MS (5 * MINUTE_MS)
/* Between this node's clock and the file server's. */
#define CLOCK_SKEW_MS (2 * SECOND_MS)
/* A crowded node can take a second to read; and every wait here must fit the agent's own. */
#define FILE_DEADLINE_MS (2 * SECOND_MS)

/* A program that writes to stdout this long after an error has outlived it. */
#define WENT_ON_S 10

struct scan {
    const struct job_files *files;
    const struct output_search *search;
    const struct report *report;
    struct matcher *matcher;
    int rank; /* of the cause so far */
    struct job_output output;
    struct job_output early; /* what is found apart from the cause */
    bool seeks_refusal;
    struct job_output fatal; /* what that search has found */
    struct file_changes changes;
};

struct notice {
    int fd; /* or -1, to open the file */
    const struct output_file *file;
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

/* Secrets are masked before any line is cut short, which could part one from its name. */
static char *read_piece(const struct scan *scan, int fd, int64_t offset, char text[PIECE_BYTES + 1])
{
    ssize_t length = pread(fd, text, PIECE_BYTES, offset);
    for (ssize_t i = 0; i < length; i++)
        if (!text[i])
            text[i] = ' ';
    text[max64(0, length)] = '\0';
    /* Under set -x, a value stands beside its name once, and then by itself. */
    struct secrets secrets = scan->files->secrets;
    secrets_learn(&secrets, text);
    secrets_mask(&secrets, text);
    return text;
}

/* From the end backwards, for as long as there is time. */
static void seek_fatal_refusal(struct scan *scan, int fd, int64_t start, int64_t end, char *text)
{
    int64_t deadline_ms = steady_ms() + REFUSAL_SEARCH_MS;
    for (int64_t offset = end - PIECE_BYTES; scan->fatal.is_fatal != 1;
         offset -= PIECE_BYTES - OVERLAP_BYTES) {
        death_find_refusal(read_piece(scan, fd, max64(start, offset), text), scan->matcher,
                           &scan->fatal);
        if (offset <= start || steady_ms() > deadline_ms)
            return;
    }
}

/* Keeps what this file says of the cause, if that is more than the files before it said. */
static void seek_cause(struct scan *scan, char *tail, const char *log)
{
    struct job_output found;
    fields_clear(output_fields, &found);
    struct cause_clues clues = {scan->search->usual,
                                scan->report->request.node_count > 1 ||
                                    scan->report->outcome.slurm_state == STATE_CANCELLED,
                                scan->report->usage.has_killed_step == 1,
                                may_be_cancelled_for_memory(EVIDENCE_OF(scan->report))};
    int rank = cause_find(tail, scan->matcher, clues, &found);
    if (rank <= scan->rank)
        return;
    TEXT_COPY(found.log, log);
    if (!found.culprit[0])
        TEXT_COPY(found.culprit, scan->output.culprit);
    scan->rank = rank;
    scan->output = found;
}

static void scan_log(struct scan *scan, const char *path, char text[PIECE_BYTES + 1])
{
    struct stat status;
    struct output_file log = {""};
    if (lstat(path, &status) < 0)
        return;
    TEXT_COPY(log.path, path);
    log.inode = (int64_t)(status.st_ino % FIELD_NUMBER_MAX);
    AUTO_CLOSE int fd = open_output(&log, O_RDONLY, &status);
    int64_t since_ms =
        max64(scan->report->job.start_ms, scan->report->outcome.end_ms - STALE_LOG_MS);
    if (fd < 0 || status.st_mtime * SECOND_MS < since_ms - CLOCK_SKEW_MS)
        return;
    /* A log may hold earlier runs' errors, so an error counts only if it is at the log's end. */
    read_piece(scan, fd, max64(0, status.st_size - PIECE_BYTES), text);
    struct job_output found = scan->fatal;
    if (scan->seeks_refusal && found.is_fatal != 1 &&
        death_find_refusal(text, scan->matcher, &found) && found.lines_after == 0) {
        scan->fatal = found;
        TEXT_COPY(scan->fatal.log, path);
    }
    if (scan->search->depth == SCAN_FOR_CAUSE) {
        seek_cause(scan, text, path);
    } else if (!scan->early.crash_line[0] && death_ends_log(text, scan->matcher, &scan->early)) {
        TEXT_COPY(scan->early.log, path);
    }
}

/* Of a job that exited 0. The text is the end of the file. */
static void seek_death(struct scan *scan, int fd, int64_t start, const struct stat *status,
                       bool is_last_written, char *text)
{
    struct job_output *early = &scan->early;
    blocks_sketch(text, early->usual);
    if (!early->crash_line[0])
        death_find(text, scan->matcher, is_last_written, early);
    if (!early->crash_line[0] && status->st_size - start > PIECE_BYTES)
        death_find(read_piece(scan, fd, start, text), scan->matcher, false, early);
}

static void scan_output(struct scan *scan, bool is_stderr, char *text)
{
    const struct output_file *file = &scan->files->outputs[!is_stderr];
    enum scan_depth depth = scan->search->depth;
    struct stat status;
    struct stat out;
    AUTO_CLOSE int fd = open_output(file, O_RDONLY, &status);
    if (fd < 0)
        return;
    int64_t start = status.st_size < file->start ? 0 : file->start;
    int64_t tail = max64(start, status.st_size - PIECE_BYTES);
    /* slurmstepd reports a missing working folder before the attempt's output begins. */
    bool is_first = start < PIECE_BYTES / 16 && scan->report->job.restart_count <= 0;
    if (is_stderr)
        death_find_in_setup(read_piece(scan, fd, is_first ? 0 : start, text),
                            depth == SCAN_FOR_CAUSE ? scan->matcher : NULL, &scan->early);
    read_piece(scan, fd, tail, text);
    if (is_stderr && scan->search->leftovers->expectations[0])
        leftovers_find_complaint(scan->search->leftovers, text, depth == SCAN_FOR_CAUSE,
                                 &scan->changes);
    if (depth != SCAN_FOR_CRASH && scan->rank < (is_stderr ? INT_MAX : SCORE_THROWN))
        seek_cause(scan, text, "");
    bool went_on = is_stderr && stat(scan->files->outputs[1].path, &out) == 0 &&
                   out.st_mtime > status.st_mtime + WENT_ON_S;
    if (depth != SCAN_FOR_CAUSE)
        seek_death(scan, fd, start, &status, !went_on, text);
    /* Programs print fatal errors to stderr, so only the end of a separate stdout is searched. */
    if (scan->seeks_refusal)
        seek_fatal_refusal(scan, fd, is_stderr ? start : tail, status.st_size, text);
}

static bool scan_files(void *data, struct error *error)
{
    (void)error;
    static char text[PIECE_BYTES + 1];
    static struct matcher matcher;
    struct scan *scan = data;
    struct job_output *output = &scan->output;
    const struct job_output *early = &scan->early;
    for (size_t i = 0; scan->search->site_signatures[i].pattern[0]; i++)
        matcher.signatures[i] = scan->search->site_signatures[i];
    config_add_signatures(SIGNATURES_PATH, matcher.signatures, NULL);
    scan->matcher = &matcher;
    scan_output(scan, true, text);
    scan_output(scan, false, text);
    for (size_t i = 0; i < USAGE_LOGS && (scan->rank < RANK_OF_CAUSE || scan->seeks_refusal ||
                                          scan->search->depth != SCAN_FOR_CAUSE);
         i++)
        if (scan->report->usage.logs[i][0])
            scan_log(scan, scan->report->usage.logs[i], text);

    if (scan->fatal.is_fatal == 1 && output->kind != OUTPUT_SLURM_MEMORY) {
        *output = scan->fatal;
        output->lines_after = 0;
    }
    TEXT_COPY(output->missing_folder, early->missing_folder);
    TEXT_COPY(output->setup_line, early->setup_line);
    if (scan->search->depth == SCAN_FOR_CAUSE)
        return true;
    TEXT_COPY(output->crash_line, early->crash_line);
    TEXT_COPY(output->crash_source, early->crash_source);
    TEXT_COPY(output->other_line, early->other_line);
    TEXT_APPEND(output->log, "%s", output->log[0] ? "" : early->log);
    memcpy(output->details, early->details, sizeof early->details);
    memcpy(output->usual, early->usual, sizeof early->usual);
    output->likely_line[0] = output->launcher_line[0] = '\0';
    memset(output->last_lines, 0, sizeof output->last_lines);
    return true;
}

static struct isolation with_output(const struct job_files *files)
{
    return (struct isolation){"the job's output", FILE_DEADLINE_MS, &files->owner};
}

bool output_scan(const struct job_files *files, const struct output_search *search,
                 struct report *report, struct error *error)
{
    if (!files->outputs[0].path[0] && !files->outputs[1].path[0] && !report->usage.logs[0][0])
        return true;
    struct scan scan = {files, search, report, .changes = report->files};
    scan.seeks_refusal = may_hide_refusal(EVIDENCE_OF(report));
    fields_clear(output_fields, &scan.output);
    fields_clear(output_fields, &scan.early);
    fields_clear(output_fields, &scan.fatal);
    bool scanned = isolate(with_output(files), scan_files, &scan, sizeof scan, error);
    report->output = scan.output;
    report->files = scan.changes;
    if (files->secrets.is_incomplete == 1)
        output_withhold_lines(&report->output);
    return scanned;
}

struct following {
    const struct job_files *files;
    int64_t age_ms;
    struct output_follower follower;
};

static bool follow_files(void *data, struct error *error)
{
    (void)error;
    static char text[FOLLOWED_BYTES + 1];
    struct following *following = data;
    for (size_t i = 0; i < ARRAY_LENGTH(following->files->outputs); i++) {
        const struct output_file *file = &following->files->outputs[i];
        int64_t *offset = &following->follower.offsets[i];
        struct stat status;
        AUTO_CLOSE int fd = open_output(file, O_RDONLY, &status);
        if (fd < 0)
            continue;
        int64_t from = max64(*offset, file->start);
        *offset = max64(from, status.st_size - FOLLOWED_BYTES);
        bool begins_in_line = *offset > from;
        ssize_t length = pread(fd, text, FOLLOWED_BYTES, *offset);
        /* A line that is still being written is left for the next look. */
        while (length > 0 && !strchr("\r\n\b", text[length - 1]))
            length--;
        text[max64(0, length)] = '\0';
        *offset += max64(0, length);
        counters_read(&following->follower.counters,
                      text + (begins_in_line ? strcspn(text, "\r\n") : 0), following->age_ms);
    }
    return true;
}

bool output_follow(const struct job_files *files, int64_t age_ms, struct output_follower *follower,
                   struct error *error)
{
    struct following following = {files, age_ms, *follower};
    bool is_read = isolate(with_output(files), follow_files, &following, sizeof following, error);
    *follower = following.follower;
    return is_read;
}

static bool write_notice(void *data, struct error *error)
{
    const struct notice *notice = data;
    struct stat status;
    int fd = notice->fd >= 0 ? notice->fd : open_output(notice->file, O_WRONLY | O_APPEND, &status);
    /* The job may have reopened its stderr, and written past where this descriptor stands. */
    lseek(fd, 0, SEEK_END);
    return dprintf(fd, "%s", notice->text) > 0 ||
           FAIL(error, "cannot write to the job's stderr: %m");
}

bool output_append(const struct job_files *files, int stderr_fd, const char *text,
                   struct error *error)
{
    if (stderr_fd < 0 && !files->outputs[0].path[0])
        return true;
    /* call.c closes every call's descriptors in a child, so the child needs a copy. */
    AUTO_CLOSE int kept_fd =
        stderr_fd < 0 ? -1 : fcntl(stderr_fd, F_DUPFD_CLOEXEC, STDERR_FILENO + 1);
    struct notice notice = {kept_fd, &files->outputs[0]};
    TEXT_COPY(notice.text, text);
    struct isolation how = with_output(files);
    how.kept_fd = (int)max64(0, kept_fd);
    return isolate(how, write_notice, &notice, sizeof notice, error);
}

struct search {
    const struct output_file *file;
    char words[48];
};

static bool search_tail(void *data, struct error *error)
{
    static char text[PIECE_BYTES];
    const struct search *search = data;
    struct stat status;
    AUTO_CLOSE int fd = open_output(search->file, O_RDONLY, &status);
    ssize_t length =
        fd < 0 ? 0
               : pread(fd, text, sizeof text,
                       max64(max64(0, search->file->start), status.st_size - PIECE_BYTES));
    return memmem(text, (size_t)max64(0, length), search->words, strlen(search->words)) ||
           FAIL(error, "it is not there");
}

bool output_has_slurms_notice(const struct job_files *files, int64_t job_id)
{
    struct search search = {&files->outputs[0]};
    struct error is_absent;
    TEXT_APPEND(search.words, "*** JOB %" PRId64 " ON ", job_id);
    return search.file->path[0] &&
           isolate(with_output(files), search_tail, &search, sizeof search, &is_absent);
}

struct keeping {
    const struct job_files *files;
    bool keeps_stderr;
    const struct job_identity *job;
};

static bool keep_files(void *data, struct error *error)
{
    const struct keeping *keeping = data;
    for (size_t i = !keeping->keeps_stderr; i < ARRAY_LENGTH(keeping->files->outputs); i++) {
        const struct output_file *file = &keeping->files->outputs[i];
        struct kept_output kept;
        struct stat status;
        if (lstat(file->path, &status) == 0 && is_same_file(&status, file) && status.st_size > 0 &&
            !kept_output_move(file->path, keeping->job->job_id, attempt_number(keeping->job), &kept,
                              error))
            return false;
    }
    return true;
}

bool output_keep(const struct job_files *files, bool keeps_stderr, const struct job_identity *job,
                 struct error *error)
{
    struct keeping keeping = {files, keeps_stderr, job};
    return isolate(with_output(files), keep_files, &keeping, sizeof keeping, error);
}
