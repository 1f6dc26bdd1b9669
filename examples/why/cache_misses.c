/* Follows a chain of links that lie all over 256 MiB, so that each step waits for main memory. */
#include <stdlib.h>

enum { LINKS = 1 << 26 };

static unsigned follow(const unsigned *next)
{
    unsigned at = 0;
    for (int step = 0; step < 10000000; step++) at = next[at]; /* the cause */
    return at;
}

int main(void)
{
    unsigned *next = malloc(LINKS * sizeof *next);
    if (!next)
        return 1;
    /* These constants make one cycle through all the links. */
    for (unsigned at = 0; at < LINKS; at++)
        next[at] = (at * 1664525 + 1013904223) % LINKS;
    unsigned last = follow(next);
    free(next);
    return last == 0;
}
