// Counts a region, and works out a figure of its own from the counts.
//
//     cc count.c $(pkg-config --cflags --libs pmuscope)

#include <pmuscope.h>
#include <stdio.h>
#include <stdlib.h>

enum { BYTES = 8 << 20 };

static void check(PmuscopeStatus status)
{
    if (status != PMUSCOPE_STATUS_OK) {
        fprintf(stderr, "pmuscope: %s\n", pmuscope_last_error());
        exit(EXIT_FAILURE);
    }
}

static void touch_memory(void)
{
    volatile char *block = malloc(BYTES);
    for (size_t at = 0; block && at < BYTES; at += 4096)
        block[at] = 1;
    free((void *)block);
}

int main(void)
{
    PmuscopeRegion *region;
    check(pmuscope_open("page-faults,task-clock", "insn_per_cycle", &region));
    check(pmuscope_start(region));
    touch_memory();
    check(pmuscope_stop(region));

    PmuscopeResults *results;
    check(pmuscope_read(region, &results));
    pmuscope_close(region);
    for (size_t row = 0; row < pmuscope_row_count(results); row++)
        printf("%-16s %10g %-5s %-8s %s\n", pmuscope_row_name(results, row),
               pmuscope_row_value(results, row), pmuscope_row_unit(results, row),
               pmuscope_trust_name(pmuscope_row_trust(results, row)),
               pmuscope_row_notes(results, row));

    const char *names[] = {"bytes", "faults"};
    double values[] = {BYTES, pmuscope_row_value(results, 0)}, size;
    pmuscope_results_free(results);
    check(pmuscope_evaluate("bytes / faults / 1024", names, values, 2, &size));
    printf("%.1f KiB for each fault\n", size);
    return EXIT_SUCCESS;
}
