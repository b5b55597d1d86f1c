/*
 * swarm NODES REPORTS_EACH BATCHED FIRST_JOB_ID <REPORT: simulated nodes that all begin at once to
 * forward copies of a real report to the hub on this host, a connection for each message.
 *
 * Real nodes run MUNGE on their own CPUs, so that is done before and after the timing.
 * A message that is not answered within a real node's deadline fails the run.
 */
#include "common/clock.h"
#include "common/hub_client.h"
#include "common/wire.h"
#include "daemon/server/forwarder.h"

#include <netinet/in.h>
#include <pthread.h>
#include <string.h>

#define USERS 200
#define NAMES_EACH 5

struct message {
    char *line;
    json_t *request; /* only its nonce, once it is encoded */
    size_t reports;
    char *answer;
};

struct node {
    pthread_t thread;
    struct message *messages;
    size_t count;
};

static struct config config;
static pthread_barrier_t start;
static struct error error;

static _Noreturn void die(void)
{
    fprintf(stderr, "swarm: %s\n", error.text);
    exit(1);
}

static json_t *next_report(json_t *sample, long node, long job_id)
{
    json_t *report = json_copy(sample);
    json_t *name = json_sprintf("sim%04ld", node);
    long kind = random() % ((long)USERS * NAMES_EACH);
    json_object_update_new(
        report, json_pack("{s:I, s:O, s:o, s:I, s:o, s:I, s:i}", "job_id", (json_int_t)job_id,
                          "node", name, "nodes", name, "uid", (json_int_t)(10000 + kind % USERS),
                          "name", json_sprintf("rule%ld", kind), "end_ms", (json_int_t)wall_ms(),
                          "exit_code", random() % 10 == 0));
    return report;
}

static void prepare(struct node *node, long index, long nodes, long reports, size_t batch,
                    long first_id, json_t *sample)
{
    node->messages = calloc((size_t)reports, sizeof *node->messages);
    for (long made = 0; made < reports; node->count++) {
        json_t *list = json_array();
        while (made < reports && json_array_size(list) < batch)
            json_array_append_new(list,
                                  next_report(sample, index, first_id + nodes * made++ + index));
        struct message *message = &node->messages[node->count];
        message->reports = json_array_size(list);
        json_auto_t *request = hub_forward_request(list);
        json_object_set_new(request, "host", json_sprintf("sim%04ld", index));
        message->line = hub_encode_request(&config, request, &error);
        message->request = json_pack("{s:O}", "nonce", json_object_get(request, "nonce"));
        if (!message->line)
            die();
    }
}

static char *exchange(const char *line)
{
    struct sockaddr_in hub = {
        AF_INET, htons((uint16_t)strtoul(config.hub.port, NULL, 10)), {htonl(INADDR_LOOPBACK)}};
    AUTO_CLOSE int fd = socket(AF_INET, SOCK_STREAM, 0);
    if (connect(fd, (struct sockaddr *)&hub, sizeof hub) < 0)
        return NULL;
    AUTO_FREE char *answer = wire_exchange(fd, line, steady_ms() + FORWARD_DEADLINE_MS);
    return answer ? strdup(answer) : NULL;
}

static void *run_node(void *argument)
{
    struct node *node = argument;
    pthread_barrier_wait(&start);
    for (size_t i = 0; i < node->count; i++)
        node->messages[i].answer = exchange(node->messages[i].line);
    return NULL;
}

static long count_stored(const struct node *node)
{
    long stored = 0;
    for (const struct message *message = node->messages; message < node->messages + node->count;
         message++) {
        json_auto_t *answer = hub_decode_answer(&config, message->request, message->answer, &error);
        if (!answer)
            die();
        for (size_t i = 0; i < message->reports; i++)
            stored += json_is_true(json_array_get(json_object_get(answer, "stored"), i));
    }
    return stored;
}

int main(int argc, char **argv)
{
    static struct node nodes[10000];
    json_auto_t *sample = json_loadf(stdin, 0, NULL);
    long count = argc == 5 ? strtol(argv[1], NULL, 10) : 0;
    if (count < 1 || count > (long)ARRAY_LENGTH(nodes) || !sample)
        return 2;
    config_load(config_path(), &config, NULL);
    size_t sample_bytes = json_dumpb(sample, NULL, 0, JSON_COMPACT);
    size_t batch = strcmp(argv[3], "yes") == 0 ? WIRE_BATCH_BYTES / (sample_bytes + 32) : 1;
    pthread_attr_t small;
    pthread_attr_init(&small);
    pthread_attr_setstacksize(&small, 64 * KIB);
    pthread_barrier_init(&start, NULL, (unsigned)count + 1);
    for (long i = 0; i < count; i++) {
        prepare(&nodes[i], i, count, strtol(argv[2], NULL, 10), batch, strtol(argv[4], NULL, 10),
                sample);
        if (pthread_create(&nodes[i].thread, &small, run_node, &nodes[i]) != 0)
            return 1;
    }
    int64_t began_ms = steady_ms();
    pthread_barrier_wait(&start);
    for (long i = 0; i < count; i++)
        pthread_join(nodes[i].thread, NULL);
    double seconds = (double)(steady_ms() - began_ms) / 1000;

    long stored = 0;
    for (long i = 0; i < count; i++)
        stored += count_stored(&nodes[i]);
    printf("{\"nodes\":%ld,\"report_bytes\":%zu,\"reports_per_message\":%zu,\"stored\":%ld,"
           "\"seconds\":%.1f,\"reports_per_s\":%.0f}\n",
           count, sample_bytes, batch, stored, seconds, (double)stored / seconds);
    return 0;
}
