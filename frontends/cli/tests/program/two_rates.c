// Two functions that take turns, of about argv[1] microseconds each and for argv[2] in all.
// For the same work, `often` takes four times the page faults of `seldom`.
#include <stdlib.h>
#include <sys/mman.h>
#include <time.h>

#define PAGES 2048
#define WORK 3000
#define IN_LINE static inline __attribute__((always_inline))

static volatile char *pages;
static volatile long work;
static long next;

IN_LINE void step(int faults) {
    for (int lap = 0; lap < WORK; lap++) work += lap;
    if (faults) pages[4096 * next++] = 1;
    if (next == PAGES) madvise((void *)pages, 4096 * PAGES, MADV_DONTNEED), next = 0;
}

__attribute__((noinline)) void often(long steps) {
    static unsigned long taken;
    while (steps--) step(taken++ % 2 == 0);
}

__attribute__((noinline)) void seldom(long steps) {
    static unsigned long taken;
    while (steps--) step(taken++ % 8 == 0);
}

static double cpu_seconds(void) {
    struct timespec now;
    clock_gettime(CLOCK_THREAD_CPUTIME_ID, &now);
    return now.tv_sec + now.tv_nsec / 1e9;
}

int main(int argc, char **argv) {
    pages = mmap(0, 4096 * PAGES, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
    madvise((void *)pages, 4096 * PAGES, MADV_NOHUGEPAGE);
    double start = cpu_seconds();
    seldom(1000);
    double step_us = (cpu_seconds() - start) * 1e3;
    long steps = atof(argv[1]) / step_us + 1;
    for (long left = atof(argv[2]) / 2 / step_us; left > 0; left -= steps) often(steps), seldom(steps);
}
