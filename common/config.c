#include "common/config.h"

#include "common/settings.h"
#include "common/text.h"
#include "common/wire.h"

#include <ctype.h>
#include <errno.h>
#include <ini.h>
#include <regex.h>
#include <string.h>
#include <strings.h>

#define BYTE_ORDER_MARK "\xef\xbb\xbf"
#define NO_BREAK_SPACE "\xc2\xa0"
#define NODES_MAX 65536
#define SETTINGS_MAX 16
#define SIGNATURE_SECTION "signature"

struct parser {
    const char *path;
    FILE *stream;
    struct config *config; /* NULL for a file that has only signatures */
    struct signature *signatures;
    config_complaint complain;
    int line_number;
    bool has_mistakes;
    int first_lines[SETTINGS_MAX]; /* where each setting was given, or 0 */
    size_t signature_count;
    size_t section_start;     /* the first signature of the section that is being read */
    struct signature section; /* what its signatures share */
    bool awaits_setting;      /* inih itself names only the first line that it cannot read */
};

static bool parse_retention(const char *value, void *member, size_t size, struct error *error)
{
    (void)size;
    int64_t *retention_ms = member;
    *retention_ms = 0;
    if (strcasecmp(value, "forever") == 0)
        return true;
    if (!parse_duration_ms(value, DAY_MS, retention_ms, error))
        return FAIL(error, "%s; write 90d or forever", error->text);
    return *retention_ms >= HOUR_MS ||
           FAIL(error, "'%s' is under an hour (m is minutes); write 90d or forever", value);
}

/* HOST, HOST:PORT, an IPv6 address, or [ADDRESS]:PORT. */
static bool parse_hub(const char *value, void *member, size_t size, struct error *error)
{
    (void)size;
    struct hub_address *hub = member;
    char copy[sizeof hub->host];
    TEXT_COPY(copy, value);
    char *host = copy + (copy[0] == '[');
    char *port = strchr(host, copy[0] == '[' ? ']' : ':');
    if (port && copy[0] != '[' && strchr(port + 1, ':'))
        port = NULL;
    if (port) {
        *port++ = '\0';
        port += *port == ':';
    }
    int64_t number = 0;
    host = text_trim(host);
    if (strpbrk(host, " \t,/\\@") || (port && *port == '/') || (*value && !*host))
        return FAIL(error, "'%s' is not one host; write HOST or HOST:PORT", value);
    if (port && *port && (!parse_count(port, UINT16_MAX, &number, error) || number == 0))
        return FAIL(error, "'%s' is not a port from 1 to 65535", port);
    TEXT_COPY(hub->host, host);
    TEXT_COPY(hub->port, number ? text_trim(port) : HUB_DEFAULT_PORT);
    return true;
}

static bool parse_group(const char *value, void *name, size_t size, struct error *error)
{
    if (strchr(value, ','))
        return FAIL(error, "it takes one group");
    text_copy(name, size, value);
    return true;
}

static bool parse_command(const char *value, void *command, size_t size, struct error *error)
{
    if (*value && *value != '/')
        return FAIL(error, "'%s' does not begin with a program's whole path", value);
    const char *sign = strpbrk(value, "\"'|&<>$`\\");
    if (sign)
        return FAIL(error, "no shell reads it, so %c would not work; put that in a script", *sign);
    text_copy(command, size, value);
    return true;
}

static bool parse_node_count(const char *value, void *count, size_t size, struct error *error)
{
    (void)size;
    return parse_count(value, NODES_MAX, count, error);
}

static const struct setting settings[] = {
    SETTING("hub", parse_hub, struct config, hub),
    SETTING("admin-group", parse_group, struct config, admin_group),
    SETTING("open-history", setting_switch, struct config, history_is_open),
    SETTING("retention", parse_retention, struct config, retention_ms),
    SETTING("on-event", parse_command, struct config, on_event),
    SETTING("drain-suspects", parse_node_count, struct config, drain_suspects),
    SETTING("socket", setting_path, struct config, socket),
    SETTING("database", setting_path, struct config, database),
    SETTING("spool", setting_path, struct config, spool),
    SETTING("munge-socket", setting_path, struct config, munge_socket),
    {NULL},
};

