// pmuscope: the CPU's performance counters, by event and metric name.
// SPDX-License-Identifier: MIT OR Apache-2.0
//
// Named regions, from any thread:
//
//     PmuscopeRegions *regions;
//     pmuscope_regions_open("task-clock,page-faults", "insn_per_cycle", &regions);
//     pmuscope_enter(regions, "parse");
//     pmuscope_leave(regions, "parse");
//     pmuscope_regions_print(regions);
//
// Strings are terminated, and are UTF-8 but for the names of files and the words of commands.
// A pointer is NULL, which is reported, or valid as described.
// Enumerations may get more values.

#ifndef PMUSCOPE_H
#define PMUSCOPE_H

// Written by cbindgen: UPDATE_HEADER=1 cargo test -p pmuscope-capi

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

// How a call ended. After a failure, `pmuscope_last_error` has the cause in words.
typedef enum PmuscopeStatus {
  // It worked.
  PMUSCOPE_STATUS_OK = 0,
  // A pointer is NULL, a string is not UTF-8, or a region is another thread's or was not entered.
  PMUSCOPE_STATUS_BAD_ARGUMENT = -1,
  // A list, a formula or a file of metrics is malformed.
  PMUSCOPE_STATUS_SYNTAX = -2,
  // The machine has no such event or metric, or a formula's name was given no value.
  PMUSCOPE_STATUS_UNKNOWN_NAME = -3,
  // The system refused, or ran out of something.
  PMUSCOPE_STATUS_SYSTEM = -4,
  // A formula has no value, as after a division by zero.
  PMUSCOPE_STATUS_NO_VALUE = -5,
  // A bug in the library.
  PMUSCOPE_STATUS_INTERNAL = -6,
} PmuscopeStatus;

// Which list of `pmuscope_open` a name goes in.
typedef enum PmuscopeKind {
  // The events.
  PMUSCOPE_KIND_EVENT = 0,
  // The metrics.
  PMUSCOPE_KIND_METRIC = 1,
} PmuscopeKind;

// How far a value can be believed, from the best to the worst.
typedef enum PmuscopeTrust {
  // Every input was counted the whole time.
  PMUSCOPE_TRUST_EXACT = 0,
  // The inputs were counted together for part of the time, and scaled up.
  PMUSCOPE_TRUST_SCALED = 1,
  // The inputs were counted at different times, or the formula is an approximation.
  PMUSCOPE_TRUST_MIXED = 2,
  // The value is impossible, or rests on too little.
  PMUSCOPE_TRUST_SUSPECT = 3,
  // There is no value.
  PMUSCOPE_TRUST_MISSING = 4,
} PmuscopeTrust;

// The counters of the thread that opened them. Only that thread may start, stop, reset and read
// them, and the child of a `fork` may not use them at all.
typedef struct PmuscopeRegion PmuscopeRegion;

// Named regions that nest, and that any thread may enter. The child of a `fork` may not use them.
//
// A thread may have 256 names of up to 248 bytes, and 64 laps open at once. A lap past those limits
// is skipped, and the thread's rows are then suspect.
typedef struct PmuscopeRegions PmuscopeRegions;

// What was counted, as text and as entries that are numbered from 0. Any thread may use it.
//
// Regions have an entry each, and a command, a process, a cgroup or CPUs have one. Its strings and
// results last as long as it does. An entry past the end gives NULL or 0.
typedef struct PmuscopeReport PmuscopeReport;

// What to count. It may be used any number of times, and freed as soon as it has been.
typedef struct PmuscopeRequest PmuscopeRequest;

// A row for each count and then for each metric, numbered from 0. Any thread may use it.
//
// Its strings last as long as it does. A row past the end gives NULL, NaN or missing.
typedef struct PmuscopeResults PmuscopeResults;

// How a value varies from lap to lap, in its row's unit. What is not known is NaN.
//
// Each thread keeps a uniform sample of 128 laps of a region. A count's `least` and `greatest` are of
// all laps, and the rest is of those.
typedef struct PmuscopeSpread {
  // The least value of a lap.
  double least;
  // The value in the middle.
  double median;
  // The greatest value of a lap.
  double greatest;
  // The low end of a 95% confidence interval for the median. It takes six laps.
  double low;
  // The high end.
  double high;
  // The share of the laps, from 0 to 1, that are too short to tell from the cost of reading.
  double too_short;
} PmuscopeSpread;

