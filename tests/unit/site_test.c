#include "common/plugstack.h"
#include "common/spelling.h"
#include "plugin/precedence.h"
#include "tests/unit/unit.h"

static struct error error;
static char mistakes[2048];

static void note_mistake(const struct site_word *word, void *unused)
{
    (void)unused;
    if (word->mistake)
        TEXT_APPEND(mistakes, "%d %s %s;", word->position, word->text, word->mistake);
}

static const struct {
    const char *line;
    enum site_mode mode;
    const char *defaults;
    const char *mistake;
} lines[] = {
    {"", MODE_ON, "", NULL},
    {"mode=observe retry=2", MODE_OBSERVE, "retry=2", NULL},
    {" MODE = Off ,\tretry =2, mem-guard= 80%\r\n", MODE_OFF, "mem-guard=80% retry=2", NULL},
    {"mode='off' mem-guard= retry", MODE_OFF, "mem-guard= retry=", NULL},
    {"mode@gpu=on mode=off", MODE_ON, "", NULL},
    {"mode@other=off mode@other=of", MODE_ON, "", "is taken as mode=observe"},
    {"mode=obsreve", MODE_OBSERVE, "", "1 mode=obsreve is taken as mode=observe"},
    {"mode=off mode@gpu=of", MODE_OFF, "", "not on, observe or off"},
    {"mode@main,gpu=off", MODE_OBSERVE, "", "mode@main=off mode@gpu=off"},
    {"mem-guard=90", MODE_ON, "", "You probably mean mem-guard=90%"},
    {"mem-guard@gpu=cgroup,95", MODE_ON, "", "You probably mean mem-guard=95%"},
    {"max-mem-guard=95", MODE_ON, "", "You probably mean max-mem-guard=95%"},
    {"mem-guard=90M", MODE_ON, "mem-guard=90M", NULL},
    {"mem-guard=4096", MODE_ON, "mem-guard=4096", NULL},
    {"witness=on retry@main,gpu=3", MODE_ON, "", "2 retry@main,gpu=3 is ignored"},
    {"retyr=3", MODE_ON, "", "You probably mean retry"},
    {"mem_guard=80%", MODE_ON, "", "You probably mean mem-guard"},
    {"max-extend=50% max-extend@gpu=1:30:00 max-extend=OFF snapshots=Yes", MODE_ON, "", NULL},
    {"max-extend=half", MODE_ON, "", "Write it as max-extend=2h"},
    {"retry-snapshot", MODE_ON, "", "You probably mean snapshots=on"},
    {"colour=blue", MODE_ON, "", "there are mode notices"},
};

TABLE_TEST(the_plugins_line_is_read_as_people_type_it, ARRAY_LENGTH(lines))
{
    static struct site site;
    char defaults[OPTIONS_LINE_SIZE];
    mistakes[0] = '\0';
    site_read(lines[_i].line, "gpu", &site, note_mistake, NULL);
    options_to_line(&site.defaults, defaults);
    ck_assert_int_eq(site.mode, lines[_i].mode);
    ck_assert_str_eq(defaults, lines[_i].defaults);
    if (lines[_i].mistake)
        assert_contains(mistakes, lines[_i].mistake);
    else
        ck_assert_str_eq(mistakes, "");
}

TEST(whatever_stands_before_it_mode_off_holds)
{
    static struct site site;
    for (int run = 0; run < PROPERTY_RUNS / 5; run++) {
        char line[80];
        random_text(line, 40, "mode=retry ,3%");
        TEXT_APPEND(line, " witness=on mode=off");
        site_read(line, NULL, &site, NULL, NULL);
        ck_assert_msg(site.mode == MODE_OFF, "'%s'", line);
    }
}

TEST(one_slip_in_a_name_is_put_right_and_another_name_is_not)
{
    for (int run = 0; run < PROPERTY_RUNS; run++) {
        char typed[] = "highmem";
        typed[random_between(0, 6)] = (char)random_between('a', 'z');
        struct spelling spelling = {typed};
        spelling_offer(&spelling, "main");
        ck_assert_str_eq(spelling.closest, "");
        spelling_offer(&spelling, "highmem-2");
        spelling_offer(&spelling, "highmem");
        ck_assert_str_eq(spelling.closest, "highmem");
    }
}

TEST(a_step_knows_which_of_its_jobs_options_only_the_site_gave)
{
    static struct request script;
    static struct request step;
    static struct options none;
    static struct options typed;
    site_read("mem-guard=80% stall-limit=1h", NULL, &script.site, NULL, NULL);
    precedence_apply(&none, &(struct launch){.is_batch = true}, &script);
    ck_assert(!script.has_options && request_is_default(&script, OPTION_MEM_GUARD));

    step = (struct request){script.site, script.job, .job_defaults = script.job_defaults};
    ck_assert(options_from_line(&typed, "mem-guard=1G", &error));
    precedence_apply(&typed, &(struct launch){0}, &step);
    ck_assert(step.has_options && !request_is_default(&step, OPTION_MEM_GUARD) &&
              request_is_default(&step, OPTION_STALL_LIMIT));
}
