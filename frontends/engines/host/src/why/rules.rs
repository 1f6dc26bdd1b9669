//! The causes that `why` knows, each with the functions that give it away and what to try.
//!
//! To teach it another, add a rule and list it in `MARKED`. Of a state's rules, the first that has
//! a mark on the stack holds.

use super::State::{self, Kernel, Runnable, User, Waiting};

/// One cause.
#[derive(Debug)]
pub(super) struct Rule {
    /// Its name in JSON Lines.
    pub(super) name: &'static str,
    pub(super) state: State,
    pub(super) title: &'static str,
    /// The functions of the kernel and of libraries that give it away, with spaces between them and
    /// without their leading underscores. A `*` at either end stands for any text.
    marks: &'static str,
    pub(super) counts: Counts,
    pub(super) advice: &'static str,
}

/// When a rule's time is a cause of slowness.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(super) enum Counts {
    Always,
    /// While no thread runs. It is a wait for something outside the program.
    InStalls,
    /// While no thread runs, and none waits for something outside. It may be for another thread.
    InStallsLast,
    Never,
}

const fn rule(name: &'static str, state: State, title: &'static str) -> Rule {
    Rule { name, state, title, marks: "", counts: Counts::Always, advice: "" }
}

pub(super) static ALLOCATOR: Rule = Rule {
    marks: "malloc free cfree calloc realloc int_malloc int_free posix_memalign aligned_alloc \
            je_* rjem_* tc_malloc tc_free tc_new tc_delete mi_malloc mi_free rust_alloc rust_dealloc \
            rust_realloc runtime.mallocgc",
    advice: "Allocate less often: reuse buffers, reserve their room once, or take small objects from an arena. \
             A faster allocator is the next best thing.",
    ..rule("allocator", User, "Allocating and freeing memory")
};
static COLLECTOR: Rule = Rule {
    marks: "gc_collect_main v8::internal::Heap::CollectGarbage v8::internal::Scavenger* \
            v8::internal::ConcurrentMarking* runtime.gcBgMarkWorker* runtime.gcAssistAlloc",
    advice: "Make fewer short-lived objects, or give the collector a larger heap so that it runs less often.",
    ..rule("collector", User, "Collecting garbage")
};
static LOADER: Rule = Rule {
    marks: "dl_start dl_main dl_relocate_object dl_fixup dl_open",
    advice: "Start fewer processes, or link them statically or with fewer libraries.",
    ..rule("loader", User, "Loading shared libraries")
};
pub(super) static LOCKING: Rule = Rule {
    marks: "pthread_spin_lock pthread_mutex_lock pthread_mutex_unlock *::lock_contended",
    advice: "Take the lock less often: work on a batch under it, or give each thread data of its own.",
    ..rule("locking", User, "Taking and releasing locks")
};
/// The user's side of a system call is small beside the kernel's, but it shows where the calls are.
pub(super) static CALLING: Rule = Rule {
    marks: "read write pread* pwrite* readv writev send sendto sendmsg recv recvfrom recvmsg open open64 openat \
            close lseek* stat stat64 statx fstat* lstat* access getpid getppid sched_yield ioctl fcntl* fsync fdatasync \
            poll epoll_wait syscall",
    counts: Counts::Never,
    ..rule("calling", User, "Calling the kernel")
};
pub(super) static HOT_CODE: Rule = Rule {
    advice: "Do this less often, or more cheaply: look at the algorithm first, and then at the build's optimization.",
    ..rule("hot-code", User, "Hot code")
};
pub(super) static ONE_THREAD: Rule = Rule {
    advice: "The other threads wait meanwhile, and CPUs are idle. Share this work out among them, or do less of it.",
    ..rule("one-thread", User, "One busy thread")
};
pub(super) static SPREAD: Rule = Rule {
    advice: "No one function is worth tuning. Give it less to do, or look for a costly caller with `report --children`.",
    ..rule("spread", User, "Nothing stands out")
};

