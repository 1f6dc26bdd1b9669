//! What the agent has said, checked and sorted for those who wait on it.
//!
//! A reply is kept only if it was asked for, and only up to a limit, so that no board can fill our memory.

use std::collections::{BTreeMap, HashMap, VecDeque};
use std::ffi::CString;
use std::time::{Duration, Instant};

use pmuscope_agent::protocol::{
    self, AT_EXIT, FileStatus, MOST_WORDS, NOW, OUTPUT_WINDOW, Outcome, RECORD_WINDOW, Reply,
};
use pmuscope_core::{Errno, Exit, Signal, When};

use pmuscope_sys::internal::identify;

use super::About;
use super::files::Fetched;

/// The agent exceeds its window by what the pipes hold when a command ends.
const MOST_OUTPUT_BYTES: u64 = 32 * OUTPUT_WINDOW;
const MOST_FETCHED_BYTES: usize = 256 << 20;

/// Why the link has ended.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Loss {
    Quit,
    Closed,
    Silent,
    /// The user would not wait for a file.
    Interrupted,
    /// A frame was damaged on its way `there` or `back`.
    Mangled(&'static str),
    /// The agent has sent this, against the protocol.
    Breach(&'static str),
}

/// A counter, with the words of its read.
pub(super) type Counts = (u16, Result<Vec<u64>, Errno>);

/// The reads that are due at one time.
#[derive(Debug, Default)]
pub(super) struct Reads {
    pub(super) counters: Vec<u16>,
    pub(super) arrived: Vec<Counts>,
    /// When the first was made.
    pub(super) time: Duration,
}

impl Reads {
    pub(super) fn is_whole(&self) -> bool {
        self.arrived.len() >= self.counters.len()
    }
}

/// A ring's records. Those before `swept` are whole.
#[derive(Debug, Default)]
pub(super) struct Records {
    pub(super) bytes: Vec<u8>,
    pub(super) swept: usize,
    pub(super) capacity: usize,
}

#[derive(Debug, Default)]
pub(super) struct Transfer {
    pub(super) bytes: Vec<u8>,
    /// How many more may come.
    pub(super) allowance: u64,
    pub(super) outcome: Option<Result<Option<FileStatus>, Errno>>,
}

#[derive(Clone, Copy, Debug, Default)]
pub(super) struct ChildNews {
    pub(super) released: Option<Result<(), Errno>>,
    /// How it ended, and when.
    pub(super) exit: Option<(Exit, Duration)>,
    /// Whether a wait has told of that. The intervals before it come first.
    pub(super) is_exit_told: bool,
}

#[derive(Debug, Default)]
pub(super) struct Output {
    pub(super) bytes: Vec<u8>,
    /// How many have come and have not been written.
    pub(super) unwritten: u64,
}

/// The state of a link, as the agent's replies have made it.
#[derive(Debug, Default)]
pub struct Inbox {
    pub(super) loss: Option<Loss>,
    pub(super) about: Option<About>,
    variables: Vec<CString>,
    pub(super) bytes_received: u64,
    /// The agent's time in the latest reply that had one, and when that came.
    stamp: Option<(Duration, Instant)>,
    latest_now: Duration,
    last_tag: u32,
    pub(super) first_pong: Option<Instant>,
    /// The tag and the time of the latest.
    pub(super) pong: (u32, Duration),
    pub(super) has_keepalive: bool,
    pub(super) unanswered: usize,
    pub(super) answers: VecDeque<Result<u64, Errno>>,
    pub(super) reads: BTreeMap<When, Reads>,
    pub(super) rings: HashMap<u16, Records>,
    /// The bytes of records that came for rings which are gone.
    pub(super) orphaned: usize,
    /// The tag of the latest sweep that had one.
    pub(super) swept: u32,
    pub(super) has_new_sweep: bool,
    pub(super) children: HashMap<u16, ChildNews>,
    /// When each watched task ended, if it has.
    pub(super) watches: HashMap<u16, Option<Duration>>,
    pub(super) outputs: [Output; 2],
    pub(super) is_input_taken: bool,
    pub(super) transfers: [Transfer; 2],
    /// The files of the batch that is on its way, with their number of bytes.
    pub(super) fetching: Option<(Fetched, usize)>,
}

impl Inbox {
    /// An inbox that awaits every kind of reply, for fuzzing.
    pub fn awaiting_everything() -> Self {
        let reads = [When::Now, When::At(Duration::from_nanos(1)), When::Exit];
        Self {
            unanswered: 4,
            reads: reads
                .map(|when| (when, Reads { counters: vec![0, 1], ..Reads::default() }))
                .into(),
            rings: [(0, Records { capacity: 4096, ..Records::default() })].into(),
            children: [(0, ChildNews::default())].into(),
            watches: [(0, None)].into(),
            transfers: [0, 100].map(|allowance| Transfer { allowance, ..Transfer::default() }),
            fetching: Some(Default::default()),
            ..Self::default()
        }
    }

    /// Takes in the whole frames that `bytes` start with, and returns their length.
    pub fn take_in(&mut self, bytes: &[u8]) -> Result<usize, Loss> {
        let mut len = 0;
        while let Some(frame) = protocol::parse(&bytes[len..]).map_err(|_| Loss::Mangled("back"))? {
            if frame.message == Reply::Damaged {
                return Err(Loss::Mangled("there"));
            }
            self.apply(frame.message, frame.payload).map_err(Loss::Breach)?;
            len += frame.len;
        }
        self.bytes_received += len as u64;
        Ok(len)
    }

    /// The agent's time, as of the latest news. It runs on between replies, and never back.
    pub(super) fn now(&mut self) -> Duration {
        let estimate = self.stamp.map(|(time, arrival)| time + arrival.elapsed());
        self.latest_now = self.latest_now.max(estimate.unwrap_or_default());
        self.latest_now
    }

    pub(super) fn next_tag(&mut self) -> u32 {
        self.last_tag += 1;
        self.last_tag
    }

    fn apply(&mut self, reply: Reply, payload: &[u8]) -> Result<(), &'static str> {
        match reply {
            Reply::Variable if self.variables.len() < MOST_WORDS => {
                self.variables.extend(CString::new(payload));
            }
            Reply::Variable | Reply::Damaged => {}
            Reply::Hello { time, page_size, descriptor_limit, cpuid } => {
                let is_page_size =
                    |size: &u32| size.is_power_of_two() && (4096..=1 << 18).contains(size);
                self.about = Some(About {
                    architecture: architecture(payload)
                        .ok_or("the name of an unknown architecture")?,
                    page_size: Some(page_size)
                        .filter(is_page_size)
                        .ok_or("an impossible page size")? as usize,
                    descriptor_limit,
                    identity: cpuid.map(identify).unwrap_or_default(),
                    environment: std::mem::take(&mut self.variables),
                });
                self.note_time(time);
            }
            Reply::Pong { tag, time } => {
                let time = self.note_time(time);
                self.has_keepalive |= tag == 0;
                if tag != 0 {
                    self.first_pong.get_or_insert_with(Instant::now);
                    self.pong = (tag, time);
                }
            }
            Reply::Answer { outcome } => {
                self.unanswered = self.unanswered.checked_sub(1).ok_or("an answer to nothing")?;
                self.answers.push_back(result(outcome));
            }
            Reply::Counts { due, time, counter, outcome } => {
                let (time, (words, _)) = (self.note_time(time), payload.as_chunks());
                let words = result(outcome)
                    .map(|()| words.iter().copied().map(u64::from_le_bytes).collect());
                self.add_counts(due, time, (counter, words));
            }
            Reply::Records { ring, unused } => self.add_records(ring, payload, unused.into())?,
            Reply::Swept { tag, .. } => {
                self.rings.values_mut().for_each(|ring| ring.swept = ring.bytes.len());
                (self.swept, self.has_new_sweep) = (self.swept.max(tag), true);
            }
            Reply::Released { child, outcome } => {
                self.children.entry(child).and_modify(|it| it.released = Some(result(outcome)));
            }
            Reply::Exited {
                child,
                time,
                lifetime,
                status,
                signal,
                cpu_times,
                usage: [faults, switches, peak],
            } => {
                let ([user, system], time) =
                    (cpu_times.map(Duration::from_nanos), self.note_time(time));
                let exit = Exit::new(status, signal.map(Signal::new))
                    .with_cpu_times(user, system)
                    .with_faults_and_switches(faults, switches)
                    .with_peak_resident_kib(peak)
                    .with_lifetime(Duration::from_nanos(lifetime));
                self.children.entry(child).and_modify(|it| it.exit = Some((exit, time)));
            }
            Reply::Output { output } => {
                let output = self
                    .outputs
                    .get_mut(usize::from(output))
                    .filter(|it| it.unwritten < MOST_OUTPUT_BYTES);
                let output = output.ok_or("more output than there was room for")?;
                output.bytes.extend(payload);
                output.unwritten += payload.len() as u64;
            }
            Reply::InputTaken => self.is_input_taken = true,
            Reply::TaskEnded { watch, time } => {
                let time = self.note_time(time);
                self.watches.entry(watch).and_modify(|it| *it = Some(time));
            }
            Reply::Chunk { .. }
            | Reply::FileRead { .. }
            | Reply::Entry
            | Reply::Listed { .. }
            | Reply::File { .. } => self.add_of_file(reply, payload)?,
        }
        Ok(())
    }

    fn add_of_file(&mut self, reply: Reply, payload: &[u8]) -> Result<(), &'static str> {
        match reply {
            Reply::Chunk { channel } => {
                let transfer = self.transfers.get_mut(usize::from(channel)).ok_or(UNASKED_FILE)?;
                transfer.allowance =
                    transfer.allowance.checked_sub(payload.len() as u64).ok_or(UNASKED_FILE)?;
                transfer.bytes.extend(payload);
            }
            Reply::FileRead { channel, outcome } => {
                self.transfers.get_mut(usize::from(channel)).ok_or(UNASKED_FILE)?.outcome =
                    Some(result(outcome));
            }
            Reply::Entry => self.fetched(payload)?.add_entry(payload),
            Reply::Listed { outcome } => {
                self.fetched(payload)?.add_folder(payload, result(outcome));
            }
            Reply::File { path_len, outcome } => {
                let (path, content) =
                    payload.split_at_checked(path_len.into()).ok_or(UNASKED_FILE)?;
                self.fetched(payload)?.add_file(path, result(outcome).map(|()| content.into()));
            }
            _ => {}
        }
        Ok(())
    }

    fn note_time(&mut self, nanoseconds: u64) -> Duration {
        self.stamp.insert((Duration::from_nanos(nanoseconds), Instant::now())).0
    }

    /// Those of a counter that has been closed since are dropped.
    fn add_counts(&mut self, due: u64, time: Duration, counts: Counts) {
        let when = match due {
            NOW => When::Now,
            AT_EXIT => When::Exit,
            _ => When::At(Duration::from_nanos(due)),
        };
        let Some(reads) = self.reads.get_mut(&when) else { return };
        if when == When::Exit && reads.is_whole() {
            reads.arrived.clear();
        }
        // They come in the order in which they were asked for.
        if reads.counters.get(reads.arrived.len()) == Some(&counts.0) {
            reads.time = if reads.arrived.is_empty() { time } else { reads.time };
            reads.arrived.push(counts);
        }
    }

    fn add_records(&mut self, ring: u16, bytes: &[u8], unused: usize) -> Result<(), &'static str> {
        let Some(records) = self.rings.get_mut(&ring) else {
            self.orphaned += bytes.len() + unused;
            return Ok(());
        };
        // The last sweep may have begun just within the window, and another may have been asked for.
        if records.bytes.len() as u64 > RECORD_WINDOW + 2 * records.capacity as u64 {
            return Err("more records than there was room for");
        }
        records.bytes.extend(bytes);
        records.bytes.resize(records.bytes.len() + unused, 0);
        Ok(())
    }

    fn fetched(&mut self, payload: &[u8]) -> Result<&mut Fetched, &'static str> {
        let (fetched, bytes) = self.fetching.as_mut().ok_or(UNASKED_FILE)?;
        *bytes += payload.len() + size_of::<[String; 4]>();
        if *bytes < MOST_FETCHED_BYTES {
            Ok(fetched)
        } else {
            Err("more than 256 MiB of small files")
        }
    }
}

