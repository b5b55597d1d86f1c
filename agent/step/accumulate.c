#include "agent/step/accumulate.h"

#include "common/exit_status.h"
#include "common/text.h"

#include <string.h>
#include <sys/wait.h>

static void add(int64_t *total, int64_t amount)
{
    *total = max64(0, max64(0, *total) + amount);
}

static int64_t io_kb_between(const struct usage *last, const struct usage *now)
{
    return (max64(0, now->read_bytes - last->read_bytes) +
            max64(0, now->written_bytes - last->written_bytes)) /
           KIB;
}

/*
 * A lower bound on the need at a high-water mark that was set since the last reading. The cache at
 * that moment was at most what it is now, or what it was before plus all the I/O in between.
 */
static int64_t cgroup_spike_kb(const struct usage *last, const struct usage *now)
{
    if (now->cgroup_peak_kb <= last->cgroup_peak_kb)
        return 0;
    return now->cgroup_peak_kb -
           max64(now->cgroup_cache_kb, last->cgroup_cache_kb + io_kb_between(last, now));
}

/* VmHWM includes mapped files, so subtract those, and cap it at the cgroup's own peak. */
static int64_t process_need_kb(const struct accumulated *accumulated, const struct usage *now,
                               int64_t resident_kb)
{
    int64_t need_kb = max64(0, resident_kb - accumulated->most_mapped_kb);
    return now->cgroup_peak_kb == UNSET ? need_kb : min64(need_kb, now->cgroup_peak_kb);
}

static void raise_capped(enum guard_mode mode, const struct usage *now, int64_t *capped_kb)
{
    if (mode == GUARD_ULIMIT || mode == GUARD_VMEM)
        *capped_kb =
            max64(*capped_kb, mode == GUARD_VMEM ? now->process_address_kb : now->process_data_kb);
}

/* Returns the most that the job is known to have needed since the last reading. */
static int64_t accumulate_memory(struct accumulated *accumulated, const struct usage *now,
                                 struct report *report)
{
    accumulated->most_mapped_kb = max64(accumulated->most_mapped_kb, now->process_mapped_kb);
    int64_t living_kb = process_need_kb(accumulated, now, now->process_peak_kb);
    int64_t spike_kb = max64(cgroup_spike_kb(&accumulated->last, now),
                             living_kb > report->usage.process_peak_kb ? living_kb : 0);
    report->usage.process_peak_kb = max64(max64(report->usage.process_peak_kb, living_kb),
                                          process_need_kb(accumulated, now, now->ended_peak_kb));
    report->usage.peak_shared_kb = max64(report->usage.peak_shared_kb, now->shared_kb);
    report->usage.peak_mapped_kb = max64(report->usage.peak_mapped_kb, now->mapped_kb);
    raise_capped(report->request.guard_mode, now, &report->usage.process_capped_kb);
    raise_capped(report->observed.guard_mode, now, &report->observed.capped_kb);
    report->usage.heap_limit_mb = max64(report->usage.heap_limit_mb, now->heap_limit_mb);

    add(&report->usage.memory_kb, now->need_kb - accumulated->last.need_kb);
    int64_t most_kb = report->usage.memory_kb + max64(0, spike_kb - now->need_kb);
    report->usage.peak_kb =
        max64(max64(report->usage.peak_kb, most_kb), report->usage.process_peak_kb);
    return most_kb;
}

void accumulate_usage(struct accumulated *accumulated, const struct usage *now,
                      struct report *report)
{
    const struct usage *last = &accumulated->last;
    int64_t interval_ms = now->time_ms - last->time_ms;
    const int64_t amounts[SERIES_COUNT] = {
        [SERIES_MEMORY_KB] = accumulate_memory(accumulated, now, report),
        [SERIES_CPU_MS] = max64(0, now->cpu_ms - last->cpu_ms),
        [SERIES_RUNNABLE_MS] = now->runnable * interval_ms,
        [SERIES_BLOCKED_MS] = now->blocked * interval_ms,
        [SERIES_IO_KB] = io_kb_between(last, now),
        [SERIES_MEMORY_STALL_MS] = max64(0, now->memory_stall_ms - last->memory_stall_ms),
        [SERIES_MAJOR_FAULTS] = max64(0, now->major_faults - last->major_faults),
    };
    if (now->is_paused)
        timeline_skip_to(&report->usage.timeline, now->time_ms);
    else
        timeline_add(&report->usage.timeline, last->time_ms, now->time_ms, amounts);
    accumulated->last = *now;
}

