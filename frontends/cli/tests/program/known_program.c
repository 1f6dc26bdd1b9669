/* Takes a chosen number of page faults under each of several call stacks, all in `touch`.
 *
 * With `wait` it first says that its thread has started, and waits for a line.
 * With `jit FILE` it also faults in generated code, which it lists in FILE. */
#define _GNU_SOURCE
#include <pthread.h>
#include <signal.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>
#include <unistd.h>

#define FUNCTION __attribute__((noipa))

extern const char __executable_start[], etext[];

static volatile char *next;
static long page_size;
static pthread_barrier_t barrier;

static inline __attribute__((always_inline)) void poke(void) {
    *next = 1; /* the faulting line */
    next += page_size;
}

FUNCTION void touch(int pages) {
    while (pages--)
        poke();
}

FUNCTION void inner(void) { touch(30); }

FUNCTION void outer(void) {
    touch(20);
    inner();
}

FUNCTION void recurse(int depth) {
    if (depth > 1)
        recurse(depth - 1);
    else
        touch(10);
}

/* Its frame can only be found by reading memory. */
FUNCTION void realigned(int length) {
    volatile char aligned[64] __attribute__((aligned(64))), variable[length];
    aligned[0] = variable[0] = 0;
    touch(6);
}

FUNCTION int compare(const void *a, const void *b) {
    touch(4);
    return a != b;
}

FUNCTION void sort(void) { qsort((int[]){1, 2}, 2, sizeof(int), compare); }

FUNCTION void handler(int signal) { touch(3); }

FUNCTION void interrupted(void) { raise(SIGUSR1); }

/* So that no other fault happens in `touch`. */
FUNCTION void warm_up(void) {
    volatile char stack[1 << 16];
    for (size_t i = 0; i < sizeof stack; i++)
        stack[i] = 0;
    for (const volatile char *code = __executable_start; code < etext; code++)
        stack[0] = *code;
}

FUNCTION void *worker(void *unused) {
    pthread_setname_np(pthread_self(), "worker");
    warm_up();
    pthread_barrier_wait(&barrier);
    pthread_barrier_wait(&barrier);
    touch(7);
    return NULL;
}

FUNCTION void generate(const char *map) {
#ifdef __x86_64__
    /* push %rbp; mov %rsp, %rbp; movb $1, (%rdi); pop %rbp; ret */
    static const char code[] = "\x55\x48\x89\xe5\xc6\x07\x01\x5d\xc3";
#else
    /* stp x29, x30, [sp, -16]!; mov x29, sp; strb wzr, [x0]; ldp x29, x30, [sp], 16; ret */
    static const unsigned code[] = {0xa9bf7bfd, 0x910003fd, 0x3900001f, 0xa8c17bfd, 0xd65f03c0};
#endif
    int everything = PROT_READ | PROT_WRITE | PROT_EXEC;
    char *memory = mmap(NULL, page_size, everything, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
    memcpy(memory, code, sizeof code);
    __builtin___clear_cache(memory, memory + sizeof code);
    FILE *file = fopen(map, "w");
    fprintf(file, "%lx %zx JS:*generated code\n", (unsigned long)memory, sizeof code);
    fclose(file);
    for (int i = 0; i < 9; i++, next += page_size)
        ((void (*)(volatile char *))memory)(next);
}

int main(int count, char **words) {
    page_size = sysconf(_SC_PAGESIZE);
    next = mmap(NULL, 100 * page_size, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
    madvise((void *)next, 100 * page_size, MADV_NOHUGEPAGE);
    signal(SIGUSR1, handler);
    warm_up();
    pthread_t thread;
    pthread_barrier_init(&barrier, NULL, 2);
    pthread_create(&thread, NULL, worker, NULL);
    pthread_barrier_wait(&barrier);
    if (count == 2) {
        write(1, "ready\n", 6);
        getchar();
    }
    pthread_barrier_wait(&barrier);
    pthread_join(thread, NULL);

    outer();
    recurse(3);
    realigned(count);
    sort();
    interrupted();
    if (count == 3)
        generate(words[2]);
    return 0;
}
