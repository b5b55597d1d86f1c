/* Slurm's lists of hosts, such as n[1-4]. These need neither slurm.conf nor the controller. */
#pragma once

#include <stdbool.h>
#include <stddef.h>

/* -1 if the host is not in the list. */
int position_in_hostlist(const char *host, const char *list);

bool hostlist_shorten(const char *list, char *text, size_t size);
int hostlist_count(const char *list);

/* The other list may be "ALL". */
bool hostlists_overlap(const char *list, const char *other);

void hostlist_visit(const char *list, void (*visit)(const char *host, void *context),
                    void *context);
