#include "rules/output/cause.h"

#include "common/text.h"
#include "common/units.h"
#include "rules/output/blocks.h"

#include <string.h>

/* Each doubling of the lines that follow a block takes this much from its rank. */
#define DISTANCE_COST 4
/* Under this rank, the tail is shown instead. */
#define RANK_OF_GUESS 28
/* And under this, beside it. */
#define RANK_OF_SURE 32
#define LAUNCHER_LINES 20
/* What follows an error in lines of new shapes is a trailer, up to so many. */
#define TRAILER_LINES 200
/* Behind exit 0, an error may have no more than a usage message after it. */
#define USAGE_LINES 30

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

struct ranked {
    const struct block *block; /* NULL if there is none */
    int rank;
    int64_t work_after;
    int64_t lines_after;
};

struct search {
    struct blocks split;
    bool has_ranks;
    struct ranked best, second;
};

static int rank_of(const struct search *search, const struct ranked *place)
{
    const struct block *block = place->block;
    const struct scored_line *headline = block->headline;
    const struct scored_line *next = block->end < search->split.end ? block->end : NULL;
    int score = headline->score;
    /* The others lose their connections when a rank fails. */
    if (kind_is_lost_peer(line_kind(headline)) && search->has_ranks)
        score = MIN(score, SCORE_LOST_PEER);
    /* An exception that was handled is the cause of the next only if it is of a telling kind. */
    if (next && line_kind(next) == OUTPUT_CHAIN)
        score += headline->signature && line_kind(headline) != OUTPUT_ERROR ? 6 : -SCORE_SETBACK;
    if (headline + 1 < search->split.end && headline[1].words & WORDS_RESCUE &&
        score < SCORE_DECISIVE)
        score -= SCORE_SETBACK;
    /* A runtime that dies may then flush all that its program had printed before. */
    int64_t distance = block->is_traceback ? (place->work_after + place->lines_after) / 8
                                           : place->work_after + place->lines_after / 3;
    return score - DISTANCE_COST * ((int)g_bit_storage((gulong)distance + 1) - 1);
}

/* Of equals the last has ended the job, unless the first has caused the others. */
static bool beats_later(const struct ranked *earlier, const struct ranked *later)
{
    if (!later->block || earlier->rank != later->rank)
        return earlier->rank > later->rank;
    const struct scored_line *headline = earlier->block->headline;
    return earlier->work_after == later->work_after &&
           (headline->score <= SCORE_ERROR || headline->score >= SCORE_DECISIVE ||
            strcmp(headline->line.rank, later->block->headline->line.rank) != 0);
}

static void rank_blocks(struct search *search)
{
    struct ranked place = {NULL};
    const struct scored_line *line = search->split.end;
    for (guint i = search->split.blocks->len; i-- > 0;) {
        place.block = &g_array_index(search->split.blocks, struct block, i);
        for (; line > place.block->end; line--) {
            bool is_plain = !line[-1].is_noise && line[-1].score <= SCORE_ASIDE &&
                            !line[-1].is_usual && line_kind(line - 1) != OUTPUT_CHAIN;
            place.work_after += line[-1].is_work;
            place.lines_after += is_plain && !line[-1].is_work;
        }
        place.rank = rank_of(search, &place);
        struct ranked loser = place;
        if (beats_later(&place, &search->best)) {
            loser = search->best;
            search->best = place;
        }
        if (loser.block && search->best.block && loser.rank >= search->second.rank &&
            loser.block->headline->shape != search->best.block->headline->shape)
            search->second = loser;
    }
}

static void begin_search(struct search *search, const char *text, struct matcher *matcher,
                         struct cause_clues clues)
{
    *search = (struct search){blocks_split(text, matcher, clues.usual), clues.may_lose_peers};
    for (const struct scored_line *line = search->split.first; line < search->split.end; line++)
        search->has_ranks |= line_kind(line) == OUTPUT_LAUNCHER;
    rank_blocks(search);
}

static void end_search(struct search *search)
{
    blocks_free(&search->split);
}

static bool names_own_host(const struct block *block)
{
    static const char *const names[] = {"127.0.0.1", "127.0.1.1", "localhost",
                                        "::1]",      "'::1'",     "0.0.0.0"};
    for (const struct scored_line *line = block->first; line < block->end; line++)
        for (size_t i = 0; i < ARRAY_LENGTH(names); i++)
            if (strstr(line->line.text, names[i]))
                return true;
    return false;
}

