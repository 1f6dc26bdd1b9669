//! The agent's one loop: requests, the schedule, the ends of tasks, and all that is sent unasked.

use core::num::NonZeroUsize;

use pmuscope_core::{Errno, Signal, Subject, Wake};
use pmuscope_sys::internal::{cpuid_leaves, descriptor_limit, known_loop, page_size};
use pmuscope_sys::{Signals, Watch, raise_descriptor_limit};

use crate::commands::Commands;
use crate::counters::Counters;
use crate::files::{self, Transfer};
use crate::link::{MOST_SILENT_SECONDS, Receiver, Sender};
use crate::protocol::{
    Action, GREETING, MOST_RINGS, MOST_WATCHES, NOW, Reply, Request, VERSION, test_pattern,
};
use crate::rings::Rings;
use crate::slots::Slots;
use crate::streams::Streams;
use crate::sys::{self, MILLISECOND, POLLIN, POLLOUT, Poll, SECOND};

/// How often to look at a watched task that cannot wake us.
const POLLING_PERIOD: u64 = 50 * MILLISECOND;

/// The link's input, the signals, the three streams and the link's output come first among the
/// descriptors that are polled.
const FIXED_POLLS: usize = 6;

/// All that the agent keeps. It is large, but only the pages that are used take memory.
pub struct Storage {
    receiver: Receiver,
    agent: Agent,
}

struct Agent {
    sender: Sender,
    counters: Counters,
    rings: Rings,
    commands: Commands,
    streams: Streams,
    watches: Slots<Watch, MOST_WATCHES>,
    transfers: Slots<Transfer, 2>,
    /// A bit for each signal that was ignored at the start. The commands still get those.
    ignored: u32,
}

impl Storage {
    /// Storage with nothing in it.
    #[expect(clippy::new_without_default, reason = "it is for a static")]
    pub const fn new() -> Self {
        let agent = Agent {
            sender: Sender::new(),
            counters: Counters::new(),
            rings: Rings::new(),
            commands: Commands::new(),
            streams: Streams::new(),
            watches: Slots::new(),
            transfers: Slots::new(),
            ignored: 0,
        };
        Self { receiver: Receiver::new(), agent }
    }

    /// Serves until it is told to quit. If the link is lost first, it ends the commands and fails.
    pub(crate) fn serve(
        &mut self,
        environment: &mut dyn Iterator<Item = &[u8]>,
    ) -> Result<(), Errno> {
        for signal in [Signal::INTERRUPT, Signal::QUIT, Signal::HANGUP] {
            self.agent.ignored |= u32::from(sys::set_ignored(signal, false)) << signal.number();
        }
        sys::set_ignored(Signal::PIPE, true);
        // Unblocking would let a signal that is waiting end the process.
        let signals = core::mem::ManuallyDrop::new(Signals::block()?);
        self.agent.greet(environment)?;
        self.run(&signals).inspect_err(|_| self.agent.commands.end_all())
    }

    fn run(&mut self, signals: &Signals) -> Result<(), Errno> {
        let Self { receiver, agent } = self;
        let (mut next_pong, mut silent_seconds) = (0, 0);
        loop {
            agent.keep_schedule();
            while agent.counters.has_room() {
                match receiver.next() {
                    Ok(Some(frame)) if frame.message == Request::Quit => return Ok(()),
                    Ok(Some(frame)) => agent.carry_out(&frame.message, frame.payload, signals),
                    Ok(None) => break,
                    Err(_) => {
                        agent.sender.send(&Reply::Damaged, &[]);
                        agent.sender.flush();
                        return Err(Errno::EIO);
                    }
                }
            }
            let now = sys::now();
            if now >= next_pong {
                agent.sender.send(&Reply::Pong { tag: 0, time: now }, &[]);
                (next_pong, silent_seconds) = (now + SECOND, silent_seconds + 1);
            }
            let had_room = agent.send_some(now);
            if agent.sender.is_lost || silent_seconds > MOST_SILENT_SECONDS {
                return Err(Errno::ENOLINK);
            }
            if agent.wait(next_pong, had_room, signals)? {
                receiver.fill()?;
                silent_seconds = 0;
            }
        }
    }
}

