// Two functions that take turns of argv[1] microseconds each, for argv[2] in all. In a millisecond of
// its own time, `often` takes 20 page faults and `seldom` 5.
#include <stdlib.h>
#include <sys/mman.h>
#include <time.h>

#define PAGES 65536
#define IN_LINE static inline __attribute__((always_inline))

static volatile char *page;
static double ticks_in_us;

IN_LINE long ticks(void) {
#ifdef __x86_64__
    return __builtin_ia32_rdtsc();
#else
    long ticks;
    __asm__ volatile("mrs %0, cntvct_el0" : "=r"(ticks));
    return ticks;
#endif
}

// A jump of the clock is the kernel's time or another program's, and is left out.
IN_LINE void run(long left, long gap, long *owed) {
    long longest = ticks_in_us / 2;
    for (long then = ticks(), now; left > 0; then = now) {
        now = ticks();
        if (now - then > longest) continue;
        left -= now - then;
        if ((*owed += now - then) >= gap) *owed -= gap, *(page += 4096) = 1;
    }
}

__attribute__((noinline)) void often(long turn) {
    static long owed;
    run(turn, 50 * ticks_in_us, &owed);
}

__attribute__((noinline)) void seldom(long turn) {
    static long owed;
    run(turn, 200 * ticks_in_us, &owed);
}

static double microseconds(void) {
    struct timespec now;
    clock_gettime(CLOCK_MONOTONIC_RAW, &now);
    return now.tv_sec * 1e6 + now.tv_nsec / 1e3;
}

int main(int argc, char **argv) {
    page = mmap(0, 4096L * PAGES, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
    madvise((void *)page, 4096L * PAGES, MADV_NOHUGEPAGE);
    double start = microseconds(), first = ticks(), turn = atof(argv[1]);
    nanosleep(&(struct timespec){.tv_nsec = 100000000}, 0);
    ticks_in_us = (ticks() - first) / (microseconds() - start);
    for (double left = atof(argv[2]); left > 0; left -= 2 * turn) {
        often(turn * ticks_in_us);
        seldom(turn * ticks_in_us);
    }
}
