#include "common/secrets.h"

#include "common/text.h"

#include <string.h>
#include <strings.h>

#define LETTERS "ABCDEFGHIJKLMNOPQRSTUVWXYZabcdefghijklmnopqrstuvwxyz"
#define DIGITS "0123456789"
#define NAME_CHARACTERS LETTERS DIGITS "_.-"
#define SPACES " \t\r\n"
#define QUOTES "\"'"
#define SHORTEST_MASKED 4
/* A shorter value, such as "false", would be found all over the output. */
#define SHORTEST_LEARNED 6
#define SHORTEST_TOKEN 20
#define LONGEST_NAME 80

/* How the name of a secret ends, in either case, and with - or _ between its words. */
static const char *const name_endings[] = {
    "secret",    "token",     "password",   "passwd",     "passphrase",  "_pass",
    "_pwd",      "apikey",    "api_key",    "access_key", "secret_key",  "private_key",
    "accesskey", "secretkey", "accountkey", "credential", "credentials", "authorization",
    "_auth",     "cookie",    "jwt",        "_pat",       "_signature",
};
/* A name with "secret" or "password" anywhere in it is one too, unless it ends in one of these. */
static const char *const harmless_endings[] = {"file", "path", "dir", "name", "id", "error"};
/* How the tokens of GitHub, GitLab, Hugging Face, AWS and others begin, and any JSON web token. */
static const char *const token_beginnings[] = {"ghp_", "gho_", "ghs_",  "github_pat_", "glpat-",
                                               "hf_",  "sk-",  "xoxb-", "xoxp-",       "AKIA",
                                               "ASIA", "AIza", "eyJ"};

struct span {
    const char *start;
    size_t length; /* 0 for none */
};

static bool ends_with_any(const char *name, const char *const *endings, size_t count)
{
    size_t length = strlen(name);
    for (size_t i = 0; i < count; i++)
        if (length >= strlen(endings[i]) &&
            strcasecmp(name + length - strlen(endings[i]), endings[i]) == 0)
            return true;
    return false;
}

static bool is_word(struct span word, const char *text)
{
    return word.length == strlen(text) && strncasecmp(word.start, text, word.length) == 0;
}

static bool names_secret(struct span word)
{
    char name[LONGEST_NAME] = "";
    for (size_t i = 0; i < word.length && word.length < sizeof name; i++)
        name[i] = (char)(word.start[i] == '-' ? '_' : word.start[i]);
    size_t length = strlen(name);
    return ends_with_any(name, name_endings, ARRAY_LENGTH(name_endings)) || is_word(word, "sig") ||
           (length > 4 && strcmp(name + length - 4, "_KEY") == 0) ||
           ((strcasestr(name, "secret") || strcasestr(name, "password")) && !strchr(name, '.') &&
            !ends_with_any(name, harmless_endings, ARRAY_LENGTH(harmless_endings)));
}

static bool looks_random(struct span word, size_t shortest)
{
    size_t plain = strspn(word.start, "abcdefghijklmnopqrstuvwxyz_.-");
    return word.length >= shortest && plain < word.length;
}

static bool is_token(struct span word)
{
    for (size_t i = 0; i < ARRAY_LENGTH(token_beginnings) && word.length >= SHORTEST_TOKEN; i++) {
        size_t skipped = strlen(token_beginnings[i]);
        /* A file's name, such as hf_model_v2_step1000.bin, has no run as long as a token's. */
        for (size_t at = skipped;
             text_starts_with(word.start, token_beginnings[i]) && at < word.length; at++)
            if (looks_random(
                    (struct span){word.start + at, strspn(word.start + at, LETTERS DIGITS)}, 14))
                return true;
    }
    return false;
}

/* A comma, semicolon or ampersand is a part of the value, unless the next NAME= follows it. */
static struct span value_at(const char *text)
{
    text += text[0] == '\\' && text[1] && strchr(QUOTES, text[1]);
    if (*text && strchr(QUOTES, *text))
        return (struct span){text + 1, strcspn(text + 1, (char[]){*text, '\n', '\0'})};
    size_t length = 0;
    for (;; length++) {
        length += strcspn(text + length, SPACES QUOTES ",;&");
        if (!text[length] || !strchr(",;&", text[length]))
            break;
        const char *next = text + length + 1;
        if (strchr(SPACES "&", *next) || next[strspn(next, NAME_CHARACTERS)] == '=')
            break;
    }
    return (struct span){text, length};
}

/* Of "user:password@host/path", what follows the colon; or a token in place of both. */
static struct span password_in_url(const char *text)
{
    size_t length = strcspn(text, SPACES QUOTES "@");
    size_t user_length = strcspn(text, SPACES QUOTES "@:/");
    if (text[length] != '@' || text[user_length] == '/')
        return (struct span){0};
    if (user_length == length)
        return (struct span){text, length >= SHORTEST_TOKEN ? length : 0};
    const char *password = text + user_length + 1;
    /* A password may hold an @ of its own. */
    const char *end = memrchr(text, '@', length + strcspn(text + length, SPACES QUOTES "/"));
    bool is_port = password[strspn(password, DIGITS)] == '/';
    return (struct span){password, is_port ? 0 : (size_t)(end - password)};
}

