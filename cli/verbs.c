#include "cli/verbs.h"

#include "common/config.h"
#include "common/text.h"

#include <stdarg.h>

enum exit_status complain(enum exit_status status, const char *format, ...)
{
    char line[1024];
    va_list arguments;
    va_start(arguments, format);
    vsnprintf(line, sizeof line, format, arguments);
    va_end(arguments);
    fflush(stdout);
    fprintf(stderr, "retryd: %s\n", text_defang(line));
    return status;
}

int next_option(const struct verb *verb, int argc, char **argv, const struct option *options)
{
    int option = getopt_long(argc, argv, ":h", options, NULL);
    if (option == 'h') {
        fputs(verb->help, stdout);
        exit(EXIT_ANSWERED);
    }
    if (option == '?' || option == ':')
        exit((int)complain(EXIT_USAGE, "%s '%s'; see retryd %s --help",
                           option == ':' ? "a value is missing after" : "bad option",
                           argv[optind - 1], verb->name));
    return option;
}

const char *parse_config_option(const struct verb *verb, int argc, char **argv)
{
    static const struct option options[] = {
        {"config", required_argument, NULL, 'c'}, HELP_OPTION, {NULL}};
    const char *path = config_path();
    while (next_option(verb, argc, argv, options) != -1)
        path = optarg;
    if (optind < argc)
        exit((int)complain(EXIT_USAGE, "%s takes no argument '%s'", verb->name, argv[optind]));
    return path;
}
