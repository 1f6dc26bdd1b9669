// Each thread waits in one way. It prints its name, when it started and ended, and how much of that
// was not CPU time, in nanoseconds by its own clocks.
#define _GNU_SOURCE
#include <pthread.h>
#include <sched.h>
#include <stdio.h>
#include <sys/prctl.h>
#include <time.h>
#include <unistd.h>

#define APART __attribute__((noinline))

static pthread_mutex_t lock = PTHREAD_MUTEX_INITIALIZER;
static int ends[2];
static volatile int after;

static long now(clockid_t clock) {
    struct timespec time;
    clock_gettime(clock, &time);
    return time.tv_sec * 1000000000L + time.tv_nsec;
}

APART static void spin(long milliseconds) {
    long end = now(CLOCK_THREAD_CPUTIME_ID) + milliseconds * 1000000;
    while (now(CLOCK_THREAD_CPUTIME_ID) < end) {
        for (volatile int step = 0; step < 20000; step++) {
        }
    }
}

APART static void take_lock(void) { after = pthread_mutex_lock(&lock); }

APART static void nap(void) { after = usleep(600000); }

APART static void read_pipe(void) { after = (int)read(ends[0], &(char){0}, 1); }

APART static void doze(void) {
    for (int turn = 0; turn < 500; turn++) {
        after = usleep(1000);
    }
}

// Two threads share one CPU.
APART static void compete(void) {
    cpu_set_t cpus;
    int first = 0;
    sched_getaffinity(0, sizeof cpus, &cpus);
    while (!CPU_ISSET(first, &cpus)) {
        first++;
    }
    CPU_ZERO(&cpus);
    CPU_SET(first, &cpus);
    sched_setaffinity(0, sizeof cpus, &cpus);
    spin(400);
    after = 0;
}

static struct Thread {
    const char *name;
    void (*wait)(void);
    pthread_t id;
} threads[] = {{.name = "locker", .wait = take_lock}, {.name = "sleeper", .wait = nap},
               {.name = "reader", .wait = read_pipe}, {.name = "dozer", .wait = doze},
               {.name = "rival", .wait = compete},    {.name = "busy", .wait = compete}};

APART static void *run(void *argument) {
    const struct Thread *thread = argument;
    prctl(PR_SET_NAME, thread->name);
    long used = now(CLOCK_THREAD_CPUTIME_ID), start = now(CLOCK_MONOTONIC);
    spin(20);
    thread->wait();
    used = now(CLOCK_THREAD_CPUTIME_ID) - used;
    long end = now(CLOCK_MONOTONIC);
    printf("%s %ld %ld %ld\n", thread->name, start, end, end - start - used);
    return NULL;
}

int main(void) {
    enum { COUNT = sizeof threads / sizeof *threads };
    after = pipe(ends) | pthread_mutex_lock(&lock);
    for (int at = 0; at < COUNT; at++) {
        pthread_create(&threads[at].id, NULL, run, &threads[at]);
    }
    usleep(1500000);
    after = pthread_mutex_unlock(&lock) | (int)write(ends[1], "", 1);
    for (int at = 0; at < COUNT; at++) {
        pthread_join(threads[at].id, NULL);
    }
}
