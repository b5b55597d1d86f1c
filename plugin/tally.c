#include "plugin/tally.h"

#include "common/text.h"

static void add(int64_t *total, int64_t amount)
{
    *total = max64(0, max64(0, *total) + amount);
}

/*
 * A lower bound on the need at a high-water mark that was set since the last reading. The cache at
 * that moment was at most what it is now, or what it was before plus all the I/O in between.
 */
static int64_t cgroup_spike_kb(const struct usage *last, const struct usage *now)
{
    if (now->cgroup_peak_kb <= last->cgroup_peak_kb)
        return 0;
    int64_t io_kb = max64(0, now->io_bytes - last->io_bytes) / KIB;
    return now->cgroup_peak_kb - max64(now->cgroup_cache_kb, last->cgroup_cache_kb + io_kb);
}

void tally_usage(struct tally *tally, const struct usage *now, struct report *report)
{
    tally->most_mapped_kb = max64(tally->most_mapped_kb, now->process_mapped_kb);
    int64_t process_peak_kb = max64(0, now->process_peak_kb - tally->most_mapped_kb);
    if (now->cgroup_peak_kb != UNSET)
        process_peak_kb = min64(process_peak_kb, now->cgroup_peak_kb);
    report->process_peak_kb = max64(report->process_peak_kb, process_peak_kb);

    add(&report->memory_kb, now->need_kb - tally->last.need_kb);
    int64_t spike_kb = report->memory_kb - now->need_kb + cgroup_spike_kb(&tally->last, now);
    report->peak_kb =
        max64(max64(report->peak_kb, process_peak_kb), max64(report->memory_kb, spike_kb));
    tally->last = *now;
}

void tally_oom_kills(struct tally *tally, int64_t kills, const struct launch *launch,
                     struct report *report)
{
    if (kills < tally->oom_kills)
        return;
    if (kills > 0 && !report->oom_step[0]) {
        TEXT_COPY(report->oom_step, launch->step_name);
        report->oom_step_mem_mb = launch->step_mem_mb;
    }
    add(&report->oom_kills, kills - tally->oom_kills);
    tally->oom_kills = kills;
}

void tally_close(struct tally *tally, struct report *report)
{
    add(&report->memory_kb, -tally->last.need_kb);
    tally->last.need_kb = 0;
}
