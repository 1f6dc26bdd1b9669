/* Six threads do all their work while they hold one lock. */
#include <pthread.h>

enum { THREADS = 6 };
static pthread_mutex_t lock = PTHREAD_MUTEX_INITIALIZER;
static volatile unsigned long total = 1;

static void *work(void *unused)
{
    pthread_mutex_lock(&lock); /* the cause */
    for (unsigned step = 1; step < 10000000; step++)
        total += total / step;
    pthread_mutex_unlock(&lock);
    return unused;
}

int main(void)
{
    pthread_t threads[THREADS];
    for (int at = 0; at < THREADS; at++)
        pthread_create(&threads[at], NULL, work, NULL);
    for (int at = 0; at < THREADS; at++)
        pthread_join(threads[at], NULL);
    return 0;
}
