//! `perf.data`, on what the public recordings do not show.

use std::fs;
use std::io::Cursor;

use pmuscope_profile::{Key, Query, Reader};

use crate::recording::{IN_KERNEL, IN_USER, Recording, bytes};
use crate::{folded, own, read, try_read};

fn by(keys: &[Key]) -> Query {
    Query::new().sort(keys.iter().copied())
}

/// Two CPUs' buffers, so that samples come before the fork, the exec and the mapping that they follow.
pub(crate) fn shell() -> Recording {
    Recording::default()
        .comm(1, 10, "sh")
        .map(2, 10, 0x1000, "/bin/sh")
        .sample(4, 11, 1, &[0x1010])
        .sample(7, 11, 2, &[0x1010])
        .round()
        .fork(3, 10, 11)
        .comm(5, 11, "ls")
        .map(6, 11, 0x1000, "/bin/ls")
        .sample(8, 10, 4, &[0x1010])
        .sample(9, 12, 8, &[0x1010])
        .round()
}

#[test]
fn messages_between_the_records_of_a_pipe_are_passed_over() {
    let clean = own(&read(shell().pipe()), &Query::new());
    let first = Recording::default().comm(1, 10, "sh").pipe().len();
    for message in ["\n", "[ perf record: Woken up 1 times ]\n", &"caf\u{e9}\t".repeat(1000)] {
        for at in [0, 16, first, shell().pipe().len()] {
            let mut pipe = shell().pipe();
            pipe.splice(at..at, message.bytes());
            let profile = read(pipe);
            assert_eq!(own(&profile, &Query::new()), clean, "{message} at {at}");
            assert!(!profile.warnings().iter().any(|it| it.contains("truncated")), "{at}");
        }
    }
    let mut pipe = shell().pipe();
    pipe.splice(first + 12..first + 12, "in a record\n".bytes());
    assert!(try_read(pipe).unwrap_err().hint().unwrap().contains("2>&1"));
}

#[test]
fn tracing_data_may_follow_its_record_or_be_inside_it() {
    let (length, formats) = (8_u32.to_le_bytes(), *b"formats\0");
    let mut perf = Recording::default().record(66, 0, &[length, [0; 4]].concat());
    perf.records.extend(formats);
    let simpleperf = Recording::default().record(66, 0, &[&length, &formats[..]].concat());
    for start in [perf, simpleperf] {
        let recording = start.comm(1, 10, "sh").sample(2, 10, 3, &[0x1010]);
        assert_eq!(own(&read(recording.file()), &by(&[Key::Comm])), ["sh 3"]);
    }
}

#[test]
fn forks_execs_and_mappings_take_effect_in_time_order_in_every_form() {
    let expected = ["12 :12 [unknown] 8", "10 sh sh 4", "11 ls ls 2", "11 sh sh 1"];
    for input in [
        shell().file(),
        shell().pipe(),
        shell().compressed(7).file(),
        shell().compressed(999).pipe(),
    ] {
        assert_eq!(own(&read(input), &by(&[Key::Pid, Key::Comm, Key::Dso])), expected);
    }
}

/// The inflater lags a window behind the rounds, which are not compressed.
#[test]
fn compression_does_not_end_a_round_early() {
    let (mut recording, window_of_1_kib) = (Recording::default(), [0x28, 0xb5, 0x2f, 0xfd, 0, 0]);
    recording = recording.record(81, 0, &window_of_1_kib);
    for round in 1..=100 {
        let late = Recording::default().map(10 * round - 10, 1, 0x1000, &format!("/{}", round - 1));
        let records = late.sample(10 * round + 1, 1, 1, &[0x1000; 20]).records;
        let raw_block = u32::try_from(records.len() << 3).unwrap().to_le_bytes();
        recording = recording.record(81, 0, &[&raw_block[..3], &records].concat()).round();
    }
    let rows = own(&read(recording.pipe()), &by(&[Key::Dso]));
    assert_eq!((rows.len(), rows[0].as_str()), (99, "99 2"));
}

#[test]
fn a_round_whose_frame_has_ended_is_not_put_off() {
    let sampled = |it: Recording, time| it.sample(time, 1, 1, &[0x1000]);
    let mut rounds = Vec::from([2, 3, 4].map(|time| sampled(Recording::default(), time)));
    rounds.push((1000..6000).fold(Recording::default(), sampled).map(500, 1, 0x1000, "/late"));
    let records = rounds.iter().flat_map(|round| round.compressed(65_000).round().records);
    let recording = Recording { records: records.collect(), ..Recording::default() };
    assert_eq!(own(&read(recording.pipe()), &by(&[Key::Dso]))[0], "late 5000");
}

#[test]
fn kernel_modules_and_generated_code_get_their_names() {
    let root = tempfile::tempdir().unwrap();
    let kallsyms = "9000 T _text\n9100 T sys_read\n9200 T sys_write\n9fff T _etext\nb000 t snd_beep\t[snd_hda]\nb100 t snd_end\t[snd_hda]\n";
    fs::write(root.path().join("kallsyms"), kallsyms).unwrap();
    fs::create_dir(root.path().join("tmp")).unwrap();
    fs::write(root.path().join("tmp/perf-7.map"), "1000 10 ends_in_a_call\n1010 10 next\n")
        .unwrap();
    let chain = [IN_KERNEL, 0xc004, 0xb008, 0x9200, IN_USER, 0x1010, 0x1010];
    let recording = Recording::default()
        .map_kernel(0x9000, 0x9000, "[kernel.kallsyms]_text")
        .map_kernel(0xb000, 0, "/lib/modules/snd-hda.ko.xz")
        .kernel_symbol(1, 0xc000, "bpf_prog_1")
        .map(1, 7, 0x1000, "//anon")
        .sample_with(2, 7, 3, &chain, &[]);
    let reader = Reader::new().symfs(root.path()).kallsyms(root.path().join("kallsyms"));
    let profile = reader.read(Cursor::new(recording.file())).unwrap();
    // A return address belongs to the call before it, and an interrupted one to itself.
    assert_eq!(folded(&profile, 0), [":7;ends_in_a_call;next;sys_read;snd_beep;bpf_prog_1 3"]);
    let view = &crate::views(&profile, &by(&[Key::Dso]))[0];
    let libraries: Vec<_> = view.entries().iter().map(|it| it.cells()[0].to_string()).collect();
    assert_eq!(libraries, ["[JIT] tid 7", "[kernel.kallsyms]", "[snd_hda]", "bpf_prog_1"]);
}

