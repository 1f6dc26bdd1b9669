/* Branches on random bits, which no predictor can learn. */
#include <stdint.h>

static volatile unsigned heads, tails;

static void toss(uint64_t bits)
{
    for (int count = 0; count < 64; count++, bits >>= 1) if (bits & 1) heads++; else tails += 2; /* the cause */
}

int main(void)
{
    uint64_t state = 1;
    for (int round = 0; round < 1000000; round++) {
        state ^= state << 13;
        state ^= state >> 7;
        state ^= state << 17;
        toss(state);
    }
    return 0;
}