pub(super) static SAMPLING: Rule = Rule {
    marks: "perf_swevent* perf_tp_event perf_event_task_sched* perf_event_output* perf_event_overflow perf_sw_event",
    counts: Counts::Never,
    ..rule("sampling", Kernel, "Taking the samples")
};
static FUTEX: Rule = Rule {
    marks: "futex do_futex lll_lock_wait* lll_lock_wake*",
    advice: "Threads hand over to each other too often. Hold locks less often, and pass work on in batches.",
    ..rule("futex", Kernel, "Lock contention and wake-ups")
};
static PROCESSES: Rule = Rule {
    marks: "kernel_clone do_fork bprm_execve do_execveat_common do_exit ret_from_fork",
    advice: "Start fewer processes and threads: give each more to do, or keep a pool of them.",
    ..rule("processes", Kernel, "Starting and ending processes")
};
pub(super) static PAGE_FAULTS: Rule = Rule {
    marks: "asm_exc_page_fault page_fault do_page_fault do_user_addr_fault do_mem_abort handle_mm_fault",
    advice: "Touch less new memory: reuse buffers, and do not give them back between uses. \
             For large ones, ask for huge pages, or for MAP_POPULATE.",
    ..rule("page-faults", Kernel, "Page faults")
};
static SYNCING: Rule = Rule {
    marks: SYNC.marks,
    advice: SYNC.advice,
    ..rule("syncing", Kernel, "Sending writes to the disk")
};
static MAPPING: Rule = Rule {
    marks: "mmap munmap mremap madvise brk mprotect",
    advice: "Keep memory for its next use. With glibc, a higher M_MMAP_THRESHOLD and M_TRIM_THRESHOLD do that.",
    ..rule("mapping", Kernel, "Mapping and unmapping memory")
};
pub(super) static SYSTEM_CALLS: Rule = Rule {
    marks: "do_syscall_64 entry_SYSCALL* el0_svc* ret_fast_syscall do_trap_ecall_u",
    advice: "Make fewer of them, or ask less of each: batch the work, or keep the answers.",
    ..rule("system-calls", Kernel, "System calls")
};
pub(super) static SMALL_CALLS: Rule = Rule {
    advice: "Buffer the data, and move some tens of kilobytes with each call.",
    ..rule("small-calls", Kernel, "A flood of small system calls")
};
pub(super) static KERNEL: Rule = Rule {
    advice: "This is no system call or fault of the program's. Look for interrupts, as of a busy network, with `top`.",
    ..rule("kernel", Kernel, "Interrupts and other work of the kernel")
};
pub(super) static UNSEEN_KERNEL: Rule = Rule {
    advice: "As a rule it is system calls, and `strace -c -f` counts those. Root is shown each one's line.",
    ..rule("unseen-kernel", Kernel, "Time in the kernel")
};
pub(super) static UNSEEN_USER: Rule = Rule {
    advice: "The time is in its own code, and only samples can tell where.",
    ..rule("unseen-user", User, "Running its own code")
};

pub(super) static THROTTLED: Rule = Rule {
    advice: "Raise the limit (cpu.max, `docker run --cpus`, or the pod's CPU limit), or use less CPU time.",
    ..rule("throttled", Runnable, "Throttled by its cgroup's CPU limit")
};
pub(super) static CROWDED: Rule = Rule {
    advice: "Its CPUs are full, so more threads only queue. Give it more CPUs, or less to do.",
    ..rule("crowded", Runnable, "More busy threads than CPUs")
};

