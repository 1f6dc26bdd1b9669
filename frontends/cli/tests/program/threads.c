// Threads whose page faults are known. The first argument says which.
#define _GNU_SOURCE
#include <pthread.h>
#include <signal.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>
#include <sys/wait.h>
#include <unistd.h>

static pthread_barrier_t touched;

static void *touch(void *pages) {
    long page = getpagesize(), size = (long)pages * page;
    char *memory = mmap(0, size, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
    madvise(memory, size, MADV_NOHUGEPAGE);
    for (long at = 0; at < size; at += page) memory[at] = 1;
    munmap(memory, size);
    return 0;
}

static pthread_t start(void *(*work)(void *), long pages) {
    pthread_t thread;
    pthread_create(&thread, 0, work, (void *)pages);
    return thread;
}

static void *nested(void *pages) {
    pthread_setname_np(pthread_self(), "a,b-1\033");
    return touch(pages);
}

static void *worker(void *pages) {
    pthread_setname_np(pthread_self(), "worker");
    pthread_t child = start(nested, 3000);
    // Each switch to the child is a chance for the kernel to exchange their counters.
    for (int round = 0; round < 100; round++) touch((void *)((long)pages / 100)), sched_yield();
    pthread_join(child, 0);
    return 0;
}

static void *lingering(void *pages) {
    touch(pages);
    pthread_barrier_wait(&touched);
    pause();
}

static void *waiting(void *pages) {
    pthread_setname_np(pthread_self(), "early");
    pthread_barrier_wait(&touched);
    pthread_barrier_wait(&touched);
    return touch(pages);
}

static void many(int count) {
    for (int round = 0; round < count / 4; round++) {
        pthread_t threads[4];
        for (int at = 0; at < 4; at++) threads[at] = start(touch, 5);
        for (int at = 0; at < 4; at++) pthread_join(threads[at], 0);
    }
}

int main(int count, char **words) {
    pthread_barrier_init(&touched, 0, 2);
    if (!strcmp(words[1], "family")) {
        if (!fork()) return pthread_setname_np(pthread_self(), "child"), touch((void *)4000), 0;
        pthread_t thread = start(worker, 2000);
        touch((void *)1000);
        pthread_join(thread, 0);
        wait(0);
    } else if (!strcmp(words[1], "many")) {
        many(atoi(words[2]));
    } else if (!strcmp(words[1], "unheard")) {
        kill(getppid(), SIGSTOP);
        many(atoi(words[2]));
        kill(getppid(), SIGCONT);
    } else {
        // It talks to whoever attaches through the pipes `go` and `done`.
        pthread_t early = start(waiting, 2000);
        pthread_barrier_wait(&touched);
        fclose(fopen("done", "w"));
        fclose(fopen("go", "r"));
        pthread_barrier_wait(&touched);
        pthread_join(early, 0);
        pthread_join(start(nested, 3000), 0);
        start(lingering, 4000);
        touch((void *)1000);
        pthread_barrier_wait(&touched);
        fclose(fopen("done", "w"));
        pause();
    }
}
