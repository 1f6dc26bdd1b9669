// Named regions on several threads, and then the top-down tree of a command, if one is given.
//
//     cc -pthread threads.c $(pkg-config --cflags --libs pmuscope)

#include <pmuscope.h>
#include <pthread.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

enum { THREADS = 4, ROUNDS = 10, BYTES = 1 << 20 };

static PmuscopeRegions *regions;

static void check(PmuscopeStatus status)
{
    if (status != PMUSCOPE_STATUS_OK) {
        fprintf(stderr, "pmuscope: %s\n", pmuscope_last_error());
        exit(EXIT_FAILURE);
    }
}

static void *work(void *unused)
{
    for (int round = 0; round < ROUNDS; round++) {
        check(pmuscope_enter(regions, "round"));
        char *volatile block = malloc(BYTES);
        check(pmuscope_enter(regions, "fill"));
        if (block)
            memset(block, round, BYTES);
        check(pmuscope_leave(regions, "fill"));
        free(block);
        check(pmuscope_leave(regions, "round"));
    }
    return unused;
}

static void explain(const char *const *command)
{
    PmuscopeRequest *request;
    PmuscopeReport *report;
    check(pmuscope_request_new("task-clock", "", &request));
    check(pmuscope_request_topdown(request, 2));
    check(pmuscope_count_command(request, command, &report));
    fputs(pmuscope_report_text(report), stdout);
    pmuscope_report_free(report);
    pmuscope_request_free(request);
}

int main(int count, char **words)
{
    check(pmuscope_regions_open("task-clock,page-faults", "insn_per_cycle", &regions));
    pthread_t threads[THREADS];
    for (int at = 0; at < THREADS; at++)
        if (pthread_create(&threads[at], NULL, work, NULL) != 0)
            return EXIT_FAILURE;
    for (int at = 0; at < THREADS; at++)
        pthread_join(threads[at], NULL);
    check(pmuscope_regions_print(regions));
    pmuscope_regions_close(regions);

    if (count > 1)
        explain((const char *const *)words + 1);
    return EXIT_SUCCESS;
}