static CHILD: Rule = Rule {
    marks: "do_wait wait wait3 wait4 waitpid waitid pthread_join pthread_clockjoin* sigsuspend \
            rt_sigsuspend vfork kernel_clone posix_spawn* spawni*",
    counts: Counts::Never,
    ..rule("child", Waiting, "Waiting for a child")
};
static INTERPRETER_LOCK: Rule = Rule {
    marks: "take_gil",
    advice: "Only one thread runs Python at a time. Use processes, or a library that lets go of the lock.",
    ..rule("interpreter-lock", Waiting, "Contention for the interpreter's lock")
};
static CONDITION: Rule = Rule {
    marks: "pthread_cond_* sem_wait sem_timedwait sem_clockwait new_sem_wait* pthread_barrier_wait",
    counts: Counts::InStallsLast,
    advice: "No other thread ran meanwhile. Look at who should signal it, or at its timeout.",
    ..rule("condition", Waiting, "Waiting for a condition")
};
pub(super) static LOCK: Rule = Rule {
    marks: "pthread_mutex_lock pthread_mutex_timedlock pthread_mutex_clocklock pthread_rwlock_* \
            lll_lock_wait* *::lock_contended *::read_contended *::write_contended *::lock_slow \
            flock fcntl_setlk",
    advice: "Hold the lock for less time: move the work out of it, split it, or give each thread data of its own.",
    ..rule("lock", Waiting, "Lock contention")
};
pub(super) static LIKELY_LOCK: Rule =
    Rule { advice: LOCK.advice, ..rule("likely-lock", Waiting, "Lock contention, most likely") };
static SYNC: Rule = Rule {
    marks: "fsync fdatasync sync syncfs msync *sync_file_range vfs_fsync_range",
    advice: "Sync less often: put many writes in one batch or transaction.",
    ..rule("sync", Waiting, "Waiting for writes to reach the disk")
};
static DISK: Rule = Rule {
    marks: "io_schedule* folio_wait* wait_on_page* balance_dirty_pages* jbd2_* submit_bio_wait \
            filemap_read filemap_fault do_swap_page",
    advice: "Move less data, in larger pieces and in order, or have more requests under way at once.",
    ..rule("disk", Waiting, "Waiting for the disk")
};
static SLEEP: Rule = Rule {
    marks: "nanosleep clock_nanosleep* hrtimer_nanosleep do_nanosleep usleep sleep",
    counts: Counts::InStalls,
    advice: "Sleep less, or wait for the event itself in place of polling for it.",
    ..rule("sleep", Waiting, "Sleeping")
};
static PIPE: Rule = Rule {
    marks: "*pipe_read *pipe_write pipe_wait* fifo_open",
    counts: Counts::InStallsLast,
    advice: "The process at the other end is the slow one. Ask `why` about that.",
    ..rule("pipe", Waiting, "Waiting on a pipe")
};
static NETWORK: Rule = Rule {
    marks: "sock_recvmsg sock_sendmsg sock_read_iter sock_write_iter sk_wait_data unix_stream_* recv \
            recvfrom recvmsg recvmmsg* send sendto sendmsg sendmmsg connect accept accept4 getaddrinfo",
    counts: Counts::InStalls,
    advice: "The peer or the link is the slow part. Make fewer round trips, or overlap them.",
    ..rule("network", Waiting, "Waiting on a socket")
};
static EVENTS: Rule = Rule {
    marks: "poll ppoll* select _newselect pselect* epoll_wait epoll_pwait* io_uring_enter pause",
    counts: Counts::InStalls,
    advice: "It had nothing to do but wait for input or a timer. Look at what it waits for, or overlap the requests.",
    ..rule("events", Waiting, "Waiting for input or a timer")
};
static TRANSFER: Rule = Rule {
    marks: "read readv pread* write writev pwrite* open open64 openat",
    counts: Counts::InStalls,
    advice: "The file, or whoever is at its other end, is the slow part. Look there, or overlap this with other work.",
    ..rule("transfer", Waiting, "Waiting to read or write")
};
pub(super) static SHORT_WAITS: Rule = Rule {
    counts: Counts::InStalls,
    advice: "Look for short sleeps, syncs and round trips. Root is shown each wait's line.",
    ..rule("short-waits", Waiting, "Short waits")
};
pub(super) static WAIT: Rule = Rule {
    counts: Counts::InStallsLast,
    advice: "No thread ran meanwhile. Look at what this call waits for.",
    ..rule("wait", Waiting, "Waiting")
};

/// The rules that have marks, in the order in which they are tried.
#[rustfmt::skip]
static MARKED: [&Rule; 23] = [
    &ALLOCATOR, &COLLECTOR, &LOADER, &LOCKING, &CALLING,
    &SAMPLING, &FUTEX, &PROCESSES, &PAGE_FAULTS, &SYNCING, &MAPPING, &SYSTEM_CALLS,
    &CHILD, &INTERPRETER_LOCK, &CONDITION, &LOCK, &SYNC, &DISK, &SLEEP, &PIPE, &NETWORK, &EVENTS, &TRANSFER,
];

