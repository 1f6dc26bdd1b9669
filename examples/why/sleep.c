/* A child backs off between tries. Its parent and a pool of idle threads wait longer, and are not the cause. */
#include <pthread.h>
#include <sys/wait.h>
#include <unistd.h>

static pthread_mutex_t lock = PTHREAD_MUTEX_INITIALIZER;
static pthread_cond_t has_job = PTHREAD_COND_INITIALIZER;

static void *idle(void *unused)
{
    pthread_mutex_lock(&lock);
    while (pthread_cond_wait(&has_job, &lock) == 0) {
    }
    return unused;
}

static void retry(void)
{
    for (int attempt = 0; attempt < 4; attempt++)
        usleep(100000); /* the cause */
}

int main(void)
{
    pthread_t thread;
    for (int count = 0; count < 3; count++)
        pthread_create(&thread, NULL, idle, NULL);
    if (fork() == 0) {
        retry();
        _exit(0);
    }
    return wait(NULL) < 0;
}