const UNASKED_FILE: &str = "more of a file than was asked for";

/// Only we can tell that the link is lost.
fn result<T>(outcome: Outcome<T>) -> Result<T, Errno> {
    outcome.map_err(|errno| if errno == Errno::ENOLINK { Errno::EIO } else { errno })
}

/// The kernel's own architecture, which sets the sampled registers, from what `uname -m` prints.
pub(super) fn architecture(machine: &[u8]) -> Option<&'static str> {
    let names = [
        ("x86_64", "x86_64"),
        ("aarch64", "aarch64"),
        ("armv8", "aarch64"),
        ("armv7", "arm"),
        ("riscv64", "riscv64"),
    ];
    names.into_iter().find(|(start, _)| machine.starts_with(start.as_bytes())).map(|it| it.1)
}

#[cfg(test)]
mod tests {
    use super::*;

    fn take(inbox: &mut Inbox, reply: Reply, payload: &[u8]) -> Result<(), Loss> {
        inbox.take_in(&[&protocol::head(&reply, payload).unwrap(), payload].concat()).map(drop)
    }

    #[test]
    fn what_was_not_asked_for_ends_the_link() {
        for reply in [
            Reply::Answer { outcome: Ok(0) },
            Reply::Chunk { channel: 0 },
            Reply::Chunk { channel: 9 },
            Reply::Entry,
            Reply::Output { output: 2 },
        ] {
            assert!(
                matches!(take(&mut Inbox::default(), reply, b"x"), Err(Loss::Breach(_))),
                "{reply:?}"
            );
        }
    }

    #[test]
    fn no_stream_grows_without_a_limit() {
        for (reply, payload) in [
            (Reply::Output { output: 0 }, &[0; 16_000][..]),
            (Reply::Records { ring: 0, unused: u16::MAX }, &[]),
        ] {
            let mut inbox = Inbox::awaiting_everything();
            assert!((0..2000).any(|_| take(&mut inbox, reply, payload).is_err()), "{reply:?}");
        }
    }

    #[test]
    fn a_name_that_leads_out_of_its_folder_is_not_listed() {
        let mut inbox = Inbox::awaiting_everything();
        for path in ["/sys/..", "/sys/.", "/sys/", "/sys/a\x1b[2J", "/sys/../etc", "/sys/bus"] {
            take(&mut inbox, Reply::Entry, path.as_bytes()).unwrap();
        }
        take(&mut inbox, Reply::Listed { outcome: Ok(()) }, b"/sys").unwrap();
        assert_eq!(inbox.fetching.unwrap().0.folder("/sys"), Some(Ok(vec!["bus".to_owned()])));
    }
}
