//! Tests of the reader, on the committed tables whichever features are on.

mod content;
mod damage;
mod layouts;
mod lookup;

extern crate std;

use super::format::Section;
use super::row::Row;
use super::{Model, Table, TableEvent, TableMetric, Unit};

const COMMON: &[u8] = include_bytes!("../../../data/common.table");
const X86: &[u8] = include_bytes!("../../../data/x86.table");
const ARM64: &[u8] = include_bytes!("../../../data/arm64.table");
const RISCV: &[u8] = include_bytes!("../../../data/riscv.table");
const POWERPC: &[u8] = include_bytes!("../../../data/powerpc.table");
const S390: &[u8] = include_bytes!("../../../data/s390.table");

fn unvalidated(bytes: &[u8]) -> Table<'_> {
    Table(Row::first(bytes, Section::Root))
}

fn architectures() -> impl Iterator<Item = Table<'static>> {
    [X86, ARM64, RISCV, POWERPC, S390].into_iter().map(unvalidated)
}

fn models() -> impl Iterator<Item = Model<'static>> {
    architectures().flat_map(Table::models)
}

fn model_for(cpu_id: &str) -> Option<Model<'static>> {
    architectures().find_map(|table| table.model_for(cpu_id))
}

fn cpu(name: &str) -> Model<'static> {
    let mut names = architectures().flat_map(Table::cpu_names);
    names.find(|&(known, _)| known == name).and_then(|(_, id)| model_for(id)).expect(name)
}

fn unit(model: Model<'static>, pmu: &str) -> Unit<'static> {
    model.units().find(|unit| unit.pmu() == pmu).expect(pmu)
}

fn event(model: Model<'static>, name: &str) -> TableEvent<'static> {
    model.units().find_map(|unit| unit.event(name)).expect(name)
}

fn metric(model: Model<'static>, name: &str) -> TableMetric<'static> {
    model.units().find_map(|unit| unit.metric(name)).expect(name)
}