impl Agent {
    fn greet(&mut self, environment: &mut dyn Iterator<Item = &[u8]>) -> Result<(), Errno> {
        for part in [GREETING, VERSION, b";", &test_pattern()] {
            self.sender.put(part);
        }
        for variable in environment {
            self.sender.send(&Reply::Variable, variable);
        }
        self.commands.descriptor_limit = descriptor_limit()?;
        let hello = Reply::Hello {
            time: sys::now(),
            page_size: page_size().try_into().unwrap_or(0),
            descriptor_limit: raise_descriptor_limit().unwrap_or(self.commands.descriptor_limit),
            cpuid: cpuid_leaves(),
        };
        self.sender.send(&hello, &sys::machine_name());
        Ok(())
    }

    fn carry_out(&mut self, request: &Request, payload: &[u8], signals: &Signals) {
        let Self { sender, counters, rings, commands, streams, .. } = self;
        let answer = match *request {
            Request::Open { counter, ref attr, task, cpu, leader, opening } => {
                let subject = match (task, str::from_utf8(payload)) {
                    (Some(task), _) => Subject::Thread(task),
                    (None, Ok("")) => Subject::Everything,
                    (None, folder) => Subject::Cgroup(folder.unwrap_or_default()),
                };
                counters.open(counter, attr, (subject, cpu), leader, opening)
            }
            Request::MapRing { ring, ref attr, cpu, capacity, wakes } => {
                rings.map(ring, attr, cpu, capacity, wakes).map(|()| 0)
            }
            Request::Attach { counter, ring, copies_stacks } => {
                let event = counters.descriptor(counter);
                event.and_then(|it| rings.attach(it.raw(), ring, copies_stacks)).map(|()| 0)
            }
            Request::Hold { child, arguments } => {
                let streams = streams.for_command();
                streams.and_then(|it| commands.hold(child, (payload, arguments), it, signals))
            }
            Request::Watch { watch, id, is_thread } => self.watch(watch, id, is_thread),
            Request::MoveTo => sys::move_to(payload).map(|()| 0),
            Request::Work { laps, pages } => {
                let start = sys::now();
                NonZeroUsize::new(laps as usize).into_iter().for_each(known_loop);
                sys::touch_new_pages(pages as usize).map(|()| sys::now() - start)
            }
            Request::Ping { tag: 0 } | Request::Quit => return,
            Request::Ping { tag } => {
                sender.send(&Reply::Pong { tag, time: sys::now() }, &[]);
                sender.write(0);
                return;
            }
            Request::Close { counter } => return counters.close(counter),
            Request::Act { time: NOW, action, on } => {
                return self.act(action, on, [NOW, sys::now()]);
            }
            Request::Act { time, action, on } => return counters.schedule(time, action, on),
            Request::UnmapRing { ring } => return rings.unmap(ring),
            Request::Sweep { tag } => return rings.hurry(tag),
            Request::RecordsTaken { bytes } => return rings.note_taken(bytes),
            // If it fails, so does the start of a command.
            Request::OpenStreams { terminals, are_merged } => {
                return streams.open(terminals, are_merged).unwrap_or(());
            }
            Request::Forget { child } => return commands.forget(child),
            Request::Signal { child, signal, to_group } => {
                return commands.signal(child, Signal::new(signal), to_group);
            }
            Request::Input => return streams.add_input(payload),
            Request::OutputTaken { output, bytes } => return streams.note_taken(output, bytes),
            Request::Unwatch { watch } => return drop(self.watches.take(watch)),
            Request::ReadFile { channel, offset, len } => {
                return self.start_transfer(channel, payload, offset, len);
            }
            Request::ReadFiles => return files::send_all(payload, sender),
        };
        self.sender.answer(answer);
    }

    fn act(&mut self, action: Action, on: u16, times @ [_, now]: [u64; 2]) {
        if action != Action::Release {
            return self.counters.act(action, on, times, &mut self.sender);
        }
        let outcome = self.commands.release(on, now);
        if outcome.is_err() {
            self.report_exits();
        }
        self.sender.send(&Reply::Released { child: on, outcome }, &[]);
    }

    /// Carries out the steps that are due. Those of one time are given one time stamp.
    fn keep_schedule(&mut self) {
        let began = sys::now();
        while self.counters.deadline() <= began {
            let times @ [due, _] = [self.counters.deadline(), sys::now()];
            while let Some(step) = self.counters.take_step(due) {
                step.action.inspect(|&action| self.act(action, step.on, times));
            }
        }
    }

    /// Returns 1 if the task has ended already.
    fn watch(&mut self, number: u16, id: u32, is_thread: bool) -> Result<u64, Errno> {
        match if is_thread { Watch::thread(id) } else { Watch::process(id) } {
            Ok(watch) if watch.has_ended() == Ok(false) => {
                *self.watches.slot(number)? = Some(watch);
                Ok(0)
            }
            ended => {
                self.counters.read_at_exit(sys::now(), &mut self.sender);
                ended.map(|_| 1)
            }
        }
    }

