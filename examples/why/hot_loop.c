/* Counts primes by trying every divisor, where those up to the root would do. */
#include <stdio.h>

static int is_prime(unsigned number)
{
    unsigned divisor = 2;
    while (number % divisor != 0) divisor++; /* the cause */
    return divisor == number;
}

int main(void)
{
    int primes = 0;
    for (unsigned number = 2; number < 50000; number++)
        primes += is_prime(number);
    printf("%d primes\n", primes);
    return 0;
}
