#include "rules/verdict/cause.h"

#include "common/text.h"
#include "common/units.h"
#include "rules/verdict/lines.h"
#include "rules/verdict/signatures.h"

#include <string.h>

#define LINES_SCANNED 300
/* Unknown lines between two errors that are still one failure. Launchers and cleanups print more.
 */
#define GAP_LINES 8
#define WIDE_GAP_LINES 60
/* A likely line is sought among this many unknown ones. */
#define LIKELY_LINES 12
/* An error that so few lines part from a crash is its cause. */
#define CRASH_LINES 2
/* Of the output before a refused connection, this much may name its peer. */
#define PEER_BYTES 3000

/* Who a launcher says has failed. */
static const struct {
    const char *pattern, *noun;
} culprits[] = {
    {"failed \\(exitcode: -?[0-9]+\\) local_rank: ([0-9]+)", "rank"},
    {"Process name: \\[.*,([0-9]+)\\]$", "rank"},
    {"process rank ([0-9]+) with", "rank"},
    {"MPI_ABORT was invoked on rank ([0-9]+)", "rank"},
    {"^srun: error: [^ ]+: tasks? ([-0-9,]+): (Exited|[A-JL-SU-Z]|Trace)", "task"},
    {"^Error in rule ([^ :]+)", "rule"},
    {"^make[^ ]*: \\*\\*\\* \\[.*[ []([^ ]+)\\] ", "target"},
};

struct search {
    struct job_output *output;
    bool has_several_nodes;
    const struct signature *best;
    struct line best_line;
    int64_t unknown_lines; /* since the best line, or since a launcher's */
    bool has_launcher;     /* anywhere in what was read */
    bool crosses_launcher; /* one spoke before the best line did */
    bool crosses_chain;    /* Python says that the best line was raised while handling another */
    char launcher_line[OUTPUT_LINE_SIZE];
    char culprit[sizeof((struct job_output *)NULL)->culprit];
    size_t last_count;
};

static void note_launcher(struct search *search, const struct line *line)
{
    char name[32];
    search->has_launcher = true;
    search->crosses_launcher = search->best;
    search->unknown_lines = 0;
    if (!search->best) {
        /* What was printed after it is about the launcher. */
        search->output->likely_line[0] = '\0';
        memset(search->output->last_lines, 0, sizeof search->output->last_lines);
        search->last_count = 0;
    }
    for (size_t i = 0; i < ARRAY_LENGTH(culprits); i++) {
        if (pattern_capture(culprits[i].pattern, line->text, name, sizeof name)) {
            snprintf(search->culprit, sizeof search->culprit, "%s %s", culprits[i].noun, name);
            TEXT_COPY(search->launcher_line, line->text);
        }
    }
    if (!search->culprit[0])
        TEXT_COPY(search->launcher_line, line->text);
}

/* 2 if it names a fault, 1 if it only says that there was one, as a wrapper does, and else 0. */
static int wrongness(const char *text)
{
    static const char *const faults[] = {
        "error",    "cannot",     "can't",    "could not", "couldn't",     "unable",
        "invalid",  "unexpected", "missing",  "not found", "no such",      "denied",
        "corrupt",  "truncated",  "illegal",  "unknown",   "unrecognized", "must ",
        "does not", "exceed",     "too many", "too large", "refus",        "not a ",
        "not in ",  "bad ",       "expected", "mismatch",  "timed out"};
    static const char *const endings[] = {"fail", "abort", "died", "stop"};
    if (strcasestr(text, "warning") || strcasestr(text, " 0 error") || strcasestr(text, " 0 fail"))
        return 0;
    for (size_t i = 0; i < ARRAY_LENGTH(faults); i++)
        if (strcasestr(text, faults[i]))
            return 2;
    for (size_t i = 0; i < ARRAY_LENGTH(endings); i++)
        if (strcasestr(text, endings[i]))
            return 1;
    return 0;
}

static void note_unknown(struct search *search, struct line *line)
{
    struct job_output *output = search->output;
    search->unknown_lines++;
    /* A program often says why, just before it aborts. */
    bool precedes_crash = search->best && search->best->kind == OUTPUT_CRASH;
    if (search->best && search->best->kind != OUTPUT_AFTERMATH && !precedes_crash)
        return;
    if (search->last_count < OUTPUT_LAST_LINES)
        text_copy(output->last_lines[search->last_count++], sizeof output->last_lines[0],
                  text_trim(line->text));
    if (search->unknown_lines <= (precedes_crash ? CRASH_LINES : LIKELY_LINES) &&
        wrongness(line->text) > wrongness(output->likely_line))
        TEXT_COPY(output->likely_line, text_trim(line->text));
}

