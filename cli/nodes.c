/* retryd nodes: the nodes that have evidence against them. */
#include "cli/ask.h"
#include "cli/attempts.h"
#include "cli/style.h"
#include "common/text.h"
#include "rules/nodes/score.h"

#include <string.h>

static void print_list(const char *before, const json_t *texts, const char *between)
{
    for (size_t i = 0; i < json_array_size(texts); i++) {
        char text[SENTENCE_SIZE];
        TEXT_COPY(text, json_string_value(json_array_get(texts, i)));
        printf("%s%s", i ? between : before, text_defang(text));
    }
    if (json_array_size(texts) > 0)
        putchar('\n');
}

static void print_node(const json_t *row)
{
    char node[NODE_NAME_SIZE];
    TEXT_COPY(node, json_string_value(json_object_get(row, "node")));
    bool is_suspect = json_is_true(json_object_get(row, "suspect"));
    printf("%s%s%s: %s, with a score of %.1f%s.\n", style_bold(), text_defang(node), style_plain(),
           is_suspect ? "suspect" : "not suspect", json_number_value(json_object_get(row, "score")),
           json_is_true(json_object_get(row, "out_of_service")) ? ", and out of service" : "");
    print_list("  ", json_object_get(row, "evidence"), "\n  ");
    if (is_suspect && !json_is_true(json_object_get(row, "may_drain")))
        puts("  That rests on one user's jobs, so it is never drained for it.");
    else if (!is_suspect && json_number_value(json_object_get(row, "score")) >= SUSPECT_SCORE)
        puts("  That rests on one user's jobs, so it is not held against the node.");
    print_list(ask_sees_all() ? "  Latest jobs: " : "  Your jobs among them: ",
               json_object_get(row, "jobs"), " ");
}

static enum exit_status list(bool is_json)
{
    json_auto_t *answer = ask_once(json_pack("{s:s}", "op", "nodes"));
    if (!answer)
        return EXIT_UNREACHABLE;
    const json_t *rows = json_object_get(answer, "nodes");
    for (size_t i = 0; i < json_array_size(rows); i++) {
        json_object_del(json_array_get(rows, i), "settled");
        if (is_json)
            print_json(json_incref(json_array_get(rows, i)));
        else
            print_node(json_array_get(rows, i));
    }
    if (!is_json && json_array_size(rows) == 0)
        puts("There is no evidence against any node.");
    else if (!is_json)
        printf("\nA node becomes suspect at a score of %.0f.\n", SUSPECT_SCORE);
    return EXIT_ANSWERED;
}

static enum exit_status clear(const char *node)
{
    if (geteuid() != 0)
        return complain(EXIT_USAGE, "only root may clear a node");
    json_auto_t *known = ask_once(json_pack("{s:s}", "op", "nodes"));
    const json_t *rows = json_object_get(known, "nodes");
    json_auto_t *name = json_string(node);
    for (size_t i = 0; i < json_array_size(rows); i++) {
        if (!json_equal(json_object_get(json_array_get(rows, i), "node"), name))
            continue;
        json_auto_t *answer = ask_once(
            json_pack("{s:s, s:O, s:b}", "op", "set-node-state", "node", name, "in_service", true));
        return answer ? EXIT_ANSWERED : EXIT_UNREACHABLE;
    }
    return known ? complain(EXIT_FAULT, "there is no evidence against a node '%s'", node)
                 : EXIT_UNREACHABLE;
}

static enum exit_status run(int argc, char **argv)
{
    static const struct option options[] = {{"json", no_argument, NULL, 'j'},
                                            {"clear", required_argument, NULL, 'c'},
                                            HELP_OPTION,
                                            {NULL}};
    bool is_json = false;
    const char *cleared = NULL;
    for (int option; (option = next_option(&nodes_verb, argc, argv, options)) != -1;) {
        is_json |= option == 'j';
        cleared = option == 'c' ? optarg : cleared;
    }
    if (optind < argc)
        return complain(EXIT_USAGE, "nodes takes no argument '%s'", argv[optind]);
    return cleared ? clear(cleared) : list(is_json);
}

const struct verb nodes_verb = {
    "nodes",
    "list the nodes that fail jobs, with the evidence",
    "Usage: retryd nodes [--json | --clear NODE]\n"
    "Lists the nodes that have evidence against them, the worst first. It names only the jobs\n"
    "that you may see.\n\n"
    "  --json        one JSON object a line, for each node\n"
    "  --clear NODE  forget the evidence against NODE, as its return to service does (root only)\n",
    run,
};
