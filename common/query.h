/* A request for stored attempts, newest first. What is UNSET or "" does not filter. */
#pragma once

#include "common/records/report.h"

/* The daemon answers a page at a time, so that no one question holds it up. */
#define QUERY_PAGE 200

struct query {
    int64_t job_id;
    int64_t family_id; /* the id of an array or a heterogeneous job, or a plain job's own */
    int64_t member;    /* the task or the component */
    int64_t uid;
    char name[JOB_NAME_SIZE];
    char reason[16];
    char key[256];
    char node[128];
    /* These two narrow only a summary. */
    char account[128];
    char partition[PLACE_NAME_SIZE];
    int64_t since_ms;
    int64_t limit;
    int64_t is_clean_success; /* 1 for only those that hid no failure */
    int64_t is_failure;       /* 1 for only those whose reason is one */
    int64_t as_is; /* 1 not to wait for what the daemon has yet to ask of the controller */
    /* The last attempt of the page before. */
    int64_t before_end_ms;
    int64_t before_id;
};

extern const struct field query_fields[];

/* The caller owns the result. */
json_t *query_to_request(const char *op, const struct query *query);

/* A row of the answer holds a report. */
bool row_report(const json_t *row, struct report *report, struct error *error);
/* One number of that report, or UNSET, without reading all of it. */
int64_t row_number(const json_t *row, const char *key);
