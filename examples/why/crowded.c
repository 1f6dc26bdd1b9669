/* Starts six busy threads, after it has confined itself to one CPU. */
#define _GNU_SOURCE
#include <pthread.h>
#include <sched.h>

enum { THREADS = 6 };
static volatile unsigned long total = 1;

static void *work(void *unused)
{
    for (unsigned step = 1; step < 10000000; step++) total += total / step; /* the cause */
    return unused;
}

int main(void)
{
    pthread_t threads[THREADS];
    cpu_set_t cpus;
    CPU_ZERO(&cpus);
    CPU_SET(sched_getcpu(), &cpus);
    if (sched_setaffinity(0, sizeof cpus, &cpus))
        return 1;
    for (int at = 0; at < THREADS; at++)
        pthread_create(&threads[at], NULL, work, NULL);
    for (int at = 0; at < THREADS; at++)
        pthread_join(threads[at], NULL);
    return 0;
}
