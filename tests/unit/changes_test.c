#include "common/script.h"
#include "rules/changes.h"
#include "rules/verdict/diagnose.h"
#include "tests/unit/unit.h"

#define SET_UP "'setup.arguments_digest':1, "
#define NOTHING "Nothing that we can see differs"

static const struct {
    const char *then, *now, *first;
} pairs[] = {
    {"'node':'n1'", "'node':'n1'", NOTHING},
    {"'script_digest':1, 'node':'n1'", "'script_digest':2, 'node':'n2'", "Its script has changed."},
    {"'setup.values':'LOADEDMODULES=gcc/12:python/3.9\\n'",
     "'setup.values':'LOADEDMODULES=gcc/12:python/3.12\\n'",
     "Its modules have python/3.12 in place of python/3.9."},
    {"'setup.later_values':'CONDA_PREFIX=/a\\n', 'setup.later_program':'R', 'setup.programs':'R=1 "
     "/a/R\\n'",
     "'setup.programs':'R=1 /usr/R\\n'", "Its conda environment is not set, and was /a."},
    /* It failed before any sample could show what its script loads. */
    {"'setup.later_values':'CONDA_PREFIX=/a\\n', 'setup.later_program':'R'", "'cpus':1", NOTHING},
    {"'setup.programs':'R=1 /a/R\\n'", "'setup.programs':'R=2 /a/R\\n'",
     "Its program /a/R has changed."},
    {"'script_digest':1, 'setup.variables':'DATA=1\\nA=1\\n'",
     "'script_digest':2, 'setup.variables':'A=2\\n', 'output_likely_line':'DATA: unbound variable'",
     "Variables changed: A; no longer set: DATA."},
    {"'setup.variables':'A=1\\n'", "'setup.has_more_variables':1", NOTHING},
    {"'script_digest':1, 'mem_mb':4096", "'script_digest':2, 'mem_mb':1024, 'oom_kills':1",
     "It asked for --mem=1G, against --mem=4G then."},
    {"'setup.input_bytes':2097152", "'setup.input':'/d/in.bam', 'setup.input_bytes':8388608",
     "Its largest input, in.bam, has 8M, against 2M then."},
};

TABLE_TEST(the_likeliest_difference_comes_first, ARRAY_LENGTH(pairs))
{
    char members[2][400] = {SET_UP "'exit_code':0, ", SET_UP "'exit_code':1, "};
    TEXT_APPEND(members[0], "%s", pairs[_i].then);
    TEXT_APPEND(members[1], "%s", pairs[_i].now);
    struct past past = {report_with(members[0])};
    struct report report = report_with(members[1]);
    struct verdict verdict;
    diagnose(EVIDENCE_OF(&report), &verdict);
    changes_find(&past, &verdict, &report);
    assert_contains(report.changes.sentences[0], pairs[_i].first);
}

TEST(only_harmless_values_are_stored_and_no_hash_of_a_secret)
{
    struct job_setup setup = report_with("").setup;
    const char *const entries[] = {
        "API_TOKEN=abcdefgh", "DB=pg://u:hunter22@h",
        "SLURM_JOB_ID=7",     "SAMPLE=liver",
        "VIRTUAL_ENV=/v",     "APPTAINER_CONTAINER=docker://u:hunter22@h/x"};
    for (size_t i = 0; i < ARRAY_LENGTH(entries); i++)
        setup_add_variable(&setup, entries[i]);
    ck_assert_str_eq(setup.values, "VIRTUAL_ENV=/v\n");
    ck_assert(text_starts_with(setup.variables, "API_TOKEN=\nDB=\nSAMPLE=") &&
              !strstr(setup.variables, "liver"));
}

TEST(a_script_names_its_programs_and_settings_but_not_its_results)
{
    char list[100] = "";
    script_find_files(
        "# old.py\npython \"src/fit.py\" --config=a.YAML >out.json\n./solve $X.in data.csv", list,
        sizeof list);
    ck_assert_str_eq(list, "src/fit.py\na.YAML\n./solve\n");
}
