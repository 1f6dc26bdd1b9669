/* Splits a job among four threads, and gives one of them nearly all of it. */
#include <pthread.h>

enum { THREADS = 4 };
static pthread_barrier_t done;
static volatile unsigned long total = 1;

static void *work(void *steps)
{
    for (unsigned step = *(const unsigned *)steps; step > 0; step--) total += total / step; /* the cause */
    pthread_barrier_wait(&done);
    return NULL;
}

int main(void)
{
    static unsigned shares[THREADS] = {100, 100, 100, 60000000};
    pthread_t threads[THREADS];
    pthread_barrier_init(&done, NULL, THREADS);
    for (int at = 0; at < THREADS; at++)
        pthread_create(&threads[at], NULL, work, &shares[at]);
    for (int at = 0; at < THREADS; at++)
        pthread_join(threads[at], NULL);
    return 0;
}