static bool is_lost_peer(enum output_kind kind)
{
    return kind == OUTPUT_NETWORK || kind == OUTPUT_REFUSED || kind == OUTPUT_COLLECTIVE_TIMEOUT;
}

/* The signatures of a pool's lost workers are those with a context. */
static bool has_ranks(const struct search *search)
{
    return search->has_launcher || search->has_several_nodes || search->best_line.rank[0] ||
           (is_lost_peer(search->best->kind) && search->best->context);
}

/* As in "sbatch: error: ...", where the first of a run says why and the last only sums up. */
static bool has_same_speaker(const char *line, const char *other)
{
    const char *end = strstr(line, ": error: ");
    return end && strncmp(line, other, (size_t)(end - line) + strlen(": error: ")) == 0;
}

static bool is_abort(const struct search *search)
{
    const char *line = search->best_line.text;
    return search->best->kind == OUTPUT_CRASH &&
           (strstr(line, "Abort") || strstr(line, "exitcode: -6)"));
}

/* As in "ValueError: ..." or "java.io.IOException". A log's plain "Error:" is none. */
static bool names_exception(const char *line)
{
    char name[8];
    return pattern_capture("[A-Za-z](Error|Exception)(:|$)", line, name, sizeof name) ||
           strstr(line, "[cause]");
}

/* A program that dies closes its connections, and its libraries and its peers then say so. */
static bool ends_connections(const struct search *search, const struct signature *earlier,
                             const struct line *line)
{
    bool is_death =
        earlier->kind != OUTPUT_ERROR || earlier->source[0] || names_exception(line->text);
    return is_death && earlier->kind != OUTPUT_MEMORY_MAYBE && !search->crosses_chain &&
           !names_exception(search->best_line.text);
}

/* Is the best line so far only a consequence of this earlier one? */
static bool follows_from(const struct search *search, const struct signature *earlier,
                         const struct line *line)
{
    enum output_kind best = search->best->kind;
    if (earlier->kind == OUTPUT_AFTERMATH)
        return best == OUTPUT_AFTERMATH;
    if (best == OUTPUT_AFTERMATH)
        return true;
    /* After either, every later call fails too, and the library's watchdog aborts the rank. */
    if (earlier->kind == OUTPUT_GPU_FAULT)
        return true;
    if (earlier->kind == OUTPUT_COLLECTIVE_TIMEOUT)
        return is_lost_peer(best) || is_abort(search) ||
               (best == OUTPUT_ERROR && !search->best->source[0]);
    if (best == OUTPUT_GPU_FAULT)
        return false;
    /* Of Slurm's lines about one kill, the first says most. */
    if (best == OUTPUT_SLURM_MEMORY && earlier->kind == best)
        return true;
    if (is_lost_peer(best))
        return !is_lost_peer(earlier->kind) &&
               (has_ranks(search) || ends_connections(search, earlier, line));
    if (best == OUTPUT_CRASH)
        return search->unknown_lines <= CRASH_LINES &&
               !(is_lost_peer(earlier->kind) && has_ranks(search));
    if (is_lost_peer(earlier->kind))
        return false;
    if (line->rank[0] && strcmp(line->rank, search->best_line.rank) != 0)
        return true;
    if (best != OUTPUT_ERROR)
        return false;
    /* R's mclapply() only warns, and the error comes when its results are used. */
    if (earlier->kind == OUTPUT_WORKER_FAILED)
        return true;
    if (search->crosses_chain)
        return earlier->kind != OUTPUT_ERROR;
    if (search->unknown_lines == 0 && has_same_speaker(line->text, search->best_line.text))
        return true;
    /* A wrapper's own complaint, or the last of a compiler's. */
    return !search->best->source[0] && (search->crosses_launcher || search->has_launcher ||
                                        (earlier->source[0] && search->unknown_lines == 0));
}

static bool looks_further(const struct search *search)
{
    if (!search->best)
        return true;
    enum output_kind best = search->best->kind;
    bool is_doubtful = best == OUTPUT_AFTERMATH || best == OUTPUT_COLLECTIVE_TIMEOUT ||
                       (is_lost_peer(best) && has_ranks(search));
    return search->unknown_lines <= (is_doubtful ? WIDE_GAP_LINES : GAP_LINES);
}

