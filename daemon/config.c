#include "daemon/config.h"

#include "common/text.h"

#include <errno.h>
#include <ini.h>
#include <string.h>
#include <strings.h>

#define BYTE_ORDER_MARK "\xef\xbb\xbf"

struct parser {
    const char *path;
    FILE *stream;
    struct config *config;
    config_complaint complain;
    int line_number;
    bool has_mistakes;
    bool awaits_setting; /* inih itself names only the first line that it cannot read */
};

static bool set_path(char path[PATH_MAX], const char *value, struct error *error)
{
    if (value[0] != '/')
        return FAIL(error, "'%s' is not an absolute path", value);
    text_copy(path, PATH_MAX, value);
    return true;
}

static bool set_socket(struct config *config, const char *value, struct error *error)
{
    return set_path(config->socket, value, error);
}

static bool set_database(struct config *config, const char *value, struct error *error)
{
    return set_path(config->database, value, error);
}

static bool set_spool(struct config *config, const char *value, struct error *error)
{
    return set_path(config->spool, value, error);
}

static bool set_retention(struct config *config, const char *value, struct error *error)
{
    config->retention_ms = 0;
    if (strcasecmp(value, "forever") == 0)
        return true;
    if (!parse_duration_ms(value, DAY_MS, &config->retention_ms, error))
        return FAIL(error, "%s; write 90d or forever", error->text);
    return config->retention_ms >= HOUR_MS ||
           FAIL(error, "'%s' is under an hour (m is minutes); write 90d or forever", value);
}

static const struct {
    const char *key;
    bool (*set)(struct config *config, const char *value, struct error *error);
} settings[] = {
    {"retention", set_retention},
    {"socket", set_socket},
    {"database", set_database},
    {"spool", set_spool},
};

static void complain_here(struct parser *parser, const char *problem)
{
    parser->has_mistakes = true;
    char message[PATH_MAX + sizeof(struct error)] = "";
    TEXT_APPEND(message, "%s:%d: %s", parser->path, parser->line_number, problem);
    if (parser->complain)
        parser->complain(text_defang(message));
}

/* Without a trailing comment, and without quotes. */
static char *bare_value(char *value)
{
    for (char *hash = value; (hash = strchr(hash, '#')); hash++)
        if (hash > value && strchr(" \t", hash[-1]))
            hash[-1] = '\0';
    value = text_trim(value);
    size_t length = strlen(value);
    if (length < 2 || !strchr("\"'", value[0]) || value[length - 1] != value[0])
        return value;
    value[length - 1] = '\0';
    return value + 1;
}

static bool apply(struct config *config, const char *key, const char *value, struct error *error)
{
    char copy[PATH_MAX];
    TEXT_COPY(copy, value);
    for (size_t i = 0; i < ARRAY_LENGTH(settings); i++)
        if (strcasecmp(key, settings[i].key) == 0)
            return settings[i].set(config, bare_value(copy), error);
    error_set(error, "no such setting; there are");
    for (size_t i = 0; i < ARRAY_LENGTH(settings); i++)
        TEXT_APPEND(error->text, " %s", settings[i].key);
    return false;
}

static int on_setting(void *context, const char *section, const char *key, const char *value)
{
    (void)section;
    struct parser *parser = context;
    struct error error;
    parser->awaits_setting = false;
    if (!apply(parser->config, key, value ? value : "", &error)) {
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
    if (has_nul) {
        complain_here(parser, "the file is not UTF-8 text, and the rest of it is ignored");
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
    return line;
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
        .socket = "/run/retryd/retryd.sock",
        .database = "/var/lib/retryd/history.db",
        .spool = "/var/spool/retryd",
        .retention_ms = 180 * DAY_MS,
    };
    AUTO_FCLOSE FILE *stream = fopen(path, "re");
    struct parser parser = {path, stream, config, complain};
    if (stream)
        ini_parse_stream(read_line, &parser, on_setting, &parser);
    if (stream ? ferror(stream) : errno != ENOENT || strcmp(path, CONFIG_PATH) != 0)
        complain_here(&parser, strerror(errno));
    /* The mistake may be in the very line that asked for history to be kept longer. */
    if (parser.has_mistakes)
        config->retention_ms = 0;
}
