#include "cli/savings.h"

#include "cli/array/lines.h"
#include "cli/attempts.h"
#include "common/reasons.h"
#include "common/text.h"
#include "common/units.h"

#define FINDINGS_SHOWN 3
/* To rank them, all waste is counted as cores: what a core comes with, and what a GPU costs. */
#define GIB_IN_A_CORE 4.0
#define CORES_IN_A_GPU 10.0
/* No job uses all that it asks for. */
#define TOLERABLE_SHARE 0.3

struct finding {
    double core_hours;
    char text[400];
};

static const char *const cures[REASON_COUNT] = {
    [REASON_OOM] = "Add --mem-guard --retry, or ask for what retryd suggest says.",
    [REASON_TIMEOUT] = "Add --retry, and --retry-from if they save checkpoints.",
    [REASON_STALL] = "A shorter --stall-limit stops them sooner.",
    [REASON_NETWORK] = "Add --retry.",
    [REASON_NODE_FAIL] = "Add --retry, and see retryd nodes.",
    [REASON_ERROR] = "retryd why shows the cause, and --fail-fast stops an array early.",
    [REASON_UNKNOWN] = "retryd why shows what is known.",
};

static const struct {
    const char *asked, *unused, *unit, *what;
    double cores;
    const char *cure;
} shares[] = {
    {"asked_core_hours", "unused_core_hours", "core", "CPUs", 1, "Ask for fewer CPUs."},
    {"asked_gib_hours", "unused_gib_hours", "GiB", "memory", 1 / GIB_IN_A_CORE,
     "--auto-size asks for what they need."},
    {"gpu_hours", "idle_gpu_hours", "GPU", "GPU time", CORES_IN_A_GPU,
     "Check that they use their GPUs, or ask for fewer."},
};

/* The findings are kept in falling order. */
static void offer(struct finding best[FINDINGS_SHOWN], struct finding finding)
{
    for (size_t i = 0; i < FINDINGS_SHOWN; i++) {
        if (finding.core_hours <= best[i].core_hours)
            continue;
        struct finding lesser = best[i];
        best[i] = finding;
        finding = lesser;
    }
}

static void offer_failures(struct finding best[FINDINGS_SHOWN], const json_t *row)
{
    size_t counts[REASON_COUNT];
    for (enum reason reason = 0; reason < REASON_COUNT; reason++)
        counts[reason] = (size_t)number_at(json_object_get(row, "reasons"), reason_names[reason]);
    enum reason reason = reason_commonest(counts);
    struct finding finding = {number_at(row, "wasted_core_hours")};
    TEXT_APPEND(finding.text, "Jobs named %.40s lost %s in %.0f failure%s, mostly %s. %s",
                json_string_value(json_object_get(row, "name")),
                format_over_time(finding.core_hours * 3600, "core").text,
                number_at(row, "failures"), number_at(row, "failures") == 1 ? "" : "s",
                reason_names[reason], cures[reason] ? cures[reason] : "");
    offer(best, finding);
}

static void offer_unused(struct finding best[FINDINGS_SHOWN], const json_t *row)
{
    for (size_t i = 0; i < ARRAY_LENGTH(shares); i++) {
        double unused = number_at(row, shares[i].unused);
        double asked = number_at(row, shares[i].asked);
        struct finding finding = {unused * shares[i].cores};
        if (unused <= asked * TOLERABLE_SHARE)
            continue;
        TEXT_APPEND(finding.text, "Jobs of %.40s left %.0f%% of their %s unused, or %s. %s",
                    json_string_value(json_object_get(row, "user")), 100 * unused / asked,
                    shares[i].what, format_over_time(unused * 3600, shares[i].unit).text,
                    shares[i].cure);
        offer(best, finding);
    }
}

void savings_print(const json_t *summary)
{
    struct finding best[FINDINGS_SHOWN] = {{0}};
    size_t i;
    const json_t *row;
    json_array_foreach (json_object_get(summary, "by_name"), i, row)
        offer_failures(best, row);
    json_array_foreach (json_object_get(summary, "by_user"), i, row)
        offer_unused(best, row);
    if (!best[0].text[0])
        return;
    puts("What would save the most:");
    for (i = 0; i < FINDINGS_SHOWN && best[i].text[0]; i++)
        print_wrapped(2, 3, "%zu. %s", i + 1, best[i].text);
    putchar('\n');
}