static bool names_own_host(const char *line, const char *earlier)
{
    static const char *const names[] = {"127.0.0.1", "127.0.1.1", "localhost",
                                        "::1]",      "'::1'",     "0.0.0.0"};
    size_t length = strlen(earlier);
    const char *near = earlier + (length > PEER_BYTES ? length - PEER_BYTES : 0);
    /* Of the lines before, only its own traceback's are about this connection. */
    const char *traceback = NULL;
    for (const char *at = near; (at = strstr(at, "Traceback (most")); at++)
        traceback = at;
    for (size_t i = 0; i < ARRAY_LENGTH(names); i++)
        if (strstr(line, names[i]) || (traceback && strstr(traceback, names[i])))
            return true;
    return false;
}

static const char *from_whole_character(const char *text)
{
    while ((*text & 0xc0) == 0x80)
        text++;
    return text;
}

/* R and Rust end the line with a colon, and give the message on the next. Java indents it. */
static void quote(char *text, size_t size, struct line *line, struct line *next)
{
    const char *first = text_trim(line->text);
    size_t length = strlen(first);
    /* A long error begins with what was being done, and ends with why that failed. */
    text_copy(text, length < size ? size : size / 2, first);
    if (length >= size)
        text_append(text, size, " ... %s",
                    from_whole_character(first + length - (size / 2 - sizeof " ... ")));
    if ((first[length - 1] == ':' && next->text[0]) ||
        (next->text[0] == '\t' &&
         (strstr(next->text, "Error: ") || strstr(next->text, "Exception: "))))
        text_append(text, size, " %s", text_trim(next->text));
}

static void take(struct search *search, const struct signature *signature, struct line *line,
                 struct line *next, const char *earlier)
{
    struct job_output *output = search->output;
    /* A cause is as near to the end as its consequence is. */
    if (!search->best)
        output->lines_after = search->unknown_lines;
    if (signature->kind == OUTPUT_CRASH)
        output->likely_line[0] = '\0';
    search->best = signature;
    search->best_line = *line;
    search->unknown_lines = 0;
    search->crosses_launcher = search->crosses_chain = false;
    output->kind = signature->kind;
    output->asked_kb = signature->kind == OUTPUT_MEMORY ? size_named_kb(line->text) : UNSET;
    output->is_own_host =
        signature->kind == OUTPUT_REFUSED && names_own_host(line->text, earlier) ? 1 : UNSET;
    TEXT_COPY(output->source, signature->source);
    TEXT_COPY(output->advice, signature->advice);
    quote(output->line, sizeof output->line, line, next);
}

static enum finding finish(struct search *search)
{
    struct job_output *output = search->output;
    TEXT_COPY(output->culprit,
              search->best_line.rank[0] ? search->best_line.rank : search->culprit);
    if (output_is_cause(output) && output->kind != OUTPUT_AFTERMATH) {
        if (output->kind != OUTPUT_CRASH)
            output->likely_line[0] = '\0';
        memset(output->last_lines, 0, sizeof output->last_lines);
        return FOUND_CAUSE;
    }
    TEXT_COPY(output->launcher_line, search->launcher_line);
    if (output->likely_line[0] || output_is_cause(output))
        return FOUND_LIKELY_LINE;
    return search->has_launcher       ? FOUND_WRAPPERS_WORD
           : output->last_lines[0][0] ? FOUND_LAST_LINES
                                      : FOUND_NOTHING;
}

const struct signature *cause_classify(const struct matcher *sites, const struct line *line,
                                       const char *earlier)
{
    /* Kept, as they take far longer to compile than to match. */
    static struct matcher known;
    static const struct signature stack_frame = {OUTPUT_IGNORE};
    if (known.count == 0)
        matcher_add(&known, known_signatures);
    const struct signature *signature = matcher_find(sites, line->text, earlier);
    if (!signature &&
        (text_starts_with(line->text, "  File \"") || text_starts_with(line->text, "\tat ")))
        return &stack_frame;
    return signature ? signature : matcher_find(&known, line->text, earlier);
}

enum finding cause_find(char *text, const struct signature *site_signatures,
                        struct cause_clues clues, struct job_output *output)
{
    __attribute__((cleanup(matcher_free))) struct matcher sites = {0};
    struct search search = {output, clues.has_several_nodes};
    /* What a job says once Slurm has cancelled it is only a consequence. */
    char *notice = clues.ended_at_notice ? strstr(text, SLURM_MEMORY_NOTICE) : NULL;
    if (notice)
        notice[strcspn(notice, "\n")] = '\0';
    /* Of a step on other nodes, only srun's report shows a kill. */
    bool saw_kill = notice || clues.has_killed_step || strstr(text, ": Killed\n");
    struct line line;
    struct line next = {""};
    size_t length = strlen(text);
    matcher_add(&sites, site_signatures);
    for (int scanned = 0;
         scanned < LINES_SCANNED && looks_further(&search) && line_take_last(text, &length, &line);
         scanned++, next = line) {
        if (!saw_kill && strstr(line.text, SLURM_MEMORY_NOTICE))
            continue;
        const struct signature *signature = cause_classify(&sites, &line, text);
        if (!signature)
            note_unknown(&search, &line);
        else if (signature->kind == OUTPUT_LAUNCHER)
            note_launcher(&search, &line);
        else if (signature->kind == OUTPUT_CHAIN)
            search.crosses_chain = true;
        else if (signature->kind != OUTPUT_IGNORE &&
                 (!search.best || follows_from(&search, signature, &line)))
            take(&search, signature, &line, &next, text);
        /* A launcher that reports a signal names its rank too. */
        if (signature && signature->kind == OUTPUT_CRASH && signature->source[0] &&
            !search.culprit[0])
            note_launcher(&search, &line);
    }
    return finish(&search);
}