#ifdef __cplusplus
extern "C" {
#endif // __cplusplus

// Computes a formula in perf's metric language, and stores its value, or NaN on a failure.
//
// `names` and `values` have `count` elements each, and may be NULL if that is 0. A name is as the
// formula spells it, but without backslashes: `page-faults`, `#num_cpus` or `has_event(cycles)`.
enum PmuscopeStatus pmuscope_evaluate(const char *formula,
                                      const char *const *names,
                                      const double *values,
                                      size_t count,
                                      double *value);

// Calls `visit` with `context` for each event and metric of this machine, but for tracepoints.
//
// The strings last for the call, and a description may be "". `visit` must not throw or `longjmp`.
enum PmuscopeStatus pmuscope_list(void (*visit)(void *context,
                                                enum PmuscopeKind kind,
                                                const char *name,
                                                const char *description), void *context);

// Opens counters on the calling thread, and stores a handle for `pmuscope_close`, or NULL.
//
// The lists are those of `pmuscope stat -e` and `-M`, where `NAME = FORMULA` defines a metric. Either
// may be "", and if both are, the default events are counted. An event that the kernel refuses is no
// failure: its row is missing, and has the reason.
enum PmuscopeStatus pmuscope_open(const char *events,
                                  const char *metrics,
                                  struct PmuscopeRegion **region);

// Opens counters as `pmuscope_open` does, for a request.
enum PmuscopeStatus pmuscope_open_request(const struct PmuscopeRequest *request,
                                          struct PmuscopeRegion **region);

// Begins a lap, unless one has begun. It takes no system call where the kernel allows that.
enum PmuscopeStatus pmuscope_start(struct PmuscopeRegion *region);

// Ends the lap, if one has begun, and adds it to the others.
enum PmuscopeStatus pmuscope_stop(struct PmuscopeRegion *region);

// Forgets every lap.
enum PmuscopeStatus pmuscope_reset(struct PmuscopeRegion *region);

// Stores the results of all laps that have ended, for `pmuscope_results_free`, or NULL.
enum PmuscopeStatus pmuscope_read(struct PmuscopeRegion *region, struct PmuscopeResults **results);

// Stores a report of all laps that have ended, for `pmuscope_report_free`, or NULL.
enum PmuscopeStatus pmuscope_region_report(struct PmuscopeRegion *region,
                                           struct PmuscopeReport **report);

// Closes the counters, from any thread. NULL is allowed.
void pmuscope_close(struct PmuscopeRegion *region);

// Stores regions for `pmuscope_regions_close`, or NULL. The lists are those of `pmuscope_open`.
enum PmuscopeStatus pmuscope_regions_open(const char *events,
                                          const char *metrics,
                                          struct PmuscopeRegions **regions);

// Opens regions as `pmuscope_regions_open` does, for a request.
enum PmuscopeStatus pmuscope_regions_open_request(const struct PmuscopeRequest *request,
                                                  struct PmuscopeRegions **regions);

// Opens the calling thread's counters now, and not at its first entry.
//
// If it fails, the thread's rows are missing, and have the reason.
enum PmuscopeStatus pmuscope_regions_attach(const struct PmuscopeRegions *regions);

// Begins a lap of the region with this name, which is copied.
//
// After a thread's first entry, this and `pmuscope_leave` allocate nothing and take no lock. A region
// that is entered within one of its own laps stays in that lap.
enum PmuscopeStatus pmuscope_enter(const struct PmuscopeRegions *regions,
                                   const char *name);

// Ends the calling thread's innermost lap of this name, or fails if it has none.
enum PmuscopeStatus pmuscope_leave(const struct PmuscopeRegions *regions, const char *name);

// Prints the table or the top-down trees of all laps that have ended, on standard error.
enum PmuscopeStatus pmuscope_regions_print(const struct PmuscopeRegions *regions);

// Writes a recording of all laps that have ended, for `pmuscope diff` and `--import`.
enum PmuscopeStatus pmuscope_regions_save(const struct PmuscopeRegions *regions, const char *path);

// Stores a report of all laps that have ended, for `pmuscope_report_free`, or NULL.
//
// It has an entry for each name, or `by_thread` one for each name and thread.
enum PmuscopeStatus pmuscope_regions_report(const struct PmuscopeRegions *regions,
                                            bool by_thread,
                                            struct PmuscopeReport **report);

// Closes the regions, which no thread may then be using. NULL is allowed.
void pmuscope_regions_close(struct PmuscopeRegions *regions);

// The table, or the top-down trees if those were asked for.
const char *pmuscope_report_text(const struct PmuscopeReport *report);

// Writes a recording, for `pmuscope diff` and `--import`.
enum PmuscopeStatus pmuscope_report_save(const struct PmuscopeReport *report, const char *path);

// The status of the command that was counted, as a shell gives it, or -1 if there was none.
int pmuscope_report_status(const struct PmuscopeReport *report);

// The number of entries.
size_t pmuscope_report_size(const struct PmuscopeReport *report);

// The name of an entry's region, or "".
const char *pmuscope_report_name(const struct PmuscopeReport *report, size_t entry);

// The id of an entry's thread, or 0 if the report is not by thread.
uint32_t pmuscope_report_thread(const struct PmuscopeReport *report, size_t entry);

// The number of an entry's laps.
uint64_t pmuscope_report_laps(const struct PmuscopeReport *report, size_t entry);

// An entry's rows, with the regions within it. They are the report's, so do not free them.
const struct PmuscopeResults *pmuscope_report_inclusive(const struct PmuscopeReport *report,
                                                        size_t entry);

// An entry's self values: its rows without the regions within it. They too are the report's.
const struct PmuscopeResults *pmuscope_report_exclusive(const struct PmuscopeReport *report,
                                                        size_t entry);

// Frees a report, with its strings and results. NULL is allowed.
void pmuscope_report_free(struct PmuscopeReport *report);

// Stores a request for `pmuscope_request_free`, or NULL. The lists are those of `pmuscope_open`.
enum PmuscopeStatus pmuscope_request_new(const char *events,
                                         const char *metrics,
                                         struct PmuscopeRequest **request);

// Lets the list name the metrics of a file in perf's JSON form. It is read when the request is used.
enum PmuscopeStatus pmuscope_request_metrics_file(struct PmuscopeRequest *request,
                                                  const char *path);

// Adds the top-down tree, down to a level from 1. A report's text then shows trees.
//
// On a CPU that has no tree, a missing row named `topdown` has the reason.
enum PmuscopeStatus pmuscope_request_topdown(struct PmuscopeRequest *request, unsigned int level);

// Has each lap count every thread of the process, also those of a pool that exists already.
//
// Use it where a lap hands its work to others, and enter the regions from one thread.
enum PmuscopeStatus pmuscope_request_whole_process(struct PmuscopeRequest *request);

// States that other threads have work of their own, so that the rows keep their grade beside it.
enum PmuscopeStatus pmuscope_request_independent_threads(struct PmuscopeRequest *request);

// Sets how many names of regions each thread may enter. It is 256 at first.
enum PmuscopeStatus pmuscope_request_most_names(struct PmuscopeRequest *request, uint16_t most);

// Frees a request. NULL is allowed.
void pmuscope_request_free(struct PmuscopeRequest *request);

// Runs a command, and counts it and all that it starts. Stores a report for `pmuscope_report_free`.
//
// `words` ends with NULL, and the first names the program, as for `execvp`. This and the next three
// wait in the calling thread, and leave the program's signals as they are.
enum PmuscopeStatus pmuscope_count_command(const struct PmuscopeRequest *request,
                                           const char *const *words,
                                           struct PmuscopeReport **report);

// Counts a process and its descendants until it ends, or for so many seconds. 0 is no limit.
enum PmuscopeStatus pmuscope_count_process(const struct PmuscopeRequest *request,
                                           uint32_t pid,
                                           double seconds,
                                           struct PmuscopeReport **report);

// Counts a cgroup, such as "system.slice/cron.service", on every CPU for so many seconds.
enum PmuscopeStatus pmuscope_count_cgroup(const struct PmuscopeRequest *request,
                                          const char *name,
                                          double seconds,
                                          struct PmuscopeReport **report);

// Counts all that runs on the CPUs of a list such as "0-3,8" for so many seconds. "" is every CPU.
enum PmuscopeStatus pmuscope_count_cpus(const struct PmuscopeRequest *request,
                                        const char *list,
                                        double seconds,
                                        struct PmuscopeReport **report);

// The number of rows.
size_t pmuscope_row_count(const struct PmuscopeResults *results);

// An event's name as it was asked for, or a metric's as its table spells it.
const char *pmuscope_row_name(const struct PmuscopeResults *results, size_t row);

// The PMU, or "". With several types of core, a name has a row for each.
const char *pmuscope_row_pmu(const struct PmuscopeResults *results, size_t row);

// The unit, or "" for a plain number.
const char *pmuscope_row_unit(const struct PmuscopeResults *results, size_t row);

// Why the value is missing or less than exact, and what else a reader should know, or "".
const char *pmuscope_row_notes(const struct PmuscopeResults *results, size_t row);

// The value, corrected for multiplexing. A missing one is NaN, never 0.
double pmuscope_row_value(const struct PmuscopeResults *results, size_t row);

// The share of the time that it was counted, from 0 to 1, or NaN if it never was open.
double pmuscope_row_running(const struct PmuscopeResults *results, size_t row);

// How far the value can be believed.
enum PmuscopeTrust pmuscope_row_trust(const struct PmuscopeResults *results, size_t row);

// How an inclusive value varies from lap to lap.
struct PmuscopeSpread pmuscope_row_spread(const struct PmuscopeResults *results, size_t row);

// A top-down node's level, from 1, or 0 for any other row. A node's parts follow it.
unsigned int pmuscope_row_level(const struct PmuscopeResults *results, size_t row);

// Whether a top-down node is the bottleneck.
bool pmuscope_row_is_bottleneck(const struct PmuscopeResults *results, size_t row);

// A `PmuscopeTrust` as one lower-case word, which is never freed. Any other number gives NULL.
const char *pmuscope_trust_name(unsigned int trust);

// Frees the results and their strings. NULL is allowed.
void pmuscope_results_free(struct PmuscopeResults *results);

// The message of this thread's last failure, or "". It is valid until the next one.
const char *pmuscope_last_error(void);

#ifdef __cplusplus
}  // extern "C"
#endif  // __cplusplus

#endif  /* PMUSCOPE_H */
