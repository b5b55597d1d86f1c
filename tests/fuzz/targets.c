/* libFuzzer's entry. FUZZ_TARGET picks the parser; each has a file of seeds, one a line. */
#include "agent/step/heap_flag.h"
#include "agent/step/kernel_file.h"
#include "agent/step/processes.h"
#include "cli/filters.h"
#include "cli/jobs.h"
#include "common/agent_request.h"
#include "common/plugstack.h"
#include "common/script.h"
#include "common/secrets.h"
#include "common/site.h"
#include "common/text.h"
#include "common/wire.h"
#include "daemon/server/channel.h"
#include "daemon/server/service.h"
#include "daemon/store/awaiting.h"
#include "plugin/submit/command_line.h"
#include "rules/output/blocks.h"
#include "rules/output/cause.h"
#include "rules/output/deaths.h"
#include "rules/output/signatures.h"
#include "rules/retry/features.h"

#include <string.h>
#include <sys/socket.h>

static struct error error;

static void require(bool holds)
{
    if (!holds)
        abort();
}

static const char *folder(void)
{
    static char path[] = "/tmp/fuzz-XXXXXX";
    static bool is_made;
    is_made = is_made || mkdtemp(path);
    return path;
}

/* Seeds have one line each, so ~ stands for a line's end. */
static const char *as_file(const char *name, const char *bytes, size_t size)
{
    static char path[64];
    snprintf(path, sizeof path, "%s/%s", folder(), name);
    AUTO_FCLOSE FILE *stream = fopen(path, "we");
    for (size_t i = 0; i < size; i++)
        fputc(bytes[i] == '~' ? '\n' : bytes[i], stream);
    return path;
}

/* What a client has accepted, a node must read back from its line. */
static void fuzz_options(char *text, size_t size)
{
    (void)size;
    struct options options = {0};
    struct options again = {0};
    struct site site;
    char line[OPTIONS_LINE_SIZE];
    options_from_line(&options, text, &error);
    options_to_line(&options, line);
    require(options_from_line(&again, line, &error));
    site_init(&site);
    site_read(text, "main", &site, NULL, NULL);
}

static void fuzz_words(char *text, size_t size)
{
    (void)size;
    struct job_names names = {0};
    int64_t since_ms;
    char constraint[512];
    job_names_add(&names, text, &error);
    job_names_free(&names);
    since_parse(text, 1800000000000, &since_ms, &error);
    TEXT_COPY(constraint, text);
    json_auto_t *valid = json_string(text_defang(constraint));
    require(valid);
    const char *first = strsep(&text, " ");
    features_satisfy(text ? text : "", first);
    TEXT_COPY(constraint, first);
    features_combine(constraint, sizeof constraint, text ? text : "");
}

static void fuzz_config(char *text, size_t size)
{
    static struct config config;
    config_load(as_file("retryd.conf", text, size), &config, NULL);
}

static void fuzz_files(char *text, size_t size)
{
    static struct plugstack_line line;
    struct process_stat stat;
    struct kernel_file file;
    int verdict = 0;
    const char *path = as_file("stat", text, size);
    /* An include must not lead out of our own folder. */
    if (!memmem(text, size, "include", strlen("include")) ||
        !(memchr(text, '/', size) || memchr(text, '.', size)))
        plugstack_find(path, NULL, &line, &error);
    command_line_weigh_script(path, &verdict);
    process_stat_read(folder(), &stat);
    kernel_file_read(&file, folder(), "stat");
    kernel_file_value(&file, "VmHWM");
    as_file("cmdline", text, size);
    heap_flag_mb(folder(), "java");
    heap_flag_mb(folder(), "node");
}

static void fuzz_output(char *text, size_t size)
{
    static struct matcher matcher;
    if (!matcher.signatures[0].pattern[0])
        config_add_signatures(SOURCE_FOLDER "/etc/signatures.conf", matcher.signatures, NULL);
    struct report report;
    report_init(&report);
    for (char *end = text; (end = strchr(end, '~'));)
        *end = '\n';
    struct secrets secrets = {""};
    secrets_learn_variable(&secrets, text);
    secrets_learn(&secrets, text);
    secrets_mask(&secrets, text);
    setup_add_variable(&report.setup, text);
    script_find_files(text, report.setup.programs, sizeof report.setup.programs);
    if (size % 7 == 0)
        blocks_sketch(text, report.output.usual);
    death_find_refusal(text, &matcher, &report.output);
    death_find_in_setup(text, &matcher, &report.output);
    cause_find(text, &matcher,
               (struct cause_clues){report.output.usual, size % 2, size % 3, size % 5 == 0},
               &report.output);
    if (!death_ends_log(text, &matcher, &report.output))
        death_find(text, &matcher, true, &report.output);
}

/* Reports reach diagnosis, merging, sizing and the store through this. */
static void fuzz_messages(char *text, size_t size)
{
    static struct service service;
    static struct agent_request agent_request;
    static int count;
    if (count++ % 100 == 0) {
        store_close(service.store);
        service.store = store_open(":memory:", &error);
        awaiting_begin(service.store, false);
    }
    json_auto_t *request = wire_decode(text, size, &error);
    fields_from_json(agent_request_fields, request, &agent_request, &error);
    if (size % 8)
        json_object_set_new(request, "release", json_string(PACKAGE_VERSION));
    service_prepare(request);
    service_insist(request);
    for (uid_t peer = 0; request && peer < 2; peer++) {
        json_auto_t *answer = service_answer(&service, peer, request).answer;
        require(answer && service_commit(&service, &error));
    }
}

static void fuzz_framing(char *text, size_t size)
{
    int ends[2];
    require(socketpair(AF_UNIX, SOCK_STREAM, 0, ends) == 0 &&
            write(ends[1], text, size) == (ssize_t)size);
    close(ends[1]);
    struct channel channel = {ends[0], 64};
    size_t length;
    for (enum channel_event event; (event = channel_read(&channel, &length)) != CHANNEL_CLOSED;) {
        require(length < channel.line_max);
        if (event == CHANNEL_LINE)
            channel_drop_line(&channel, length);
    }
    channel_close(&channel);
}

static const struct {
    const char *name;
    void (*run)(char *text, size_t size);
} targets[] = {
    {"options", fuzz_options}, {"words", fuzz_words},   {"config", fuzz_config},
    {"files", fuzz_files},     {"output", fuzz_output}, {"messages", fuzz_messages},
    {"framing", fuzz_framing},
};

/* NOLINTNEXTLINE(readability-identifier-naming): libFuzzer's name */
int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
    const char *wanted = getenv("FUZZ_TARGET");
    size_t i = 0;
    while (wanted && i < ARRAY_LENGTH(targets) && strcmp(wanted, targets[i].name) != 0)
        i++;
    AUTO_FREE char *text = calloc(1, size + 1);
    require(text && wanted && i < ARRAY_LENGTH(targets));
    memcpy(text, data, size);
    targets[i].run(text, size);
    return 0;
}
