#include "agent/stored_retry.h"

#include "common/run_folder.h"
#include "common/safe_file.h"
#include "common/text.h"
#include "rules/retry/machine.h"

#include <errno.h>
#include <inttypes.h>
#include <string.h>

struct path {
    char text[96];
};

static struct path path_of(const struct job *job)
{
    struct path path = {""};
    TEXT_APPEND(path.text, RETRIES_FOLDER "/%" PRId64 RETRY_FILE_SUFFIX, job->call.job_id);
    return path;
}

void stored_retry_save(struct job *job)
{
    static struct agent_request call;
    call = job->call;
    call.secrets = (struct secrets){"", call.secrets.values[0] || call.secrets.is_incomplete == 1};
    json_auto_t *object = json_pack("{s:o, s:o, s:o}", "report", report_to_json(&job->report),
                                    "retry", fields_to_json(retry_stored_fields, &job->retry),
                                    "request", fields_to_json(agent_request_fields, &call));
    job->is_stored |=
        job_try(job, safe_file_write("the folder of retries", RETRIES_FOLDER,
                                     basename(path_of(job).text), object, &job->error));
}

bool stored_retry_load(struct job *job)
{
    static struct report report;
    static struct agent_request first;
    if (access(path_of(job).text, F_OK) < 0)
        return false;
    json_auto_t *object = json_load_file(path_of(job).text, 0, NULL);
    bool is_read = report_from_json(json_object_get(object, "report"), &report, &job->error) &&
                   fields_from_json(agent_request_fields, json_object_get(object, "request"),
                                    &first, &job->error);
    struct retry retry = retry_begin(&report);
    if (!is_read || !fields_from_json(retry_stored_fields, json_object_get(object, "retry"), &retry,
                                      &job->error)) {
        struct path set_aside = path_of(job);
        TEXT_APPEND(set_aside.text, ".bad");
        rename(path_of(job).text, set_aside.text);
        return job_try(
            job, FAIL(&job->error, "%s is set aside: %s", path_of(job).text, job->error.text));
    }
    bool has_attempt = job->report.job.node[0];
    if (has_attempt && job->report.job.start_ms != report.job.start_ms)
        return false;

    if (!has_attempt) {
        job->report = report;
        /* Slurm will blame the node, which went down only after the script had ended. */
        if (first.ended_by_itself == 1 && report.outcome.slurm_state == STATE_UNKNOWN)
            job->report.outcome.slurm_state = STATE_RUNNING;
    }
    job->report.action = report.action;
    job->retry = retry;
    job->is_stored = true;
    if (job->call.verb != AGENT_CLOSE) {
        job->call.owner = first.owner;
        job->call.secrets = first.secrets;
        job->call.ended_by_itself = first.ended_by_itself;
        memcpy(job->call.outputs, first.outputs, sizeof first.outputs);
    }
    return true;
}

void stored_retry_remove(struct job *job)
{
    if (job->is_stored)
        unlink(path_of(job).text);
    job->is_stored = false;
}