static void complain_here(struct parser *parser, const char *problem)
{
    parser->has_mistakes = true;
    char message[PATH_MAX + sizeof(struct error)] = "";
    TEXT_APPEND(message, "%s:%d: %s", parser->path, parser->line_number, problem);
    if (parser->complain)
        parser->complain(text_defang(message));
}

_Static_assert(ARRAY_LENGTH(settings) <= SETTINGS_MAX, "the parser has no room for a setting");

/* inih takes only ; to begin a comment after a value. Inside quotes, or as in the pattern "error
 * #[0-9]", # is part of the value. */
static void cut_comment(char *value, bool is_pattern)
{
    char *closing = value[0] && strchr("\"'", value[0]) ? strchr(value + 1, value[0]) : NULL;
    for (char *hash = closing ? closing : value; (hash = strchr(hash, '#')); hash++)
        if (hash > value && strchr(" \t", hash[-1]) &&
            (!is_pattern || isalpha((unsigned char)hash[1]) || strchr(" \t#", hash[1])))
            hash[-1] = '\0';
}

static bool apply(struct parser *parser, const char *key, char *value, struct error *error)
{
    const struct setting *setting = settings_find(settings, key, error);
    if (!setting || !setting_apply(setting, text_unquote(value), parser->config, error))
        return false;
    int *first_line = &parser->first_lines[setting - settings];
    if (*first_line)
        return FAIL(error, "this overrides line %d. Keep one", *first_line);
    *first_line = parser->line_number;
    return true;
}

static bool pattern_matches(const char *pattern, const char *line, bool *matches,
                            struct error *error)
{
    regex_t compiled;
    int status = regcomp(&compiled, pattern, REG_EXTENDED | REG_NOSUB);
    if (status != 0) {
        regerror(status, &compiled, error->text, sizeof error->text);
        return false;
    }
    *matches = regexec(&compiled, line, 0, NULL, 0) == 0;
    regfree(&compiled);
    return true;
}

static bool add_signature(struct parser *parser, enum output_kind kind, const char *pattern,
                          struct error *error)
{
    size_t most = parser->config ? SITE_SIGNATURES_MAX : SIGNATURES_MAX;
    bool matches = false;
    if (parser->config && !pattern_matches(pattern, "", &matches, error))
        return false;
    if (matches)
        return FAIL(error, "this pattern would match an empty line");
    if (parser->signature_count == most)
        return FAIL(error, "there can be at most %zu signatures", most);
    struct signature *signature = &parser->signatures[parser->signature_count++];
    *signature = parser->section;
    signature->kind = kind;
    TEXT_COPY(signature->pattern, pattern);
    return true;
}

static bool check_example(const struct parser *parser, const char *line, struct error *error)
{
    bool matches = !parser->config;
    if (parser->config && parser->signature_count > parser->section_start)
        pattern_matches(parser->signatures[parser->signature_count - 1].pattern, line, &matches,
                        error);
    return matches || FAIL(error, "the pattern above does not match it");
}

/* In [signature SOURCE], most keys are a kind of output, and their value a pattern. */
static bool apply_to_signature(struct parser *parser, const char *source, const char *key,
                               const char *value, struct error *error)
{
    struct signature *section = &parser->section;
    TEXT_COPY(section->source, source + strspn(source, " \t"));
    int kind = TEXT_FIND(key, output_kind_names);
    if (kind >= 0)
        return add_signature(parser, (enum output_kind)kind, value, error);
    if (strcasecmp(key, "example") == 0)
        return check_example(parser, value, error);
    if (strcasecmp(key, "advice") == 0) {
        TEXT_COPY(section->advice, value);
    } else if (strcasecmp(key, "context") == 0) {
        TEXT_COPY(section->context, value);
    } else {
        error_set(error, "a signature's key is advice, context, example, or one of");
        for (kind = 0; kind < OUTPUT_KIND_COUNT; kind++)
            TEXT_APPEND(error->text, " %s", output_kind_names[kind]);
        return false;
    }
    for (size_t i = parser->section_start; i < parser->signature_count; i++) {
        TEXT_COPY(parser->signatures[i].advice, section->advice);
        TEXT_COPY(parser->signatures[i].context, section->context);
    }
    return true;
}

