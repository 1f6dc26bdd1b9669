//! Bytes that are not what the generator wrote.

use core::fmt::Write;

use super::std::format;
use super::std::string::{String, ToString};
use super::{COMMON, RISCV, S390, unvalidated};
use crate::table::directory::Entry;
use crate::table::format::{DIRECTORY_AT, ENTRY_LENGTH, Section, VERSION_AT};
use crate::table::{Table, Unit};

/// A damaged count can run to billions, so a walk looks only at the start of each list.
const FEW: usize = 3;

fn refusal(bytes: &[u8]) -> String {
    Table::from_bytes(bytes).unwrap_err().to_string()
}

fn with_byte(table: &[u8], at: usize, byte: u8) -> impl AsRef<[u8]> {
    let mut bytes = table.to_vec();
    bytes[at] = byte;
    bytes
}

/// Calls every accessor, and returns what they said.
fn walk(table: Table<'_>) -> String {
    let cpu_id = "0x602-0x3-0x0";
    let mut said = format!("{:?}", (table.source(), table.cpu_names().next()));
    for model in table.models().take(FEW).chain(table.model_for(cpu_id)) {
        for it in model.layouts().take(FEW) {
            let counts = (it.general_counters(), it.fixed_counters(), it.threads_per_core());
            let files = (it.formats().next(), it.aliases().next());
            let layout = (it, it.pmu_type(), it.is_core(), it.slots(), counts, files);
            write!(said, "{layout:?}").unwrap();
        }
        said.extend(model.units().take(FEW).chain(table.system_units().take(FEW)).map(walk_unit));
    }
    said
}

fn walk_unit(unit: Unit<'_>) -> String {
    let events = unit.events().take(FEW).chain(unit.event("cycles")).map(|it| {
        let texts = (it, it.topic(), it.description(), it.unit(), it.terms().next());
        let numbers = (it.scale(), it.counters(), it.retirement_latency(), it.sample_period());
        format!("{:?}", (texts, numbers, it.is_deprecated(), it.has_erratum(), it.is_precise()))
    });
    let metrics = unit.metrics().take(FEW).chain(unit.metric("cpi")).map(|it| {
        let texts = (it, it.formula(), it.threshold(), it.description(), it.unit());
        let lists = (it.groups().next(), it.sample_with().next());
        format!("{:?}", (texts, lists, it.scale(), it.constraint()))
    });
    let nodes = unit.nodes().take(FEW).map(|(it, metric)| {
        let texts = (metric, it.parent(), it.meaning(), it.advice(), it.sample_with().next());
        let texts =
            (texts, it.count_next().next(), it.sharing_advice(), it.sharing_events().next());
        let flags = (it.base_level(), it.overlaps(), metric.is_approximation());
        format!("{:?}", (texts, flags, it.level(), it.category(), it.share_scale()))
    });
    events.chain(metrics).chain(nodes).chain([unit.accepts_identifier("id").to_string()]).collect()
}

#[test]
fn alignment_does_not_matter() {
    let shifted = [&[0], S390].concat();
    assert_eq!(walk(Table::from_bytes(&shifted[1..]).unwrap()), walk(unvalidated(S390)));
}

#[test]
fn refusals_name_their_cause() {
    let changed = |at, byte| refusal(with_byte(COMMON, at, byte).as_ref());
    let texts_at = Entry::of(COMMON, Section::Bytes).rows_at() as usize;
    let name_at = COMMON.windows(5).position(|text| text == b"dummy").unwrap();

    assert_eq!(refusal(b"[{\"EventName\": 1}]"), "not a pmuscope event table");
    assert_eq!(refusal(&COMMON[..100]), "the table is cut short");
    assert!(refusal(&[COMMON, b"\n"].concat()).contains("after the end"));
    assert!(changed(VERSION_AT, 99).contains("format version 99"));
    assert!(changed(DIRECTORY_AT + 7, 1).ends_with("Bytes section has impossible dimensions"));
    assert!(changed(texts_at, 0xff).ends_with("text that is not UTF-8"));
    assert!(changed(name_at, b'z').ends_with("out of order"));
}

#[test]
fn every_truncation_is_refused() {
    for length in 0..COMMON.len() {
        assert!(Table::from_bytes(&COMMON[..length]).is_err(), "{length}");
    }
}

#[test]
fn accessors_survive_truncation_without_validation() {
    let whole = walk(unvalidated(RISCV));
    for length in (0..RISCV.len() - 8).step_by(97) {
        assert_ne!(walk(unvalidated(&RISCV[..length])), whole);
    }
}

#[test]
fn mutations_are_refused_or_read_without_panic() {
    let mut state = 0x2545_f491_u32;
    let mut random_below = |bound: usize| {
        state ^= state << 13;
        state ^= state >> 17;
        state ^= state << 5;
        state as usize % bound
    };
    let directory_end = DIRECTORY_AT + Section::ALL.len() * ENTRY_LENGTH;
    let (mut accepted, mut refused) = (0, 0);
    for table in [COMMON, RISCV].repeat(400) {
        // The directory is a small part of a table, and the part that can do most harm.
        let reach = [directory_end, table.len()][random_below(2)];
        let at = random_below(reach);
        let bytes = with_byte(table, at, table[at] ^ 1 << random_below(8));
        let said = walk(unvalidated(bytes.as_ref()));
        if let Ok(table) = Table::from_bytes(bytes.as_ref()) {
            assert_eq!(walk(table), said);
            accepted += 1;
        } else {
            refused += 1;
        }
    }
    assert!(accepted > 100 && refused > 100, "{accepted} accepted, {refused} refused");
}