/* The value in NAME=VALUE, "NAME": "VALUE" or --NAME VALUE. */
static struct span value_of(struct span name)
{
    const char *after = name.start + name.length;
    const char *sign = after + strspn(after, QUOTES "\\] ");
    bool has_sign = *sign == '=' || *sign == ':';
    if ((!has_sign && name.start[0] != '-') || !names_secret(name))
        return (struct span){0};
    /* Python prints a command as a list: '--token', 'VALUE'. */
    const char *start = has_sign ? sign + 1 : after + strspn(after, QUOTES);
    bool is_empty = *sign == '=' && sign == after && *start == ' ';
    struct span value = value_at(start + strspn(start, has_sign ? " " : ", "));
    size_t letters = strspn(value.start, LETTERS);
    if (*sign == ':' && letters > 0 && value.start[letters] == ' ')
        /* "Authorization: Basic ..." names its scheme first. "TOKEN: unbound variable" is a
         * message. */
        return is_word(name, "authorization") ? value_at(value.start + letters + 1)
                                              : (struct span){0};
    bool is_reference = strchr("$<`", value.start[0]) || (!has_sign && value.start[0] == '-');
    return is_empty || is_reference ? (struct span){0} : value;
}

static struct span secret_at(struct span word)
{
    const char *after = word.start + word.length;
    if (is_token(word))
        return word;
    if (text_starts_with(after, "://"))
        return password_in_url(after + strlen("://"));
    if (*after == ' ' && is_word(word, "bearer") && looks_random(value_at(after + 1), 8))
        return value_at(after + 1);
    if (*after == ' ' && (is_word(word, "-u") || is_word(word, "--user"))) {
        struct span both = value_at(after + 1);
        const char *colon = memchr(both.start, ':', both.length);
        if (colon)
            return (struct span){colon + 1, both.length - (size_t)(colon + 1 - both.start)};
    }
    return value_of(word);
}

static struct span next_secret(const char *text)
{
    while (*(text += strcspn(text, NAME_CHARACTERS))) {
        struct span word = {text, strspn(text, NAME_CHARACTERS)};
        struct span secret = secret_at(word);
        if (secret.length >= SHORTEST_MASKED)
            return secret;
        text += word.length;
    }
    return (struct span){0};
}

static void add_value(struct secrets *secrets, struct span value)
{
    size_t used = strlen(secrets->values);
    if (value.length < SHORTEST_LEARNED)
        return;
    for (const char *known = secrets->values; *known; known += strcspn(known, "\n") + 1)
        if (strncmp(known, value.start, value.length) == 0 && known[value.length] == '\n')
            return;
    if (used + value.length + 2 > sizeof secrets->values) {
        secrets->is_incomplete = 1;
        return;
    }
    memcpy(secrets->values + used, value.start, value.length);
    memcpy(secrets->values + used + value.length, "\n", 2);
    /* The values travel as JSON, which takes only UTF-8. */
    text_copy(secrets->values + used, sizeof secrets->values - used, secrets->values + used);
}

void secrets_learn(struct secrets *secrets, const char *text)
{
    for (struct span secret; (secret = next_secret(text)).length;
         text = secret.start + secret.length)
        add_value(secrets, secret);
}

bool secrets_are_in_variable(const char *entry)
{
    return names_secret((struct span){entry, strcspn(entry, "=")}) || next_secret(entry).length > 0;
}

void secrets_learn_variable(struct secrets *secrets, const char *entry)
{
    struct span name = {entry, strcspn(entry, "=")};
    const char *value = entry + name.length + (entry[name.length] == '=');
    /* GOOGLE_APPLICATION_CREDENTIALS is the path of a file. */
    if (!names_secret(name) || (*value == '/' && strcasestr(entry, "credentials=/"))) {
        secrets_learn(secrets, value);
        return;
    }
    /* A private key has many lines, and the output is quoted by the line. */
    for (; *(value += strspn(value, "\r\n")); value += strcspn(value, "\r\n"))
        add_value(secrets, (struct span){value, strcspn(value, "\r\n")});
}

static struct span next_known(const char *text, struct span known)
{
    const char *found = memmem(text, strlen(text), known.start, known.length);
    return (struct span){found, found ? known.length : 0};
}

/* Masks each place of one known value; or, with none, all that looks like a secret. */
static void mask_all(char *text, struct span known)
{
    char *kept = text;
    const char *rest = text;
    for (struct span secret;
         (secret = known.length ? next_known(rest, known) : next_secret(rest)).length;
         rest = secret.start + secret.length) {
        size_t length = (size_t)(secret.start - rest);
        memmove(kept, rest, length);
        kept = mempcpy(kept + length, SECRET_MASK, strlen(SECRET_MASK));
    }
    memmove(kept, rest, strlen(rest) + 1);
}

void secrets_mask(const struct secrets *secrets, char *text)
{
    for (const char *known = secrets->values; *known; known += strspn(known, "\n")) {
        struct span value = {known, strcspn(known, "\n")};
        if (value.length >= SHORTEST_MASKED)
            mask_all(text, value);
        known += value.length;
    }
    mask_all(text, (struct span){0});
}
