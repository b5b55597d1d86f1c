/* spin THREADS: keeps that many threads busy for ever. */
#include <pthread.h>
#include <stdlib.h>

static void *spin(void *unused)
{
    for (volatile int busy = 1; busy;)
        continue;
    return unused;
}

int main(int argc, char **argv)
{
    pthread_t thread;
    for (long more = argc > 1 ? strtol(argv[1], NULL, 10) - 1 : 0; more > 0; more--)
        if (pthread_create(&thread, NULL, spin, NULL) != 0)
            return 1;
    spin(NULL);
}