static int on_setting(void *context, const char *section, const char *key, const char *value)
{
    struct parser *parser = context;
    struct error error;
    char copy[PATH_MAX];
    TEXT_COPY(copy, value);
    /* As text that is pasted from a web page has. */
    for (char *space; (space = strstr(copy, NO_BREAK_SPACE));)
        memset(space, ' ', strlen(NO_BREAK_SPACE));
    parser->awaits_setting = false;
    section += strspn(section, " \t");
    size_t length = strlen(SIGNATURE_SECTION);
    bool is_signature = strncasecmp(section, SIGNATURE_SECTION, length) == 0;
    if (!is_signature && !parser->config)
        return 1;
    cut_comment(copy, is_signature);
    if (!(is_signature
              ? apply_to_signature(parser, section + length, key, text_unquote(copy), &error)
              : apply(parser, key, copy, &error))) {
        error_set(&error, "%s: %s", key, error.text);
        complain_here(parser, error.text);
    }
    return 1;
}

/* Hands inih each line without its indentation, which it would take to continue the line before. */
static char *read_line(char *line, int size, void *context)
{
    struct parser *parser = context;
    if (parser->awaits_setting)
        complain_here(parser, "this line is not KEY = VALUE");
    parser->awaits_setting = false;
    AUTO_FREE char *whole = NULL;
    size_t capacity = 0;
    ssize_t length = getline(&whole, &capacity, parser->stream);
    if (length < 0)
        return NULL;
    parser->line_number++;
    line[0] = '\0';
    bool has_nul = strlen(whole) != (size_t)length;
    const char *text = text_trim(whole + (text_starts_with(whole, BYTE_ORDER_MARK) ? 3 : 0));
    if (has_nul || strchr(text, '\r')) {
        complain_here(
            parser, "the rest is ignored: save the file as UTF-8, with Unix or Windows line ends");
        return NULL;
    }
    if (strchr("#;", text[0]))
        return line;
    if (strlen(text) + 3 > (size_t)size) {
        complain_here(parser, "this line is too long");
        return line;
    }
    text_copy(line, (size_t)size, text);
    parser->awaits_setting = text[0] != '[' || !strchr(text, ']');
    if (!parser->awaits_setting) {
        parser->section = (struct signature){0};
        parser->section_start = parser->signature_count;
    }
    return line;
}

static void parse_file(struct parser *parser)
{
    AUTO_FCLOSE FILE *stream = parser->stream = fopen(parser->path, "re");
    if (stream)
        ini_parse_stream(read_line, parser, on_setting, parser);
    if (stream ? ferror(stream) : errno != ENOENT || strcmp(parser->path, CONFIG_PATH) != 0)
        complain_here(parser, strerror(errno));
}

void config_add_signatures(const char *path, struct signature *table, config_complaint complain)
{
    struct parser parser = {path, NULL, NULL, table, complain};
    while (table[parser.signature_count].pattern[0])
        parser.signature_count++;
    parse_file(&parser);
}

const char *config_path(void)
{
    const char *path = getenv("RETRYD_CONF");
    return path && *path ? path : CONFIG_PATH;
}

void config_load(const char *path, struct config *config, config_complaint complain)
{
    /* Never under --prefix, which is often a file system that the nodes share. */
    *config = (struct config){
        .socket = WIRE_DEFAULT_SOCKET,
        .database = "/var/lib/retryd/history.db",
        .spool = "/var/spool/retryd",
        .retention_ms = 180 * DAY_MS,
    };
    struct parser parser = {path, NULL, config, config->signatures, complain};
    parse_file(&parser);
    /* The mistake may be in the very line that asked for history to be kept longer. */
    if (parser.has_mistakes)
        config->retention_ms = 0;
}