#[test]
fn the_calls_that_the_hardware_remembers_are_the_user_stack() {
    let recording = Recording { has_hardware_calls: true, ..Recording::default() };
    let calls = [2, 0x20, 0x10, 0, 0x30, 0x20, 0];
    let recording =
        recording.sample_with(1, 7, 1, &[IN_KERNEL, 0x99, IN_USER, 0x18, 0x666], &calls);
    assert_eq!(folded(&read(recording.file()), 0), [":7;0031;0021;0018;0099 1"]);
}

#[test]
fn simpleperfs_oldest_symbols_and_split_records_are_read() {
    let text = |text: &str| format!("{text}\0").into_bytes();
    let whole =
        Recording::default().record(32771, 0, &[bytes(&[0x410, 8, 5]), text("_Z1fi")].concat());
    let (first, second) = whole.records.split_at(13);
    let recording = Recording::default()
        .record(32770, 0, &[bytes(&[2, 5, 0x400]), text("/bin/a")].concat())
        .record(32772, 0, first)
        .record(32772, 0, second)
        .record(32773, 0, &[])
        .map(1, 7, 0x1000, "/bin/a")
        .sample(2, 7, 1, &[0x1014, 0x1018, 0x5000, 0x1014]);
    assert_eq!(folded(&read(recording.file()), 0), ["unknown;a[+418];f(int) 1"]);
}

#[test]
fn what_follows_a_record_of_trace_data_is_passed_over() {
    let mut recording = Recording::default().record(71, 0, &bytes(&[300_000, 0, 0, 0, 0]));
    recording.records.extend(vec![0xff; 300_000]);
    let profile = read(recording.sample(1, 7, 5, &[0x10]).pipe());
    assert_eq!(profile.events()[0].period(), Some(5.0));
    assert_eq!(profile.warnings(), ["its hardware trace is not decoded"]);
}

#[test]
fn losses_that_are_stated_twice_count_once() {
    let recording = shell().record(2, 0, &bytes(&[0, 3])).record(2, 0, &bytes(&[0, 4]));
    assert_eq!(read(recording.file()).lost_samples(), Some(7));
    assert_eq!(read(recording.record(13, 0, &bytes(&[7])).file()).lost_samples(), Some(7));
}

#[test]
fn a_killed_recording_is_read_up_to_its_last_whole_record() {
    let mut file = shell().file();
    file[48..56].fill(0);
    let profile = read(&file[..file.len() - 20]);
    assert_eq!(profile.events()[0].period(), Some(7.0));
    assert!(profile.warnings()[0].contains("not finished"));
}

#[test]
fn each_refusal_names_its_cause_and_place() {
    let refusal = |input: Vec<u8>| {
        try_read(input).map(drop).map_err(|it| (it.to_string(), it.offset())).unwrap_err()
    };
    let end = Some(shell().file().len() as u64);
    let damaged = |cause: &str| (format!("it is damaged: {cause}"), end);
    assert_eq!(
        refusal(shell().record(999, 0, &[]).file()),
        damaged("no record has type 999 and size 8")
    );
    assert_eq!(
        refusal(shell().record(9, 0, &bytes(&[0, 0, 0, 0, u64::MAX])).file()),
        damaged("a record of type 9 lacks what it should hold")
    );
    assert_eq!(
        refusal(Recording::default().comm(1, 1, "a").file()),
        ("it holds no samples".into(), None)
    );
    assert_eq!(refusal(shell().file()[..50].into()), ("it ends in its header".into(), Some(50)));
    assert!(refusal(b"2ELIFREP\0\0\0\0\0\0\0\x68".into()).0.contains("big-endian"));
    let huge_window = Recording::default().record(81, 0, &[0x28, 0xb5, 0x2f, 0xfd, 0, 0xa0]);
    assert!(refusal(huge_window.file()).0.contains("limit of 128 MiB"));
}

#[test]
fn events_that_are_listed_after_the_first_sample_have_a_limit() {
    let with_late = |events| {
        let sampled = |it: Recording| it.sample(1, 10, 1, &[0x1010]);
        let listed = |it: Recording, _| it.record(64, 0, &Recording::default().attr());
        try_read(sampled((0..events).fold(sampled(Recording::default()), listed)).pipe())
    };
    assert_eq!(with_late(1024).unwrap().events()[0].samples(), Some(2));
    assert!(with_late(1025).unwrap_err().to_string().contains("over the limit of 1024"));
}

#[test]
fn the_code_of_dotnet_is_named_by_its_perf_map() {
    let recording = Recording::default().map(1, 10, 0x1000, "/memfd:doublemapper (deleted)");
    let profile = read(recording.sample(2, 10, 1, &[0x1010]).file());
    assert_eq!(profile.frames().next().unwrap().function.path(), Some("/tmp/perf-10.map"));
}
