/* Asks the allocator for a new, zeroed scratch buffer at every step. */
#include <stdlib.h>

enum { LIVE = 64 };
static void *volatile scratch[LIVE];

static void step(unsigned number)
{
    void *old = scratch[number % LIVE];
    free(old), scratch[number % LIVE] = calloc(1, 1100 + number % 7 * 160); /* the cause */
}

int main(void)
{
    for (unsigned number = 0; number < 4000000; number++)
        step(number);
    return 0;
}
