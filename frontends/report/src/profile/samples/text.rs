//! Samples in the layout of `perf script`.

use std::fmt::{self, Write};

use pmuscope_format::{plain, width};
use pmuscope_profile::{Event, Sample, StackFrame, Switch, Task, ThreadState};

use super::fields::Field;
use super::{SampleFields, SampleWriter, write_seconds};

impl SampleWriter<'_> {
    pub(super) fn write_text(
        &mut self,
        sample: &Sample<'_>,
        event: &Event,
        period: u64,
    ) -> fmt::Result {
        let (fields, tracepoint) = (self.format.fields, event.tracepoint());
        let most = self.format.max_stack.unwrap_or(usize::MAX);
        let has_stack = event.has_stacks() && most > 0;
        let has_ip = fields.has(Field::Ip, has_stack || tracepoint.is_none());
        self.write_heading(sample.task, sample.cpu, sample.time_ns, has_stack && has_ip)?;
        let out = &mut self.out;
        let name = event.name().filter(|_| fields.has(Field::Event, true));
        let widest = sample.events().iter().filter_map(|it| Some(it.name()?.len())).max();
        // perf pads between the period and the name, and inferno then finds no period.
        let padding = name.zip(widest).map_or(0, |(name, widest)| widest - name.len());
        write!(out, "{:padding$}", "")?;
        if fields.has(Field::Period, tracepoint.is_none()) {
            write!(out, "{period:10} ")?;
        }
        if let Some(name) = name {
            write!(out, "{}: ", plain(name))?;
        }
        if let Some(format) = tracepoint.filter(|_| fields.has(Field::Trace, true)) {
            write!(out, "{}", plain(format.text(sample.raw)))?;
        }
        if has_ip && has_stack {
            out.push('\n');
            for frame in sample.stack.frames().take(most) {
                out.push_str(self.frames.get(frame, |text| {
                    text.push('\t');
                    write_frame(text, fields, frame, frame.address)?;
                    text.write_char('\n')
                })?);
            }
        } else if let Some(frame) = sample.stack.self_frame().filter(|_| has_ip) {
            out.push(' ');
            write_frame(out, fields, frame, sample.ip)?;
        }
        out.write_char('\n')
    }

    pub(super) fn write_switch_text(&mut self, switch: &Switch<'_>) -> fmt::Result {
        self.write_heading(switch.task, switch.cpu, switch.time_ns, false)?;
        let direction = match switch.state {
            ThreadState::Running => "IN",
            ThreadState::Runnable => "OUT preempt",
            ThreadState::Waiting => "OUT",
        };
        writeln!(self.out, "PERF_RECORD_SWITCH {direction}")
    }

    /// Above a stack, the command is not padded.
    fn write_heading(
        &mut self,
        task: Task<'_>,
        cpu: Option<u32>,
        time_ns: u64,
        has_stack: bool,
    ) -> fmt::Result {
        let (out, fields, Task { pid, tid, comm, .. }) = (&mut self.out, self.format.fields, task);
        if fields.has(Field::Comm, true) {
            let comm = fmt::from_fn(|f| match comm {
                Some(comm) => f.write_str(comm),
                None => write!(f, ":{tid}"),
            });
            let padding = if has_stack { 0 } else { 16_usize.saturating_sub(width(&comm)) };
            write!(out, "{:padding$}{} ", "", plain(&comm))?;
        }
        match (fields.has(Field::Pid, false), fields.has(Field::Tid, true)) {
            (true, true) => write!(out, "{pid:5}/{tid:<5} ")?,
            (true, false) => write!(out, "{pid:5} ")?,
            (false, true) => write!(out, "{tid:5} ")?,
            (false, false) => {}
        }
        if let Some(cpu) = cpu.filter(|_| fields.has(Field::Cpu, true)) {
            write!(out, "[{cpu:03}] ")?;
        }
        if fields.has(Field::Time, time_ns > 0) {
            write_seconds(out, time_ns, 5, self.format.shows_nanoseconds)?;
            out.push_str(": ");
        }
        Ok(())
    }
}

fn write_frame(
    out: &mut String,
    fields: SampleFields,
    frame: StackFrame<'_>,
    ip: u64,
) -> fmt::Result {
    let function = frame.function;
    write!(out, "{ip:16x}")?;
    if fields.has(Field::Sym, true) {
        write!(out, " {}", plain(function.bare_name()))?;
        // Readers take a last `+0x` for the offset, so a name that has one must get another.
        let offset = function.start().map(|start| frame.address.wrapping_sub(start));
        if function.name().contains("+0x") || offset.is_some() && fields.has(Field::SymOff, true) {
            write!(out, "+{:#x}", offset.unwrap_or(0))?;
        }
    }
    if function.is_inlined() {
        out.push_str(" (inlined)");
    } else if fields.has(Field::Dso, true) {
        write!(out, " ({})", plain(function.path().unwrap_or("[unknown]")))?;
    }
    match frame.line {
        Some((file, number)) => write!(out, "\n  {}:{number}", plain(file)),
        None if fields.has_lines() => out.write_str("\n  ??:0"),
        None => Ok(()),
    }
}