void accumulate_oom(struct accumulated *accumulated, struct oom_count count,
                    const struct step_plan *plan, struct report *report)
{
    if (count.kills == UNSET)
        return;
    if (count.kills > 0 && !report->usage.oom_step[0]) {
        TEXT_COPY(report->usage.oom_step, plan->name);
        report->usage.oom_step_mem_mb = plan->step_mem_mb;
    }
    /* The kernel drops all the cache that it can before it kills. */
    if (count.kills > accumulated->oom_kills && count.at_limit == 1)
        report->usage.peak_kb = max64(report->usage.peak_kb, accumulated->last.cgroup_peak_kb);
    report->usage.oom_at_limit = max64(report->usage.oom_at_limit, count.at_limit);
    add(&report->usage.oom_kills, count.kills - accumulated->oom_kills);
    accumulated->oom_kills = count.kills;
}

void accumulate_witness(struct accumulated *accumulated, const struct witness_entry *entry,
                        struct report *report)
{
    const struct witness_entry *before = &accumulated->witnessed;
    bool is_news = entry->refusals > before->refusals || entry->deaths > before->deaths;
    if (is_news && report->usage.refusal_deaths <= 0) {
        report->usage.refused_kb = (int64_t)(entry->bytes / KIB);
        TEXT_COPY(report->usage.refused_program, entry->program);
        TEXT_COPY(report->usage.own_limit, !entry->limit_bytes    ? ""
                                           : entry->limit_is_data ? "-d"
                                                                  : "-v");
        report->usage.own_limit_kb =
            entry->limit_bytes ? (int64_t)(entry->limit_bytes / KIB) : UNSET;
    }
    if (!report->usage.killed_program[0])
        TEXT_COPY(report->usage.killed_program, entry->killed_program);
    if (entry->crowded_deaths > before->crowded_deaths)
        add(&report->usage.crowded_deaths,
            (int64_t)(entry->crowded_deaths - before->crowded_deaths));
    add(&report->usage.refusals, (int64_t)(entry->refusals - before->refusals));
    add(&report->usage.refusal_failures, (int64_t)(entry->failures - before->failures));
    add(&report->usage.refusal_deaths, (int64_t)(entry->deaths - before->deaths));
    add(&report->usage.bad_exits, (int64_t)(entry->bad_exits - before->bad_exits));
    /* Ignore autoconf's conftest programs, which crash on purpose. */
    if (entry->crash_signal && report->usage.crash_signal == UNSET &&
        strncmp(entry->crashed_program, "conftest", sizeof entry->crashed_program) != 0) {
        report->usage.crash_signal = (int64_t)entry->crash_signal;
        TEXT_COPY(report->usage.crashed_program, entry->crashed_program);
    }
    accumulated->witnessed = *entry;
}

void accumulate_close(struct accumulated *accumulated, struct report *report)
{
    add(&report->usage.memory_kb, -accumulated->last.need_kb);
    accumulated->last.need_kb = 0;
}

static bool has_failed(const struct step_plan *plan, int status)
{
    /* These programs exit 1 to say "no match" or "different", which is no failure. */
    static const char *const testers[] = {"grep", "egrep", "fgrep", "zgrep", "pgrep", "rg",
                                          "diff", "cmp",   "test",  "[",     "which"};
    if (WIFSIGNALED(status))
        return !signal_is_sent_on_purpose(WTERMSIG(status));
    int code = WEXITSTATUS(status);
    return code != 0 && !signal_is_sent_on_purpose(signal_of_exit_code(code)) &&
           (code != 1 || TEXT_FIND(plan->program, testers) < 0);
}

void failed_step_record(const struct step_plan *plan, int status, struct job_usage *usage)
{
    if (usage->failed_step[0] || !has_failed(plan, status))
        return;
    TEXT_COPY(usage->failed_step, plan->name);
    TEXT_COPY(usage->failed_step_program, plan->program);
    usage->failed_step_exit_code = WIFEXITED(status) ? WEXITSTATUS(status) : UNSET;
    usage->failed_step_signal = WIFSIGNALED(status) ? WTERMSIG(status) : UNSET;
}
