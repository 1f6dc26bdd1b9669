// pmuscope: the CPU's performance counters, by event and metric name.
// SPDX-License-Identifier: MIT OR Apache-2.0
//
// Strings are UTF-8 and terminated. A pointer is NULL, which is reported, or valid as described.
// Enumerations may get more values.

#ifndef PMUSCOPE_H
#define PMUSCOPE_H

// Written by cbindgen: UPDATE_HEADER=1 cargo test -p pmuscope-capi

#include <stddef.h>

// How a call ended. After a failure, `pmuscope_last_error` has the cause in words.
typedef enum PmuscopeStatus {
  // It worked.
  PMUSCOPE_STATUS_OK = 0,
  // A pointer is NULL, a string is not UTF-8, or a region is another thread's.
  PMUSCOPE_STATUS_BAD_ARGUMENT = -1,
  // A list or a formula is malformed.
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

// A row for each count and then for each metric, numbered from 0. Any thread may use it.
//
// Its strings last as long as it does. A row past the end gives NULL, NaN or missing.
typedef struct PmuscopeResults PmuscopeResults;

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
// The lists are those of `perf stat -e` and `-M`, and either may be "". An event that the kernel
// refuses is no failure: its row is missing, and has the reason.
enum PmuscopeStatus pmuscope_open(const char *events,
                                  const char *metrics,
                                  struct PmuscopeRegion **region);

// Begins a lap, unless one has begun. It takes no system call where the kernel allows that.
enum PmuscopeStatus pmuscope_start(struct PmuscopeRegion *region);

// Ends the lap, if one has begun, and adds it to the others.
enum PmuscopeStatus pmuscope_stop(struct PmuscopeRegion *region);

// Forgets every lap.
enum PmuscopeStatus pmuscope_reset(struct PmuscopeRegion *region);

// Stores the results of all laps that have ended, for `pmuscope_results_free`, or NULL.
enum PmuscopeStatus pmuscope_read(struct PmuscopeRegion *region, struct PmuscopeResults **results);

// Closes the counters, from any thread. NULL is allowed.
void pmuscope_close(struct PmuscopeRegion *region);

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
