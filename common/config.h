/* retryd.conf, which the daemon, the agent and the command all read. */
#pragma once

#include "common/records/output.h"
#include "common/units.h"

#include <limits.h>

#define SITE_SIGNATURES_MAX 100
#define HUB_DEFAULT_PORT "6829"
#define EVENT_USER "nobody"

struct hub_address {
    char host[256]; /* "" if there is no hub */
    char port[8];
};

struct config {
    char socket[PATH_MAX];
    char database[PATH_MAX];
    char spool[PATH_MAX];
    struct hub_address hub;
    char munge_socket[PATH_MAX]; /* "" for MUNGE's default */
    char admin_group[256];
    bool history_is_open;
    int64_t retention_ms;    /* 0 keeps history for ever */
    char on_event[PATH_MAX]; /* a program and its arguments; "" for none */
    int64_t drain_suspects;
    struct signature signatures[SITE_SIGNATURES_MAX + 1];
};

/* $RETRYD_CONF, or the installed file. */
const char *config_path(void);

/* Is told each mistake as "FILE:LINE: what is wrong". */
typedef void (*config_complaint)(const char *message);

/*
 * Always gives a usable configuration: a bad line is complained of and left out, and a missing file
 * means the defaults. complain may be NULL.
 */
void config_load(const char *path, struct config *config, config_complaint complain);

/* Adds those of such a file to a table with room for SIGNATURES_MAX. They are trusted to compile.
 */
void config_add_signatures(const char *path, struct signature *table, config_complaint complain);
