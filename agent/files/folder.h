/*
 * The working folder before and after, for nodes whose kernel keeps no record. These calls can
 * hang, so they are for a child that has a deadline and the owner's identity.
 */
#pragma once

#include "rules/files/touched.h"

#define FOLDER_ENTRIES_MAX 10000

/* Nearest first, for a second at most. Hidden folders are not entered. */
GTree *folder_list(const char *folder);

/* Was every folder entered that should have been? */
bool folder_list_is_whole(GTree *listing);

/* Adds what is new, changed or gone since that listing, and the sizes that it found. */
void folder_compare(const char *folder, GTree *before, GTree *files);
