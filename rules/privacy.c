#include "rules/privacy.h"

#include "common/records/report.h"
#include "common/text.h"
#include "rules/array/brief.h"
#include "rules/verdict/diagnose.h"

void privacy_filter_attempt(json_t *row, enum audience viewer)
{
    static struct report report;
    struct error checked_when_stored;
    if (viewer == OWNER)
        return;
    report_from_json(json_object_get(row, "report"), &report, &checked_when_stored);
    /* The line of a job that never started is ours, and names a file. */
    if (report.outcome.had_no_task == 1 && report.output.likely_line[0])
        TEXT_COPY(report.output.likely_line, WITHHELD);
    report_withhold(&report, viewer);
    json_object_set_new(row, "report", report_to_json(&report));

    struct verdict stored;
    struct verdict remade;
    json_t *verdict = json_object_get(row, "verdict");
    verdict_from_json(verdict, &stored);
    diagnose(EVIDENCE_OF(&report), &remade);
    /* Today's rules may judge an old attempt otherwise, and their sentences would then not fit. */
    json_object_set_new(verdict, "evidence",
                        remade.reason == stored.reason ? verdict_evidence_json(&remade)
                                                       : json_array());
    json_object_set_new(verdict, "quoted",
                        remade.reason == stored.reason ? verdict_quoted_json(&remade)
                                                       : json_array());
}

void privacy_filter_brief(json_t *row, enum audience viewer)
{
    if (viewer == ANYONE || (viewer == ADMINS && brief_from_row(row).hint == HINT_LAUNCH))
        brief_row_drop_cause(row);
}
