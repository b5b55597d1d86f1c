/*
 * retryd-mail, a program for on-event: mails a failure to the job's owner, and a suspect node to
 * the admin. It speaks SMTP, as sendmail needs privileges that the daemon's children cannot gain.
 */
#include "mail/letter.h"

#include <curl/curl.h>
#include <getopt.h>
#include <string.h>

#define SEND_DEADLINE_S 20L
/* SMTP's codes from here on say that it is no use to try again. */
#define SMTP_PERMANENT 500

static const char usage[] =
    "Usage: retryd-mail [OPTION]... <EVENT\n"
    "Mails what retryd why says of a failed job to its --mail-user or its owner, once for an "
    "array.\n"
    "Mails the evidence against a suspect node to the admin.\n\n"
    "  --server=URL     the mail server (default: smtp://localhost)\n"
    "  --domain=DOMAIN  of the users' addresses (default: this host's name)\n"
    "  --admin=ADDRESS  who hears of suspect nodes (default: root)\n"
    "  --from=ADDRESS   the sender (default: retryd)\n";

static int send_letter(const char *server, const struct letter *letter)
{
    char problem[CURL_ERROR_SIZE] = "";
    long reply = 0;
    CURL *curl = curl_easy_init();
    AUTO_FCLOSE FILE *text = fmemopen(letter->text, strlen(letter->text), "r");
    struct curl_slist *recipients = NULL;
    for (size_t i = 0; i < letter->recipient_count; i++)
        recipients = curl_slist_append(recipients, letter->to[i]);
    curl_easy_setopt(curl, CURLOPT_URL, server);
    curl_easy_setopt(curl, CURLOPT_MAIL_FROM, letter->from);
    curl_easy_setopt(curl, CURLOPT_MAIL_RCPT, recipients);
    curl_easy_setopt(curl, CURLOPT_UPLOAD, 1L);
    curl_easy_setopt(curl, CURLOPT_READDATA, text);
    curl_easy_setopt(curl, CURLOPT_TIMEOUT, SEND_DEADLINE_S);
    curl_easy_setopt(curl, CURLOPT_ERRORBUFFER, problem);
    CURLcode status = curl_easy_perform(curl);
    curl_easy_getinfo(curl, CURLINFO_RESPONSE_CODE, &reply);
    curl_easy_cleanup(curl);
    curl_slist_free_all(recipients);
    if (status != CURLE_OK)
        fprintf(stderr, "retryd-mail: cannot mail %s through %s: %s\n", letter->to[0], server,
                problem[0] ? problem : curl_easy_strerror(status));
    /* A user with no mailbox would otherwise be tried for a week. */
    bool has_no_mailbox = reply >= SMTP_PERMANENT && strstr(problem, "RCPT");
    return status == CURLE_OK || has_no_mailbox ? EXIT_SUCCESS : EXIT_FAILURE;
}

int main(int argc, char **argv)
{
    static const struct option options[] = {
        {"server", required_argument, NULL, 's'}, {"domain", required_argument, NULL, 'd'},
        {"admin", required_argument, NULL, 'a'},  {"from", required_argument, NULL, 'f'},
        {"help", no_argument, NULL, 'h'},         {NULL}};
    char host[256] = "localhost";
    gethostname(host, sizeof host - 1);
    struct addresses addresses = {host, "root", "retryd"};
    const char *server = "smtp://localhost";
    for (int option; (option = getopt_long(argc, argv, "", options, NULL)) != -1;) {
        if (option == 'h' || option == '?')
            return fputs(usage, option == 'h' ? stdout : stderr) < 0 || option == '?' ? 2 : 0;
        *(option == 's'   ? &server
          : option == 'd' ? &addresses.domain
          : option == 'a' ? &addresses.admin
                          : &addresses.from) = optarg;
    }
    json_error_t mistake;
    json_auto_t *event = json_loadf(stdin, 0, &mistake);
    if (!event || optind < argc ||
        !(text_starts_with(server, "smtp://") || text_starts_with(server, "smtps://"))) {
        fprintf(stderr, "retryd-mail: %s%s\n", event ? "" : "its input is not JSON: ",
                !event          ? mistake.text
                : optind < argc ? "it takes only options; see --help"
                                : "--server takes smtp://HOST or smtps://HOST");
        return 2;
    }
    struct letter letter;
    if (!letter_write(event, &addresses, &letter))
        return EXIT_SUCCESS;
    int status = send_letter(server, &letter);
    free(letter.text);
    return status;
}
