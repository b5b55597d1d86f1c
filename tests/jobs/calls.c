/* calls read|malloc|mmap: repeats one kind of call, and prints how many it made in a CPU second. */
#include <fcntl.h>
#include <stdio.h>
#include <string.h>
#include <sys/mman.h>
#include <time.h>
#include <unistd.h>

#define BLOCK_BYTES ((size_t)128 * 1024)

int main(int argc, char **argv)
{
    const char *kind = argc > 1 ? argv[1] : "read";
    int fd = open("/dev/zero", O_RDONLY);
    long calls = 0;
    while (calls % 256 || clock() < CLOCKS_PER_SEC / 4) {
        char byte;
        calls++;
        if (strcmp(kind, "read") == 0 && read(fd, &byte, 1) == 1)
            continue;
        /* As malloc does for a large block, whose pages a program then uses. */
        volatile char *block =
            mmap(NULL, BLOCK_BYTES, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
        for (size_t i = 0; i < BLOCK_BYTES && strcmp(kind, "malloc") == 0; i += 4096)
            block[i] = 1;
        munmap((void *)block, BLOCK_BYTES);
    }
    printf("%.0f\n", (double)calls * CLOCKS_PER_SEC / (double)clock());
}