/* Without the sides of its box. */
static void quote(char *to, size_t size, const struct scored_line *line)
{
    struct line copy = line->line;
    char *text = text_trim(copy.text);
    size_t length = strlen(text);
    if (length > 2 && strchr("|*!", text[0]) && text[length - 1] == text[0]) {
        text[length - 1] = '\0';
        text = text_trim(text + 1);
    }
    line_shorten(to, size, text);
}

static bool has_prose(const struct scored_line *line)
{
    return !line->is_noise && !line->is_usual && strpbrk(line->line.text, "aeiouAIU");
}

/* The line that comes next, and then those that say most. */
static void quote_details(const struct block *block, struct job_output *output)
{
    const struct scored_line *chosen[OUTPUT_DETAILS] = {NULL};
    const struct scored_line *headline = block->headline;
    size_t count = 0;
    for (const struct scored_line *line = headline + 1; line < block->end; line++) {
        bool is_new =
            has_prose(line) && line->shape != headline->shape && line_kind(line) != OUTPUT_LAUNCHER;
        for (size_t i = 0; i < count; i++)
            is_new &= line->shape != chosen[i]->shape;
        bool goes_on =
            count == 0 ? line == headline + 1 : g_str_has_suffix(chosen[count - 1]->line.text, ":");
        if (is_new && count < OUTPUT_DETAILS && (line->score >= SCORE_VAGUE || goes_on))
            chosen[count++] = line;
    }
    for (size_t i = 0; i < count; i++)
        quote(output->details[i], sizeof output->details[i], chosen[i]);
}

/* A program often says why just before it aborts, and a block's heading says what it was doing. */
static const struct scored_line *lead_of(const struct search *search)
{
    const struct block *block = search->best.block;
    const struct scored_line *lead = NULL;
    for (const struct scored_line *line = block->first; line < block->headline; line++)
        if (line->score > SCORE_NOTICE && line->shape != block->headline->shape)
            lead = lead && lead->score > line->score ? lead : line;
    const struct scored_line *before = block->first;
    while (before > search->split.first && before[-1].is_noise)
        before--;
    bool says_little =
        block->headline->score < SCORE_FAULT || line_kind(block->headline) == OUTPUT_CRASH;
    if (!lead && says_little && before > search->split.first && has_prose(--before) &&
        !before->is_work && !(before->words & WORDS_ASIDE))
        return before;
    return lead;
}

static void quote_winner(const struct search *search, struct job_output *output)
{
    const struct block *block = search->best.block;
    const struct scored_line *headline = block->headline;
    const struct signature *signature = headline->signature;
    const struct scored_line *lead = lead_of(search);
    quote_details(block, output);
    if (!signature || lead)
        quote(output->likely_line, sizeof output->likely_line, signature ? lead : headline);
    if (!signature)
        return;
    quote(output->line, sizeof output->line, headline);
    output->kind = signature->kind;
    output->asked_kb =
        signature->kind == OUTPUT_MEMORY ? size_named_kb(headline->line.text) : UNSET;
    output->is_own_host = signature->kind == OUTPUT_REFUSED && names_own_host(block) ? 1 : UNSET;
    TEXT_COPY(output->source, signature->source);
    TEXT_COPY(output->advice, signature->advice);
    output->repeats = output->lines_after = 0;
    for (const struct scored_line *line = search->split.first; line < search->split.end; line++) {
        output->repeats += line->shape == headline->shape;
        output->lines_after += line >= block->end && !line->is_noise && !line->signature &&
                               search->split.first + line->first_of_shape < block->first;
    }
    output->lines_after = max64(output->lines_after, search->best.work_after - TRAILER_LINES);
}

/* What is printed after a launcher's report is about the launcher. */
static void quote_tail(const struct search *search, const struct scored_line *end,
                       struct job_output *output)
{
    size_t count = 0;
    for (const struct scored_line *line = end;
         line > search->split.first && count < OUTPUT_LAST_LINES;)
        if (has_prose(--line) || (!line->is_noise && !line->is_usual && line + 1 == end))
            quote(output->last_lines[count++], sizeof output->last_lines[0], line);
}