void cause_find_in_setup(const char *text, struct job_output *output)
{
    static const char *const setup_errors[] = {
        "slurm_script: line ",
        "slurm_script: ",
        "Lmod has detected",
        "ERROR: Unable to locate a modulefile",
        "CondaError",
        "CommandNotFoundError",
        "EnvironmentNameNotFound",
        "Could not find conda environment",
    };
    struct line line;
    for (int scanned = 0; scanned < LINES_SCANNED && (text = line_take_first(text, &line));
         scanned++) {
        if (strstr(line.text, "going to /tmp instead"))
            pattern_capture("chdir to .(.*): going to", line.text, output->missing_folder,
                            sizeof output->missing_folder);
        /* The shell also reports there a helper that the script has killed. */
        bool is_report_of_kill = strstr(line.text, " Terminated ") || strstr(line.text, " Killed ");
        for (size_t i = 0;
             i < ARRAY_LENGTH(setup_errors) && !output->setup_line[0] && !is_report_of_kill; i++)
            if (strstr(line.text, setup_errors[i]) && !text_starts_with(line.text, "retryd: "))
                TEXT_COPY(output->setup_line, text_trim(line.text));
    }
}

/* One that a program has caught and printed begins below its first line, or follows a log's own. */
static bool is_uncaught_traceback(const struct line *before, const struct line *first_frame)
{
    static const char *const catchers[] = {"ERROR",
                                           "WARN",
                                           "CRITICAL",
                                           "INFO",
                                           "DEBUG",
                                           "Exception ignored",
                                           "Exception in thread",
                                           "above exception",
                                           "retry",
                                           "Retry"};
    for (size_t i = 0; i < ARRAY_LENGTH(catchers); i++)
        if (strstr(before->text, catchers[i]))
            return false;
    return strstr(first_frame->text, ", in <module>") ||
           strstr(first_frame->text, "_run_module_as_main");
}

/* Reads on to the exception at the end of a traceback, whose first frame is next. */
static bool take_exception(const char *text, const struct line *before, struct line *line)
{
    if (!(text = line_take_first(text, line)) || !is_uncaught_traceback(before, line))
        return false;
    while (line->text[0] == ' ')
        if (!(text = line_take_first(text, line)))
            return false;
    /* A reader that had enough, or a script that ended its helper. */
    return !text_starts_with(line->text, "BrokenPipeError") &&
           !text_starts_with(line->text, "KeyboardInterrupt");
}

bool cause_find_crash(const char *text, struct job_output *output)
{
    static struct matcher crashes;
    struct line line;
    struct line before = {""};
    char last_error[OUTPUT_LINE_SIZE] = "";
    for (; (text = line_take_first(text, &line)); before = line) {
        if (text_starts_with(line.text, "Error"))
            TEXT_COPY(last_error, line.text);
        else if (text_starts_with(before.text, "Error") && line.text[0] == ' ')
            TEXT_APPEND(last_error, "%s", line.text + 1);
        /* Most output has none, and should cost no regular expression. */
        const struct signature *signature = crash_signatures;
        while (signature->pattern && !strstr(line.text, signature->context))
            signature++;
        if (!signature->pattern || text_starts_with(line.text, "retryd: "))
            continue;
        if (crashes.count == 0)
            matcher_add(&crashes, crash_signatures);
        signature = matcher_find(&crashes, line.text, "");
        struct line said = line;
        if (!signature ||
            (signature->kind == OUTPUT_CHAIN && !take_exception(text, &before, &said)))
            continue;
        TEXT_COPY(output->crash_line, signature->kind == OUTPUT_AFTERMATH && last_error[0]
                                          ? last_error
                                          : text_trim(said.text));
        TEXT_COPY(output->crash_source, signature->source);
        return true;
    }
    return false;
}
