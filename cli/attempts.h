/* Stored attempts, as the command gets them from the daemon and as it prints them in JSON. */
#pragma once

#include "cli/verbs.h"
#include "common/query.h"
#include "rules/verdict/verdict.h"

struct attempt {
    struct report report;
    struct verdict verdict;
};

/* Appends the daemon's rows, newest first, following its pages. Complains if it fails. */
enum exit_status attempts_fetch(struct query query, json_t *rows);

void attempt_from_row(const json_t *row, struct attempt *attempt);

int64_t attempt_peak_mb(const struct report *report);
int64_t attempt_time_limit_s(const struct report *report);

/* The number, if the user has no name on this host. */
const char *user_name(int64_t uid);

/* The public JSON: who the job is, and how one attempt went. The caller owns the results. */
json_t *attempt_job_json(const struct attempt *attempt);
json_t *attempt_json(const struct attempt *attempt);

/* 0 if the object has no such number. */
double number_at(const json_t *object, const char *key);

json_t *number_or_null(int64_t number);
json_t *text_or_null(const char *text);
/* ISO 8601, in UTC. */
json_t *date_or_null(int64_t time_ms);

/* One line of ASCII, so that no name can steer a terminal. Takes the reference. */
void print_json(json_t *object);

/* Parted by spaces, with a line end. */
void print_words(const json_t *words);

/* Quoted where a shell would need it, for the user to paste. The caller frees it with g_free(). */
char *words_for_shell(const json_t *words);
