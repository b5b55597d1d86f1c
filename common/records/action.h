/* What --retry did after the attempt. rules/retry/machine.c writes it. */
#pragma once

#include "common/records/request.h"

struct next_attempt {
    int64_t amounts[RESOURCE_COUNT]; /* memory is for each node; 0 where the job has no limit */
    int64_t mem_per_cpu_mb;
    struct place place;
    struct gres_request gres; /* only the list that changes */
    int64_t avoids_node;      /* 1 if the place now excludes the node that it went wrong on */
    int64_t avoids_kind;      /* 1 if it excludes all nodes like that one */
    int64_t avoids_suspects;  /* 1 if it excludes nodes that the hub suspects */
    int64_t suspects_offset;  /* where those begin in place.excluded */
    int64_t watches;          /* 1 if the guard is to be watch */
    int64_t resumes;          /* 1 if it is the next slice of one run, and so uses no retry */
    int64_t restores;         /* 1 if it is to go on from a snapshot */
    int64_t keeps_files;      /* 1 if nothing is to be set aside before it */
    int64_t delay_ms;
    int64_t time_min_s;      /* above 0 if that is to rise */
    int64_t latest_start_ms; /* on the wall clock; above 0 if it has a deadline or a reservation */
    char hurried_by[24];     /* which of those has shortened the delay */
};

/* NOLINTBEGIN(bugprone-macro-parentheses): the argument is a path of members */
#define NEXT_ATTEMPT_FIELDS(owner, at)                                                         \
    NUMBER_FIELD(owner, at.amounts, ANYONE), NUMBER_FIELD(owner, at.mem_per_cpu_mb, ANYONE),   \
        PLACE_FIELDS(owner, at.place), NUMBER_FIELD(owner, at.avoids_node, ANYONE),            \
        NUMBER_FIELD(owner, at.avoids_kind, ANYONE),                                           \
        NUMBER_FIELD(owner, at.avoids_suspects, ANYONE),                                       \
        NUMBER_FIELD(owner, at.suspects_offset, ANYONE), GRES_FIELDS(#at ".", owner, at.gres), \
        NUMBER_FIELD(owner, at.watches, ANYONE), NUMBER_FIELD(owner, at.delay_ms, ANYONE),     \
        NUMBER_FIELD(owner, at.time_min_s, ANYONE), NUMBER_FIELD(owner, at.resumes, ANYONE),   \
        NUMBER_FIELD(owner, at.keeps_files, ANYONE), NUMBER_FIELD(owner, at.restores, ANYONE), \
        NUMBER_FIELD(owner, at.latest_start_ms, ANYONE), TEXT_FIELD(owner, at.hurried_by, ANYONE)
/* NOLINTEND(bugprone-macro-parentheses) */

struct next_attempt next_attempt_unchanged(const struct job_request *request);

/*
 * For tasks that are submitted as one: all get the most of everything. True if that one needs the
 * most memory, and so says where they go.
 */
bool next_attempt_cover(struct next_attempt *all, const struct next_attempt *one);

/* Takes the suspect nodes out of those that it excludes. */
void allow_suspects(struct next_attempt *next);

enum action_state {
    ACTION_NONE,
    ACTION_PLANNED,  /* Slurm has confirmed nothing yet */
    ACTION_REQUEUED, /* it has confirmed the requeue, but not the change */
    ACTION_RETRIED,
    ACTION_STOPPED,
    ACTION_LEFT_TO_SLURM, /* its exit code is in the site's RequeueExit or RequeueExitHold */
    ACTION_STATE_COUNT
};

/* Who asked for the requeue. Only ours use a retry. */
enum requeuer {
    REQUEUED_BY_US, /* or it is not known */
    REQUEUED_BY_NOBODY,
    REQUEUED_BY_SLURM,
    REQUEUER_COUNT
};

struct action {
    enum action_state state;
    enum requeuer requeuer;
    char text[400];
    int64_t raises_siblings; /* 1 if the array's waiting tasks are to learn from this one */
    struct next_attempt next;
};

extern const struct field action_fields[];

bool action_has_requeued(const struct action *action);
bool action_is_unfinished(const struct action *action);

struct action_text {
    char text[512];
};

/* For a table or for JSON: "memory 4G -> 8G". A change that is not confirmed says so. */
struct action_text action_summary(const struct action *action);

/* What became of the job after the attempt with that number; "" if it had no retries. */
struct action_text action_sentence(const struct action *action, int64_t attempt);