/// The rules that some functions are marks of.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub(super) struct Marks(u64);

impl Marks {
    /// Those of one function, by its [bare](bare_name) name.
    pub(super) fn of(name: &str) -> Self {
        let is_mark = |mark: &str| match (mark.strip_prefix('*'), mark.strip_suffix('*')) {
            (Some(end), _) => name.ends_with(end),
            (_, Some(start)) => name.starts_with(start),
            _ => name == mark,
        };
        let marked = MARKED.iter().enumerate().filter(|(_, it)| it.marks.split(' ').any(is_mark));
        Self(marked.map(|(at, _)| 1 << at).sum())
    }

    pub(super) fn and(self, other: Self) -> Self {
        Self(self.0 | other.0)
    }

    /// The rule for time in `state` under these functions.
    pub(super) fn rule(self, state: State) -> &'static Rule {
        let found = (0..).zip(MARKED).find(|(at, it)| self.0 >> at & 1 == 1 && it.state == state);
        found.map_or_else(
            || match state {
                User => &HOT_CODE,
                Kernel => &KERNEL,
                Runnable => &CROWDED,
                Waiting => &WAIT,
            },
            |(_, rule)| rule,
        )
    }
}

impl PartialEq for Rule {
    fn eq(&self, other: &Self) -> bool {
        self.name == other.name
    }
}

/// A function's name as its callers know it: without a version, the C library's and the kernel's
/// prefixes, and the suffixes of the compiler's copies and of each CPU's variant.
pub(super) fn bare_name<'n>(name: &'n str) -> &'n str {
    const PREFIXES: [&str; 9] = [
        "GI_",
        "libc_",
        "IO_",
        "x64_sys_",
        "arm64_sys_",
        "riscv_sys_",
        "se_sys_",
        "do_sys_",
        "ksys_",
    ];
    const SUFFIXES: [&str; 5] = ["@", ".constprop", ".isra", ".part", ".cold"];
    const VARIANTS: [&str; 5] = ["_avx", "_sse", "_ssse", "_evex", "_erms"];
    let cut = |name: &'n str, at: &&str| name.split(at).next().unwrap_or(name);
    let name = SUFFIXES.iter().fold(name, cut);
    let is_of_strings = name.starts_with("__mem") || name.starts_with("__str");
    let name = VARIANTS.iter().filter(|_| is_of_strings).fold(name, cut);
    PREFIXES.iter().fold(name.trim_start_matches('_'), |name, it| {
        name.strip_prefix(it).unwrap_or(name).trim_start_matches('_')
    })
}

#[cfg(test)]
mod tests {
    use super::*;

    fn rule_of(state: State, names: &[&str]) -> &'static str {
        let marks = names.iter().map(|name| Marks::of(bare_name(name)));
        marks.fold(Marks::default(), Marks::and).rule(state).name
    }

    #[test]
    fn a_function_is_known_however_it_is_decorated() {
        for name in ["__GI___libc_write", "__x64_sys_write", "ksys_write", "write@@GLIBC_2.2.5"] {
            assert_eq!(bare_name(name), "write");
        }
        assert_eq!(rule_of(Waiting, &["__new_sem_wait_slow64.constprop.0"]), "condition");
        assert_eq!(rule_of(Waiting, &["std::sys::sync::mutex::Mutex::lock_contended"]), "lock");
    }

    #[test]
    fn the_more_telling_function_decides() {
        assert_eq!(rule_of(Waiting, &["read"]), "transfer");
        assert_eq!(rule_of(Waiting, &["anon_pipe_read", "read"]), "pipe");
        assert_eq!(rule_of(Waiting, &["__lll_lock_wait", "pthread_cond_wait"]), "condition");
        assert_eq!(rule_of(Kernel, &["handle_mm_fault", "do_syscall_64"]), "page-faults");
        assert_eq!(rule_of(User, &["usleep", "freeze"]), "hot-code");
    }
}
