//! Samples as JSON Lines.

use std::fmt::{self, Display, Write};

use pmuscope_format::{JsonObject, joined, json_string};
use pmuscope_profile::{Event, FieldValue, Sample, Switch, Task};

use super::{SampleWriter, write_seconds};

impl SampleWriter<'_> {
    pub(super) fn write_jsonl(
        &mut self,
        sample: &Sample<'_>,
        event: &Event,
        period: u64,
    ) -> fmt::Result {
        let mut stack = String::new();
        for frame in sample.stack.frames().take(self.format.max_stack.unwrap_or(usize::MAX).max(1))
        {
            let name = json_string(frame.function.bare_name());
            stack += self.frames.get(frame, |text| write!(text, "{name},"))?;
        }
        let mut row = JsonObject::row(&mut self.out, "sample");
        add_heading(&mut row, sample.task, sample.cpu, sample.time_ns)
            .text_or_null("event", event.name())
            .bare("period", period)
            .bare("stack", format_args!("[{}]", stack.trim_end_matches(',')));
        if sample.fields(event).next().is_some() {
            let fields = || sample.fields(event).map(|(name, value)| member(name, value));
            row.bare("fields", format_args!("{{{}}}", joined(fields, ",")));
        }
        row.end()
    }

    pub(super) fn write_switch_jsonl(&mut self, switch: &Switch<'_>) -> fmt::Result {
        let mut row = JsonObject::row(&mut self.out, "switch");
        add_heading(&mut row, switch.task, switch.cpu, switch.time_ns)
            .text("state", switch.state.name())
            .end()
    }
}

fn add_heading<'r, 'o>(
    row: &'r mut JsonObject<'o>,
    task: Task<'_>,
    cpu: Option<u32>,
    time_ns: u64,
) -> &'r mut JsonObject<'o> {
    let time = (time_ns > 0).then(|| fmt::from_fn(move |f| write_seconds(f, time_ns, 0, true)));
    let known = |id: i32| (id >= 0).then_some(id);
    row.bare_or_null("time", time)
        .text_or_null("comm", task.comm)
        .bare_or_null("pid", known(task.pid))
        .bare_or_null("tid", known(task.tid))
        .bare_or_null("cpu", cpu)
}

/// An address is a text, as many readers of JSON would round it.
fn member(name: &str, value: FieldValue<'_>) -> impl Display {
    fmt::from_fn(move |f| {
        write!(f, "{}:", json_string(name))?;
        match &value {
            FieldValue::Number(number) => number.fmt(f),
            FieldValue::List(numbers) => write!(f, "[{}]", joined(|| numbers.iter(), ",")),
            FieldValue::Address(_) | FieldValue::Text(_) => json_string(&value).fmt(f),
        }
    })
}