    fn start_transfer(&mut self, channel: u8, path: &[u8], offset: u64, len: u64) {
        let started = Transfer::start(path, offset, len).and_then(|transfer| {
            self.transfers.slot(channel.into()).map(|slot| *slot = Some(transfer))
        });
        if let Err(errno) = started {
            self.sender.send(&Reply::FileRead { channel, outcome: Err(errno) }, &[]);
        }
    }

    /// Sends what waits and, if the link has taken that, a chunk of the rings and of each file.
    /// Returns whether it had.
    fn send_some(&mut self, now: u64) -> bool {
        self.sender.write(0);
        if self.sender.is_busy() {
            return false;
        }
        self.rings.send_some(now, &mut self.sender);
        for channel in 0..2 {
            if let Ok(transfer) = self.transfers.get(channel.into())
                && let Some(outcome) = transfer.send_some(channel, &mut self.sender)
            {
                self.transfers.take(channel.into());
                self.sender.send(&Reply::FileRead { channel, outcome }, &[]);
            }
        }
        self.sender.write(0);
        true
    }

    /// Sleeps until there is work, and looks after the tasks. Returns whether the link can be read.
    ///
    /// If the link `had_room` for the rings and files, the outputs get their turn too.
    fn wait(&mut self, deadline: u64, had_room: bool, signals: &Signals) -> Result<bool, Errno> {
        let mut polls = heapless::Vec::<_, { FIXED_POLLS + MOST_WATCHES + MOST_RINGS }>::new();
        let (mut deadline, is_busy) =
            (deadline.min(self.counters.deadline()), self.sender.is_busy());
        if !is_busy {
            let has_files = self.transfers.iter().next().is_some();
            deadline = if has_files { 0 } else { deadline.min(self.rings.deadline()) };
        }
        let mut timeout = deadline.saturating_sub(sys::now());
        let mut add = |poll| polls.push(poll).unwrap_or(());
        add(Poll::new(self.counters.has_room().then_some(0), POLLIN));
        add(Poll::new(Some(signals.descriptor()), POLLIN));
        (0..3).for_each(|stream| add(self.streams.poll(stream, had_room)));
        add(Poll::new(is_busy.then_some(1), POLLOUT));
        let mut watches = 0;
        for (_, watch) in self.watches.iter() {
            add(Poll::new(watch.descriptor(), POLLIN));
            timeout = timeout.min(watch.descriptor().map_or(POLLING_PERIOD, |_| SECOND));
            watches += 1;
        }
        self.rings.descriptors().for_each(|ring| add(Poll::new(Some(ring), POLLIN)));
        sys::poll(&mut polls, timeout);

        if polls[1].is_ready() {
            self.take_signals(signals)?;
        }
        for stream in (0..3).filter(|stream| polls[2 + stream].is_ready()) {
            self.streams.copy(stream, &mut self.sender);
        }
        self.report_ended_tasks(&polls[FIXED_POLLS..]);
        if polls[FIXED_POLLS + watches..].iter().any(|ring| ring.is_ready()) {
            self.rings.hurry(0);
        }
        Ok(polls[0].is_ready())
    }

    /// Fails if one of them ends the agent.
    fn take_signals(&mut self, signals: &Signals) -> Result<(), Errno> {
        while let Some(wake) = signals.take_signal()? {
            match wake {
                Wake::Stop { signal, .. } if self.ignored >> signal.number() & 1 == 0 => {
                    return Err(Errno::EINTR);
                }
                _ => self.report_exits(),
            }
        }
        Ok(())
    }

    fn report_exits(&mut self) {
        let now = sys::now();
        while let Some(exited) = self.commands.reap(now) {
            self.counters.read_at_exit(now, &mut self.sender);
            self.streams.drain(&mut self.sender);
            self.sender.send(&exited, &[]);
        }
    }

    fn report_ended_tasks(&mut self, polls: &[Poll]) {
        let mut watches = self.watches.iter().zip(polls);
        let ended = watches.find(|((_, watch), poll)| match watch.descriptor() {
            Some(_) => poll.is_ready(),
            None => watch.has_ended() != Ok(false),
        });
        let Some(watch) = ended.map(|((number, _), _)| number) else { return };
        drop(watches);
        let time = sys::now();
        self.watches.take(watch);
        self.counters.read_at_exit(time, &mut self.sender);
        self.sender.send(&Reply::TaskEnded { watch, time }, &[]);
    }
}
