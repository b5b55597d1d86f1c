#include "mail/letter.h"

#include <string.h>
#include <time.h>

/* SMTP allows a line of 998 bytes. */
#define LINE_SIZE 900
#define ADDRESS_LETTERS "abcdefghijklmnopqrstuvwxyzABCDEFGHIJKLMNOPQRSTUVWXYZ0123456789@.+-_'"

static const char *text_of(const json_t *object, const char *key)
{
    const char *text = json_string_value(json_object_get(object, key));
    return text ? text : "";
}

static void set_address(char *address, size_t size, const char *name, const char *domain)
{
    bool is_whole = strchr(name, '@');
    address[0] = '\0';
    text_append(address, size, "<%s%s%s>", name, is_whole ? "" : "@", is_whole ? "" : domain);
    text_defang(address);
}

/* Of a list, as --mail-user takes it. What is not plainly an address is passed over. */
static void add_recipients(struct letter *letter, const char *list, const char *domain)
{
    char copy[512];
    TEXT_COPY(copy, list);
    for (char *rest = copy; rest && letter->recipient_count < RECIPIENTS_MAX;) {
        const char *name = text_trim(strsep(&rest, ","));
        if (*name && !name[strspn(name, ADDRESS_LETTERS)])
            set_address(letter->to[letter->recipient_count++], sizeof letter->to[0], name, domain);
    }
}

static void put_lines(FILE *stream, const char *text)
{
    for (size_t length; *text; text += length + (text[length] == '\n')) {
        char line[LINE_SIZE] = "";
        length = strcspn(text, "\n");
        TEXT_APPEND(line, "%.*s", (int)length, text);
        fprintf(stream, "%s\r\n", text_defang(line));
    }
}

static void put_evidence(FILE *stream, const json_t *event)
{
    const json_t *evidence = json_object_get(event, "evidence");
    for (size_t i = 0; i < json_array_size(evidence); i++)
        if (json_is_string(json_array_get(evidence, i)))
            put_lines(stream, json_string_value(json_array_get(evidence, i)));
}

static void put_headers(FILE *stream, const struct letter *letter, char *subject)
{
    char date[64];
    time_t now = time(NULL);
    struct tm utc;
    strftime(date, sizeof date, "%a, %d %b %Y %H:%M:%S +0000", gmtime_r(&now, &utc));
    /* A header is ASCII. The body has the job's name as it is. */
    for (char *byte = subject; *byte; byte++)
        if (*byte < ' ' || *byte > '~')
            *byte = '?';
    fprintf(stream, "From: %s\r\nTo: ", letter->from);
    for (size_t i = 0; i < letter->recipient_count; i++)
        fprintf(stream, "%s%s", i ? ", " : "", letter->to[i]);
    fprintf(stream,
            "\r\nDate: %s\r\nSubject: %s\r\nAuto-Submitted: auto-generated\r\n"
            "MIME-Version: 1.0\r\nContent-Type: text/plain; charset=utf-8\r\n"
            "Content-Transfer-Encoding: 8bit\r\n\r\n",
            date, subject);
}

static void put_failure(FILE *stream, const json_t *event, const struct letter *letter)
{
    char subject[200] = "";
    TEXT_APPEND(subject, "Job %s (%.80s) failed: %s", text_of(event, "job"), text_of(event, "name"),
                text_of(event, "reason"));
    put_headers(stream, letter, subject);
    if (*text_of(event, "why"))
        put_lines(stream, text_of(event, "why"));
    else
        put_evidence(stream, event);
    const json_t *array = json_object_get(event, "array");
    if (json_is_integer(array))
        fprintf(stream,
                "\r\nThis is the only mail for this array. To see all its tasks, run:\r\n"
                "  retryd why %lld\r\n",
                json_integer_value(array));
}

static void put_suspect(FILE *stream, const json_t *event, const struct letter *letter)
{
    char subject[200] = "";
    TEXT_APPEND(subject, "Node %s is suspect", text_of(event, "node"));
    put_headers(stream, letter, subject);
    put_evidence(stream, event);
    fputs("\r\nTo see the evidence as it is now, run:\r\n  retryd nodes\r\n", stream);
}

bool letter_write(const json_t *event, const struct addresses *addresses, struct letter *letter)
{
    bool is_suspect = strcmp(text_of(event, "event"), "suspect-node") == 0;
    bool is_failure = strcmp(text_of(event, "event"), "failure") == 0 && *text_of(event, "user") &&
                      (!json_is_integer(json_object_get(event, "array")) ||
                       json_is_true(json_object_get(event, "first_of_array")));
    size_t size = 0;
    FILE *stream = is_suspect || is_failure ? open_memstream(&letter->text, &size) : NULL;
    if (!stream)
        return false;
    set_address(letter->from, sizeof letter->from, addresses->from, addresses->domain);
    letter->recipient_count = 0;
    add_recipients(letter, is_suspect ? addresses->admin : text_of(event, "mail_user"),
                   addresses->domain);
    if (letter->recipient_count == 0)
        set_address(letter->to[letter->recipient_count++], sizeof letter->to[0],
                    is_suspect ? addresses->admin : text_of(event, "user"), addresses->domain);
    (is_suspect ? put_suspect : put_failure)(stream, event, letter);
    return fclose(stream) == 0;
}
