/* Strings in fixed buffers, and users' bytes made safe to store and to show. */
#pragma once

#include "common/cleanup.h"

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

/* Copies, cutting at a whole character. A byte that is not UTF-8 becomes '?'. NULL copies as "". */
void text_copy(char *to, size_t size, const char *from);
#define TEXT_COPY(array, from) text_copy(array, sizeof(array), from)

/* Appends, and cuts what does not fit. */
void text_append(char *to, size_t size, const char *format, ...) PRINTF_LIKE(3);
#define TEXT_APPEND(array, ...) text_append(array, sizeof(array), __VA_ARGS__)

/* Replaces what a terminal would obey, in place: a tab with ' ', the rest with '?'. Returns it. */
char *text_defang(char *text);

/* Strips white space from both ends, in place. Returns where the rest begins. */
char *text_trim(char *text);

/* The same, and then one pair of quotes. */
char *text_unquote(char *value);

bool text_starts_with(const char *text, const char *prefix);

/* The index of a word in a table, ignoring case and NULL entries; -1 if it is not there. */
int text_find(const char *word, const char *const *table, size_t count);
#define TEXT_FIND(word, table) text_find(word, table, ARRAY_LENGTH(table))

/* FNV-1a. Give it HASH_START, or the hash of the bytes that come before these. */
#define HASH_START UINT64_C(14695981039346656037)
uint64_t hash_bytes(uint64_t state, const void *data, size_t size);
