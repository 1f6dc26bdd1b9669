//! `Linux` on the running kernel.

use std::sync::atomic::{AtomicBool, Ordering};
use std::{fs, hint, thread};

use pmuscope_core::{Attr, Control, Descriptor, Errno, Flag, Kernel, Subject};
use pmuscope_sys::Linux;
use pmuscope_tests::events::{
    CPU_CLOCK, INSTRUCTIONS, PAGE_FAULTS, TASK_CLOCK, disabled, user_only,
};
use pmuscope_tests::{Reading, needs};

const LINUX: Linux = Linux::new();

fn open_own(attr: Attr, leader: Option<Descriptor>) -> Descriptor {
    LINUX.open(&user_only(attr), Subject::Thread(0), None, leader).unwrap()
}

/// An allocation this large always comes fresh from the kernel.
fn fault_in_a_page() {
    hint::black_box(&mut vec![0_u8; 64 << 20])[32 << 20] = 1;
}

#[test]
fn a_group_counts_only_while_its_leader_is_enabled() {
    if !needs::perf_events() {
        return;
    }
    let leader = open_own(disabled(TASK_CLOCK), None);
    open_own(PAGE_FAULTS, Some(leader));
    fault_in_a_page();
    assert_eq!(Reading::of(&LINUX, leader).values, [0, 0]);

    LINUX.control(leader, Control::Enable).unwrap();
    fault_in_a_page();
    LINUX.control(leader, Control::Disable).unwrap();
    let stopped = Reading::of(&LINUX, leader);
    assert!(!stopped.values.contains(&0), "{stopped:?}");
    assert_eq!(stopped.share(), 1.0);

    fault_in_a_page();
    assert_eq!(Reading::of(&LINUX, leader), stopped);
    assert_eq!(LINUX.read(leader, &mut [0; 4]), Err(Errno::ENOSPC));
}

#[test]
fn an_inherited_group_can_be_read_while_threads_come_and_go() {
    if !needs::perf_events() {
        return;
    }
    let event = PAGE_FAULTS.with(Flag::Inherit, true);
    let leader = open_own(event, None);
    for _ in 0..15 {
        open_own(event, Some(leader));
    }
    let is_over = AtomicBool::new(false);
    thread::scope(|scope| {
        scope.spawn(|| {
            (0..300).for_each(|_| thread::spawn(|| {}).join().unwrap());
            is_over.store(true, Ordering::Relaxed);
        });
        while !is_over.load(Ordering::Relaxed) {
            assert_eq!(LINUX.read(leader, &mut [0; 19]), Ok(19));
        }
    });
}

#[test]
fn ids_too_large_for_the_kernel_do_not_become_wildcards() {
    let open = |subject, cpu| LINUX.open(&user_only(TASK_CLOCK), subject, cpu, None);
    assert_eq!(open(Subject::Thread(u32::MAX), Some(0)), Err(Errno::ESRCH));
    assert_eq!(open(Subject::Thread(0), Some(u32::MAX)), Err(Errno::EINVAL));
}

#[test]
fn a_whole_cpu_is_counted() {
    if !needs::system_wide_events() {
        return;
    }
    let clock = LINUX.open(&CPU_CLOCK, Subject::Everything, Some(0), None).unwrap();
    assert!(Reading::of(&LINUX, clock).values[0] > 0);
}

#[test]
fn a_cgroup_is_named_by_its_directory() {
    let open = |path| LINUX.open(&user_only(CPU_CLOCK), Subject::Cgroup(path), Some(0), None);
    assert_eq!(open("/no/such/cgroup"), Err(Errno::ENOENT));
    assert_eq!(open("/proc/self/stat"), Err(Errno::ENOTDIR));
    if needs::system_wide_events() {
        assert_eq!(open("/proc"), Err(Errno::EBADF));
    }
}

#[test]
fn instructions_are_counted_where_there_is_a_pmu() {
    if !needs::hardware_pmu() {
        return;
    }
    let counter = open_own(INSTRUCTIONS, None);
    fault_in_a_page();
    let reading = Reading::of(&LINUX, counter);
    // The thread may have been on another type of core all along.
    assert_eq!(reading.values[0] > 0, reading.time_running > 0);
}

#[test]
fn a_file_is_read_as_far_as_there_is_room() {
    let mut buffer = [0; 64];
    assert_eq!(LINUX.read_file("/proc/sys/kernel/ostype", &mut buffer), Ok(6));
    assert!(buffer.starts_with(b"Linux\n"));
    assert_eq!(LINUX.read_file("/proc/sys/kernel/ostype", &mut buffer[..2]), Ok(2));
    // The kernel hands this one over a page at a time.
    assert_eq!(LINUX.read_file("/proc/self/smaps", &mut [0; 10_000]), Ok(10_000));
}

#[test]
fn bad_paths_are_errors() {
    let read = |path: &str| LINUX.read_file(path, &mut [0; 8]);
    assert_eq!(read("/proc/absent"), Err(Errno::ENOENT));
    assert_eq!(read("/proc"), Err(Errno::EISDIR));
    assert_eq!(read("/proc/version\0"), Err(Errno::EINVAL));
    assert_eq!(read(&"/".repeat(5000)), Err(Errno::ENAMETOOLONG));
    assert_eq!(LINUX.list_dir("/proc/version", &mut |_| {}), Err(Errno::ENOTDIR));
}

#[test]
fn a_large_directory_is_listed_whole() {
    let directory = tempfile::tempdir().unwrap();
    let names: Vec<_> = (1000..1500).map(|number| number.to_string()).collect();
    for name in &names {
        fs::write(directory.path().join(name), "").unwrap();
    }
    let mut listed = Vec::new();
    let path = directory.path().to_str().unwrap();
    LINUX.list_dir(path, &mut |name| listed.push(name.to_owned())).unwrap();
    listed.sort();
    assert_eq!(listed, names);
}

#[test]
#[cfg(target_arch = "x86_64")]
fn the_cpu_is_the_one_in_cpuinfo() {
    let info = fs::read_to_string("/proc/cpuinfo").unwrap();
    let field = |name| {
        let mut fields = info.lines().filter_map(|line| line.split_once(": "));
        fields.find(|(key, _)| key.trim() == name).unwrap().1
    };
    let [family, model, stepping] =
        ["cpu family", "model", "stepping"].map(|name| field(name).parse::<u32>().unwrap());
    let cpu = LINUX.identify_cpu();
    assert_eq!(cpu.id(), format!("{}-{family}-{model:X}-{stepping:X}", field("vendor_id")));
    assert_eq!(cpu.is_virtualized(), field("flags").contains("hypervisor"));
}

#[test]
fn a_descriptor_that_is_no_counter_is_left_alone() {
    use std::os::fd::AsRawFd;

    let (linux, file) = (Linux::new(), std::fs::File::open("/dev/zero").unwrap());
    let forged = Descriptor::new(file.as_raw_fd());
    assert_eq!(linux.read(forged, &mut [0; 4]), Err(Errno::EBADF));
    assert_eq!(linux.control(forged, Control::Enable), Err(Errno::EBADF));
    linux.close(forged);
    assert!(file.metadata().is_ok());
}
