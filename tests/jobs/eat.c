/* eat MIB [SECONDS [CHUNK_MIB]]: fills that much memory a chunk at a time, and holds it. */
#include <stdio.h>
#include <stdlib.h>
#include <unistd.h>

int main(int argc, char **argv)
{
    long total_mib = argc > 1 ? strtol(argv[1], NULL, 10) : 0;
    long seconds = argc > 2 ? strtol(argv[2], NULL, 10) : 0;
    long chunk_mib = argc > 3 ? strtol(argv[3], NULL, 10) : 4;
    size_t chunk_bytes = (size_t)chunk_mib << 20;
    static volatile char *chunk;
    for (long held_mib = 0; held_mib < total_mib; held_mib += chunk_mib) {
        chunk = malloc(chunk_bytes);
        if (!chunk) {
            perror("eat: malloc");
            return 1;
        }
        for (size_t i = 0; i < chunk_bytes; i += 4096)
            chunk[i] = 1;
    }
    sleep((unsigned)seconds);
    return 0;
}
