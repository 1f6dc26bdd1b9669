//! Scenarios in which the simulated PMU must do what the real driver does.

use pmuscope_core::{Attr, Control, Descriptor, Flag, Subject};
use pmuscope_tests::events::{
    CACHE_MISSES, CONTEXT_SWITCHES, CYCLES, INSTRUCTIONS, TASK_CLOCK, disabled, user_only,
};
use pmuscope_tests::{Sim, machines};

use crate::pipeline::{Subjects, instruction_counters};
use crate::probe::{self, Probe};
use crate::user;

const PINNED: Attr = INSTRUCTIONS.with(Flag::Pinned, true);
const ARM_PMU: u32 = 10;

fn compare(scenario: impl Fn(&mut Probe<'_>)) {
    let files = machines::arm_board().with("/sys/fs/cgroup/cgroup.procs", 1);
    probe::compare(&Sim::new(files, 1), scenario);
}

pub(crate) fn events() {
    compare(|probe| {
        for config in 0..=10 {
            probe.open(Attr::new(Attr::HARDWARE, config), None);
        }
        let level_1_read_misses = Attr::new(Attr::HW_CACHE, 0x1_0000);
        let unimplemented = Attr::new(Attr::RAW, 0xc2);
        for event in [
            level_1_read_misses,
            unimplemented,
            Attr::new(ARM_PMU, 0x08),
            Attr::new(Attr::HARDWARE, u64::from(ARM_PMU) << 32),
            Attr::new(Attr::HARDWARE, 99 << 32),
            Attr::new(Attr::SOFTWARE, 99),
            Attr::new(99, 0),
            CYCLES.with(Flag::ExcludeIdle, true),
            CYCLES.with(Flag::ExcludeGuest, true),
            CYCLES.with_precise_ip(2),
        ] {
            probe.open(event, None);
        }
    });
}

pub(crate) fn subjects() {
    compare(|probe| {
        for event in [CYCLES, CACHE_MISSES, TASK_CLOCK] {
            for (subject, cpu) in [
                (Subject::Thread(0), Some(0)),
                (Subject::Thread(0), Some(9999)),
                (Subject::Thread(4_000_000), None),
                (Subject::Thread(u32::MAX), Some(0)),
                (Subject::Everything, Some(0)),
                (Subject::Everything, Some(9999)),
                (Subject::Everything, None),
                (Subject::Cgroup("/sys/fs/cgroup"), Some(0)),
                (Subject::Cgroup("/sys/fs/cgroup"), None),
                (Subject::Cgroup("/sys/fs/cgroup/absent"), Some(0)),
            ] {
                probe.open_on(event, subject, cpu, None);
            }
        }
    });
}

pub(crate) fn membership() {
    compare(|probe| {
        let odd_ones = [Flag::Pinned, Flag::Exclusive, Flag::Inherit];
        let leader = probe.group(CYCLES, &odd_ones.map(|flag| INSTRUCTIONS.with(flag, true)));
        let member = probe.open(TASK_CLOCK, Some(leader));
        probe.open(INSTRUCTIONS, member);
        probe.open(INSTRUCTIONS, Some(Descriptor::new(999)));
        probe.open_on(INSTRUCTIONS, Subject::Thread(0), Some(0), Some(leader));
        probe.open_on(INSTRUCTIONS, Subject::Everything, Some(0), Some(leader));
        for room in [4, 5] {
            probe.note(probe.kernel.read(leader, &mut [0; 5][..room]));
        }
    });
}

pub(crate) fn group_sizes() {
    compare(|probe| {
        let until_exec = disabled(INSTRUCTIONS).with(Flag::EnableOnExec, true);
        for leader in [CYCLES, INSTRUCTIONS, TASK_CLOCK, disabled(CYCLES), until_exec] {
            for member in [INSTRUCTIONS, CYCLES] {
                probe.group(leader, &[member; 9]);
                probe.close_all();
            }
        }
    });
}

/// The driver lets in one member too many, and the group then stands in the way of others.
pub(crate) fn disabled_leader() {
    compare(|probe| {
        let too_large = probe.group(disabled(INSTRUCTIONS), &[INSTRUCTIONS; 8]);
        let bystander = probe.group(INSTRUCTIONS, &[]);
        probe.kernel.control(too_large, Control::Enable).unwrap();
        probe.work();
        probe.read(too_large);
        probe.read(bystander);
    });
}

pub(crate) fn multiplexing() {
    compare(|probe| {
        let clock = probe.group(TASK_CLOCK, &[]);
        let counters = [INSTRUCTIONS; 10].map(|event| probe.group(event, &[]));
        probe.work();
        counters.into_iter().chain([clock]).for_each(|counter| probe.read(counter));
    });
}

pub(crate) fn uneven_groups() {
    compare(|probe| {
        let groups = [(INSTRUCTIONS, 3), (TASK_CLOCK, 3), (CYCLES, 1), (INSTRUCTIONS, 0)]
            .map(|(leader, members)| probe.group(leader, &[INSTRUCTIONS; 3][..members]));
        probe.work();
        for group in groups {
            probe.read(group);
        }
    });
}

pub(crate) fn pinning() {
    compare(|probe| {
        let [first, second] = [PINNED; 2].map(|leader| probe.group(leader, &[INSTRUCTIONS; 3]));
        let flexible = [INSTRUCTIONS; 4].map(|event| probe.group(event, &[]));
        probe.work();
        probe.note(probe.kernel.read(second, &mut [0; 8]));
        flexible.into_iter().chain([first]).for_each(|group| probe.read(group));

        probe.close(first);
        probe.note(probe.kernel.read(second, &mut [0; 8]));
        probe.kernel.control(second, Control::Enable).unwrap();
        probe.work();
        probe.read(second);
    });
}

pub(crate) fn cpu_before_thread() {
    compare(|probe| {
        let of_thread = [INSTRUCTIONS; 4].map(|event| probe.group(event, &[]));
        let of_cpu = [INSTRUCTIONS; 4]
            .map(|event| probe.open_on(event, Subject::Everything, Some(0), None).unwrap());
        probe.work();
        of_thread.into_iter().chain(of_cpu).for_each(|counter| probe.read(counter));
    });
}

pub(crate) fn root_cgroup() {
    compare(|probe| {
        let counter = probe.open_on(INSTRUCTIONS, Subject::Cgroup("/sys/fs/cgroup"), Some(0), None);
        probe.work();
        probe.read(counter.unwrap());
    });
}

pub(crate) fn stopping_and_sleeping() {
    compare(|probe| {
        let members = [INSTRUCTIONS, disabled(INSTRUCTIONS), user_only(CONTEXT_SWITCHES)];
        let group = probe.group(disabled(CYCLES), &members);
        probe.work();
        probe.read(group);
        for control in [Control::Enable, Control::Disable] {
            probe.kernel.control(group, control).unwrap();
            probe.work();
            probe.sleep();
            probe.read(group);
        }
    });
}

pub(crate) fn closing() {
    compare(|probe| {
        let leader = probe.group(CYCLES, &[]);
        let [first, second, third] =
            [INSTRUCTIONS; 3].map(|event| probe.open(event, Some(leader)).unwrap());
        probe.work();
        probe.close(second);
        probe.read(third);
        probe.close(leader);
        probe.read(first);
    });
}

/// The core gives the same rows on both.
pub(crate) fn rows() {
    let [three, four, seven] = [3, 4, 7].map(instruction_counters);
    compare(|probe| {
        for subjects in [Subjects::OwnThread, Subjects::AllCpus] {
            for events in [
                "cycles,cache-misses,LLC-loads,cycles:I,cs:u,task-clock".to_owned(),
                format!("{seven},{three},cycles"),
                format!("{{{seven}}},{{cache-misses,{four}}},{{task-clock,{three}}}"),
                format!("{{{seven}}}:W"),
                format!("{{{four}}}:D,{{{three}}}:D,{four}"),
            ] {
                probe.count(subjects, &events);
            }
        }
    });
}

pub(crate) fn paranoid_0() {
    paranoid(0);
}

pub(crate) fn paranoid_1() {
    paranoid(1);
}

pub(crate) fn paranoid_2() {
    paranoid(2);
}

pub(crate) fn paranoid_3() {
    paranoid(3);
}

pub(crate) fn paranoid_4() {
    paranoid(4);
}

fn paranoid(level: i32) {
    user::unprivileged(level, || {
        let files = machines::arm_board().with(user::PARANOID, level);
        probe::compare(&Sim::new(files, 1).unprivileged(), |probe| {
            for event in [CYCLES, CACHE_MISSES, TASK_CLOCK] {
                for event in [event, user_only(event)] {
                    probe.open(event, None);
                    probe.open_on(event, Subject::Everything, Some(0), None);
                    probe.open_on(event, Subject::Thread(4_000_000), None, None);
                }
            }
            let events = "cycles,cycles:k,cycles:I,cache-misses,task-clock";
            for subjects in [Subjects::OwnThread, Subjects::AllCpus] {
                probe.count(subjects, events);
            }
        });
    });
}
