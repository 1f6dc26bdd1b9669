//! What `doctor` prints.

use std::fmt::{self, Write};

use pmuscope_core::Missing;
use pmuscope_format::{JsonObject, grouped, plain};
use pmuscope_host::doctor::{Check, Checkup, PmuKind, TOLERANCE, Verification};
use textwrap::{Options, WordSplitter};

const WIDTH: usize = 100;

/// Writes one screen. What fails for the same cause is listed together, with the fix.
pub fn write_text(
    checkup: &Checkup<'_>,
    verification: Option<&Verification>,
    out: &mut dyn Write,
) -> fmt::Result {
    write_machine(checkup, out)?;
    writeln!(out)?;
    let mut causes = Vec::new();
    for check in checkup.checks() {
        match check.outcome() {
            Ok("") => paragraph(out, "works", check.name())?,
            Ok(detail) => paragraph(out, "works", &format!("{}: {detail}", check.name()))?,
            Err(cause) if causes.contains(&cause) => {}
            Err(cause) => causes.push(cause),
        }
    }
    causes.into_iter().try_for_each(|cause| write_failure(checkup, out, cause))?;
    if !checkup.was_tried {
        writeln!(out, "\n Nothing was tried: this is all that the machine's files tell.")?;
    }
    let Some(verification) = verification else { return Ok(()) };
    writeln!(out)?;
    write_verification_text(verification, out)
}

fn write_machine(checkup: &Checkup<'_>, out: &mut dyn Write) -> fmt::Result {
    let machine = checkup.catalog.machine();
    let cpu = [
        checkup.cpu_name.clone(),
        Some(machine.identity().id().to_owned()).filter(|id| !id.is_empty()),
        Some(format!("CPUs {}", machine.online_cpus())),
        machine.is_smt_active().then(|| "SMT".into()),
        machine.identity().is_virtualized().then(|| "under a hypervisor".into()),
    ];
    let kernel = [
        checkup.release.as_ref().map(|release| format!("Linux {release}")),
        machine.paranoid().map(|level| format!("perf_event_paranoid {level}")),
        checkup.capabilities.as_ref().map(|held| match held.as_slice() {
            [] => "this user has no CAP_PERFMON".into(),
            _ => format!("this user has {}", held.join(" and ")),
        }),
    ];
    paragraph(out, "CPU", &joined(cpu.into_iter().flatten()))?;
    paragraph(out, "Kernel", &joined(kernel.into_iter().flatten()))?;
    let (cores, others): (Vec<_>, _) =
        checkup.families().into_iter().partition(|family| family.first.is_core());
    cores.iter().try_for_each(|core| paragraph(out, "Core", &describe_core(core)))?;
    let others = others.iter().map(|family| match family.instances {
        1 => family.name().to_owned(),
        instances => format!("{} x{instances}", family.name()),
    });
    paragraph(out, "PMUs", &joined(others))
}

fn write_failure(checkup: &Checkup<'_>, out: &mut dyn Write, cause: Missing) -> fmt::Result {
    let failed = checkup.checks().iter().filter(|check| check.outcome() == Err(cause));
    paragraph(out, "FAILS", &joined(failed.map(Check::name).map(str::to_owned)))?;
    paragraph(out, "  why", &cause.to_string())?;
    // A command must not be broken across lines.
    if let Some(fix) = cause.remedy() {
        writeln!(out, "   fix   {fix}")?;
    }
    Ok(())
}

/// Writes each count beside the true one, and the conclusion.
pub fn write_verification_text(verification: &Verification, out: &mut dyn Write) -> fmt::Result {
    for reading in &verification.readings {
        let pmu = reading.pmu.as_ref().map(|pmu| format!(" on {pmu}")).unwrap_or_default();
        let (verdict, finding) = match (reading.counted, reading.error()) {
            (Ok(counted), Some(error)) => (
                if reading.is_right() == Some(true) { "right" } else { "WRONG" },
                format!(
                    "counted {} of {} ({:+.3}%)",
                    grouped(counted),
                    grouped(reading.expected),
                    error * 100.0
                ),
            ),
            (counted, _) => ("untried", counted.err().map(|it| it.to_string()).unwrap_or_default()),
        };
        paragraph(out, verdict, &format!("{}{pmu}: {finding}", reading.event))?;
    }
    writeln!(out, "\n {} The tolerance is {}%.", verification.conclusion(), TOLERANCE * 100.0)
}

fn describe_core(core: &PmuKind<'_>) -> String {
    let counters = match core.capacity {
        Some(it) if it.free == it.offered => format!(": {} general counters", it.free),
        Some(it) => format!(": {} of {} general counters are free", it.free, it.offered),
        None => String::new(),
    };
    format!("{} on CPUs {}{counters}", core.name(), core.first.cpus())
}

fn joined(parts: impl Iterator<Item = String>) -> String {
    parts.collect::<Vec<_>>().join(", ")
}

fn paragraph(out: &mut dyn Write, heading: &str, text: &str) -> fmt::Result {
    let first = format!(" {heading:<8}");
    let rest = " ".repeat(first.len());
    let options = Options::new(WIDTH).word_splitter(WordSplitter::NoHyphenation);
    let options = options.initial_indent(&first).subsequent_indent(&rest);
    writeln!(out, "{}", textwrap::fill(&plain(text).to_string(), options))
}

/// Writes a `machine` row, a `pmu` row for each kind of PMU, and a `check` row for each check.
pub fn write_jsonl(
    checkup: &Checkup<'_>,
    verification: Option<&Verification>,
    out: &mut dyn Write,
) -> fmt::Result {
    let machine = checkup.catalog.machine();
    JsonObject::row(out, "machine")
        .text("cpu", machine.identity().id())
        .text_or_null("name", checkup.cpu_name.as_ref())
        .text("cpus", machine.online_cpus())
        .bare("virtualized", machine.identity().is_virtualized())
        .text_or_null("release", checkup.release.as_ref())
        .bare_or_null("paranoid", machine.paranoid())
        .texts("capabilities", || checkup.capabilities.iter().flatten())
        .end()?;
    for family in checkup.families() {
        JsonObject::row(out, "pmu")
            .text("name", family.name())
            .bare("core", family.first.is_core())
            .bare("instances", family.instances)
            .text("cpus", family.first.cpus())
            .bare_or_null("counters", family.capacity.map(|it| it.offered))
            .bare_or_null("free_counters", family.capacity.map(|it| it.free))
            .end()?;
    }
    checkup.checks().iter().try_for_each(|check| {
        let cause = check.outcome().err();
        JsonObject::row(out, "check")
            .text("name", check.name())
            .bare("works", cause.is_none())
            .text_or_null("detail", check.outcome().ok().filter(|it| !it.is_empty()))
            .text_or_null("cause", cause)
            .text_or_null("fix", cause.and_then(Missing::remedy))
            .end()
    })?;
    let Some(verification) = verification else { return Ok(()) };
    write_verification_jsonl(verification, out)
}

/// Writes a `verification` row for each count, and a `verdict` row.
fn write_verification_jsonl(verification: &Verification, out: &mut dyn Write) -> fmt::Result {
    for reading in &verification.readings {
        JsonObject::row(out, "verification")
            .text("name", reading.event)
            .text_or_null("pmu", reading.pmu.as_ref())
            .number("expected", Some(reading.expected))
            .number("value", reading.counted.ok())
            .bare_or_null("right", reading.is_right())
            .text_or_null("cause", reading.counted.err())
            .end()?;
    }
    JsonObject::row(out, "verdict")
        .bare("believable", verification.is_believable())
        .text("text", verification.conclusion())
        .end()
}
