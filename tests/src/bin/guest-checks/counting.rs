//! The whole core on the real driver: from an event's name to its row.

use pmuscope_core::{Flag, Kernel, Missing, Note, Subject, Trust};
use pmuscope_sys::Linux;
use pmuscope_tests::events::INSTRUCTIONS;

use crate::known_loop::spin;
use crate::pipeline::{Count, Subjects, count, instruction_counters};

/// Enough for a hundred rotations of the counters.
pub(crate) const LENGTH: u64 = 400_000_000;

fn count_loop(subjects: Subjects, events: &str, length: u64) -> Vec<Count> {
    count(&Linux::new(), subjects, events, &|| spin(length))
}

/// Prints the largest error, as a share of the loop's length.
#[track_caller]
pub(crate) fn assert_within_one_percent(values: impl IntoIterator<Item = f64>) {
    let errors: Vec<_> =
        values.into_iter().map(|value| (value / LENGTH as f64 - 1.0).abs()).collect();
    let worst = errors.iter().copied().max_by(f64::total_cmp).expect("something was counted");
    println!("{} counted, off by at most {:.3}%", errors.len(), 100.0 * worst);
    assert!(worst < 0.01, "{errors:?}");
}

/// What is counted beyond the loop is the way out of `start` and into `stop`, which never varies.
pub(crate) fn known_loop_is_exact() {
    let excess = [2, 1000, 100_000_000].map(|length| {
        let counts = count_loop(Subjects::OwnThread, "instructions:u", length);
        assert_eq!(counts[0].trust, Trust::Exact);
        counts[0].value.unwrap() - length as f64
    });
    println!("{} instructions beyond the loop's", excess[0]);
    assert!((0.0..200.0).contains(&excess[0]), "{excess:?}");
    assert_eq!(excess, [excess[0]; 3]);
}

pub(crate) fn ten_events_scale_back() {
    let counts = count_loop(Subjects::OwnThread, &instruction_counters(10), LENGTH);
    assert_eq!(counts.len(), 10);
    for count in &counts {
        assert_eq!(count.trust, Trust::Scaled);
        assert!((count.running.unwrap() - 0.6).abs() < 0.03, "{count:?}");
    }
    assert_within_one_percent(counts.iter().map(|count| count.value.unwrap()));
}

pub(crate) fn group_of_seven_is_too_large() {
    for subjects in Subjects::ALL {
        let events = format!("{{{}}},instructions:u", instruction_counters(7));
        let counts = count_loop(subjects, &events, LENGTH / 10);
        for count in &counts[..7] {
            assert_eq!(count.value, Err(Missing::GroupTooLarge { accepted: 6 }), "{subjects:?}");
        }
        assert_eq!(counts[7].trust, Trust::Exact, "{subjects:?}");
    }
}

pub(crate) fn starved_group_never_runs() {
    let linux = Linux::new();
    // As the NMI watchdog would, on a CPU with no counter to spare for it.
    let pinned = INSTRUCTIONS.with(Flag::Pinned, true);
    let watchdog = linux.open(&pinned, Subject::Everything, Some(0), None).unwrap();
    for subjects in Subjects::ALL {
        let counts = count_loop(subjects, &format!("{{{}}}", instruction_counters(6)), LENGTH / 10);
        let values: Vec<_> = counts.iter().map(|count| count.value).collect();
        assert_eq!(values, [Err(Missing::GroupNeverRan); 6], "{subjects:?}");
    }
    linux.close(watchdog);
}

pub(crate) fn weak_group_of_seven_is_broken_up() {
    for subjects in Subjects::ALL {
        let counts = count_loop(subjects, &format!("{{{}}}:W", instruction_counters(7)), LENGTH);
        let has_left = counts.iter().map(|count| count.notes.contains(&Note::LeftGroup));
        assert!(has_left.eq((1..=7).map(|member| member == 7)), "{subjects:?} {counts:#?}");
        assert_within_one_percent(counts.iter().map(|count| count.value.unwrap()));
    }
}
