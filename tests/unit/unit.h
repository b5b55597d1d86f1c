/* What the unit tests share: registration, seeded randomness, and reports written as JSON. */
#pragma once

#include "common/records/report.h"
#include "common/text.h"

#include <check.h>
#include <string.h>

#define PROPERTY_RUNS 5000

void register_test(const TTest *test, int cases);

/* Runs once for each _i from 0 to cases - 1. */
#define TABLE_TEST(name, cases)                                    \
    static const TTest *name;                                      \
    __attribute__((constructor)) static void register_##name(void) \
    {                                                              \
        register_test(name, (int)(cases));                         \
    }                                                              \
    START_TEST(name)

#define TEST(name) TABLE_TEST(name, 1)

#define assert_contains(text, part) \
    ck_assert_msg(strstr(text, part), "'%s' is not in '%s'", part, text)

/* The same sequence in every test and every run. Both ends are included. */
int64_t random_between(int64_t low, int64_t high);
#define RANDOM_OF(array) ((array)[random_between(0, ARRAY_LENGTH(array) - 1)])

/* Any bytes but NUL, mostly from the alphabet. */
void random_text(char *text, size_t size, const char *alphabet);

/* Job 1 of user 1000, with these JSON members on top. Single quotes stand for double ones. */
struct report report_with(const char *members);

/* A file that holds the text, and is gone when the test ends. */
const char *temporary_file(const char *text);