/* Returns the first line of the last report of a launcher, or the end. */
static const struct scored_line *note_launcher(const struct search *search,
                                               struct job_output *output)
{
    const struct scored_line *report = search->split.end;
    const struct scored_line *from =
        search->best.rank >= RANK_OF_GUESS ? search->best.block->first : search->split.first;
    char name[32];
    int count = 0;
    for (const struct scored_line *line = search->split.end;
         line > from && count < LAUNCHER_LINES && !line[-1].is_work;) {
        if (line_kind(--line) != OUTPUT_LAUNCHER &&
            (line_kind(line) != OUTPUT_CRASH || !line->signature->source[0]))
            continue;
        count++;
        report = line;
        bool is_named = false;
        for (size_t i = 0; i < ARRAY_LENGTH(culprits) && !is_named; i++)
            if ((is_named =
                     pattern_capture(culprits[i].pattern, line->line.text, name, sizeof name)))
                snprintf(output->culprit, sizeof output->culprit, "%s %s", culprits[i].noun, name);
        if (is_named || !output->culprit[0])
            quote(output->launcher_line, sizeof output->launcher_line, line);
    }
    return report;
}

/* Slurm also prints its notice about memory to jobs that it lets run. */
static void weigh_memory_notice(char *text, struct cause_clues clues)
{
    char *notice = strstr(text, SLURM_MEMORY_NOTICE);
    /* What a job says once Slurm has cancelled it is only a consequence. */
    if (notice && clues.ended_at_notice)
        notice[strcspn(notice, "\n")] = '\0';
    /* Of a step on other nodes, only srun's report shows a kill. */
    if (clues.ended_at_notice || clues.has_killed_step || strstr(text, ": Killed\n"))
        return;
    for (; notice; notice = strstr(notice, SLURM_MEMORY_NOTICE))
        for (char *at = notice + strcspn(notice, "\n"); at > text && at[-1] != '\n';)
            *--at = ' ';
}

int cause_find(char *text, struct matcher *matcher, struct cause_clues clues,
               struct job_output *output)
{
    __attribute__((cleanup(end_search))) struct search search;
    weigh_memory_notice(text, clues);
    begin_search(&search, text, matcher, clues);
    const struct scored_line *report = note_launcher(&search, output);
    const struct scored_line *headline = search.best.block ? search.best.block->headline : NULL;
    bool is_quoted = headline && line_kind(headline) != OUTPUT_LAUNCHER &&
                     (search.best.rank >= RANK_OF_GUESS || headline->signature);
    if (is_quoted)
        quote_winner(&search, output);
    if (is_quoted && headline->line.rank[0])
        TEXT_COPY(output->culprit, headline->line.rank);
    const struct scored_line *second = search.second.block ? search.second.block->headline : NULL;
    if (is_quoted && second && search.second.rank >= RANK_OF_SURE &&
        second->shape != headline->shape && second->score >= SCORE_FAULT &&
        !(second->words & WORDS_ASIDE))
        quote(output->other_line, sizeof output->other_line, second);
    /* A guess by words alone may be wrong, so the last line goes with it. */
    if (is_quoted && !headline->signature && !output->other_line[0] &&
        report > search.best.block->end && has_prose(report - 1))
        quote(output->other_line, sizeof output->other_line, report - 1);
    bool is_sure = is_quoted && search.best.rank >= RANK_OF_SURE &&
                   (output_is_cause(output) || !headline->signature);
    if (is_sure)
        output->launcher_line[0] = '\0';
    else
        quote_tail(&search, report, output);
    return search.split.first == search.split.end
               ? 0
               : MAX(1, is_sure ? search.best.rank : MIN(search.best.rank, RANK_OF_GUESS));
}

bool cause_ends_output(const char *text, struct matcher *matcher)
{
    __attribute__((cleanup(end_search))) struct search search;
    begin_search(&search, text, matcher, (struct cause_clues){NULL});
    const struct block *block = search.best.block;
    if (!block || block->is_traceback || search.best.work_after > 0 ||
        search.best.lines_after > USAGE_LINES)
        return false;
    for (const struct scored_line *line = block->first; line < block->end; line++)
        if (line->score >= SCORE_VAGUE && !(line->words & (WORDS_ASIDE | WORDS_RESCUE)) &&
            search.best.rank >= RANK_OF_SURE &&
            matcher_marks(matcher, OUTPUT_FATAL_AT_END, line->line.text) &&
            !matcher_marks(matcher, OUTPUT_SETUP, line->line.text) &&
            !line_tells_of_closed_pipe(line->line.text))
            return true;
    return false;
}
