//! Intel's and AMD's cores, after Linux's `arch/x86/events`.
//!
//! Each design is written as its changes to an earlier one.

use super::{DYNAMIC_TYPE, File, Layout, RAW_TYPE};
use crate::model::Model;

const ANY_THREAD: File = ("any", "config:21");
const OFFCORE: File = ("offcore_rsp", "config1:0-63");
const LOAD_LATENCY: File = ("ldlat", "config1:0-15");
const FRONTEND: File = ("frontend", "config1:0-23");
/// What version 6 of the architectural PMU adds.
const VERSION_6: &[File] = &[("umask", "config:8-15,40-47"), ("eq", "config:36")];

const MEM_LOADS: File = ("mem-loads", "event=0xcd,umask=0x1,ldlat=3");
const STALLED_FRONTEND: File = ("stalled-cycles-frontend", "event=0x0e,umask=0x01,inv=1,cmask=1");
/// Reference cycles from Golden Cove and Gracemont on, where general counters can count them too.
const REF_CYCLES: File = ("ref-cycles", "event=0x3c,umask=0x01");

/// Intel's PMUs, after `intel/core.c`.
pub(super) fn intel(model: &Model) -> Vec<Layout> {
    let mut layouts = if model.units.get("cpu_core").is_some() {
        hybrid(model)
    } else {
        vec![uniform(&model.design)]
    };
    let smi: &[File] = if model.design == "bonnell" { &[] } else { &[("smi", "event=0x04")] };
    layouts.push(Layout::msr_after(&layouts).aliases(smi));
    layouts
}

fn uniform(model: &str) -> Layout {
    match model {
        "nehalemep" | "nehalemex" | "westmereep-dp" | "westmereep-sp" | "westmereex" => nehalem(),
        "sandybridge" | "jaketown" => sandy_bridge(),
        "ivybridge" | "ivytown" => ivy_bridge(),
        "haswell" | "haswellx" | "broadwell" | "broadwellde" | "broadwellx" => haswell(),
        "skylake" | "skylakex" | "cascadelakex" => haswell().formats(&[FRONTEND]),
        "icelake" | "tigerlake" | "rocketlake" => sunny_cove(),
        "icelakex" => with_lock_elision(sunny_cove()),
        "sapphirerapids" | "emeraldrapids" | "graniterapids" => with_transactions(golden_cove()),

        "bonnell" => architectural(2).threads(2).formats(&[ANY_THREAD]),
        "silvermont" => silvermont(),
        "knightslanding" => silvermont().threads(4),
        "goldmont" => silvermont().counters(4, 3),
        "goldmontplus" => goldmont_plus(),
        "elkhartlake" | "snowridgex" => tremont(),
        "alderlaken" => gracemont(),
        "sierraforest" | "grandridge" => crestmont(),
        "clearwaterforest" => skymont(),
        _ => lion_cove(),
    }
}

fn hybrid(model: &Model) -> Vec<Layout> {
    let (performance, efficient) = match model.design.as_str() {
        "alderlake" => (golden_cove(), gracemont()),
        "meteorlake" => (golden_cove(), crestmont()),
        _ => (lion_cove(), skymont()),
    };
    let low_power = model.units.get("cpu_lowpower").map(|_| crestmont());
    let mut cores =
        vec![performance.named("cpu_core", RAW_TYPE), efficient.named("cpu_atom", DYNAMIC_TYPE)];
    cores.extend(low_power.map(|core| core.named("cpu_lowpower", DYNAMIC_TYPE + 1)));
    cores
}

fn architectural(general_counters: u8) -> Layout {
    Layout::cpu(general_counters, 3)
        .formats(&[
            ("event", "config:0-7"),
            ("umask", "config:8-15"),
            ("edge", "config:18"),
            ("pc", "config:19"),
            ("inv", "config:23"),
            ("cmask", "config:24-31"),
        ])
        .aliases(&[
            ("cpu-cycles", "event=0x3c"),
            ("instructions", "event=0xc0"),
            ("ref-cycles", "event=0x00,umask=0x03"),
            ("bus-cycles", "event=0x3c,umask=0x01"),
            ("cache-references", "event=0x2e,umask=0x4f"),
            ("cache-misses", "event=0x2e,umask=0x41"),
            ("branch-instructions", "event=0xc4"),
            ("branch-misses", "event=0xc5"),
        ])
}

/// What Nehalem to Skylake share.
fn four_counter_core() -> Layout {
    architectural(4).threads(2).formats(&[ANY_THREAD, OFFCORE, LOAD_LATENCY])
}

fn nehalem() -> Layout {
    four_counter_core().aliases(&[
        ("mem-loads", "event=0x0b,umask=0x10,ldlat=3"),
        STALLED_FRONTEND,
        ("stalled-cycles-backend", "event=0xb1,umask=0x3f,inv=1,cmask=1"),
    ])
}

fn sandy_bridge() -> Layout {
    ivy_bridge().aliases(&[("stalled-cycles-backend", "event=0xb1,umask=0x01,inv=1,cmask=1")])
}

fn ivy_bridge() -> Layout {
    let stores = ("mem-stores", "event=0xcd,umask=0x2");
    four_counter_core().aliases(&[MEM_LOADS, stores, STALLED_FRONTEND])
}

fn haswell() -> Layout {
    let stores = ("mem-stores", "event=0xd0,umask=0x82");
    with_lock_elision(four_counter_core().aliases(&[MEM_LOADS, stores]))
}

fn sunny_cove() -> Layout {
    let core = architectural(8).counters(8, 4).threads(2);
    core.formats(&[OFFCORE, LOAD_LATENCY, FRONTEND]).aliases(&[
        MEM_LOADS,
        ("mem-stores", "event=0xd0,umask=0x82"),
        ("slots", "event=0x00,umask=0x4"),
        ("topdown-retiring", "event=0x00,umask=0x80"),
        ("topdown-bad-spec", "event=0x00,umask=0x81"),
        ("topdown-fe-bound", "event=0x00,umask=0x82"),
        ("topdown-be-bound", "event=0x00,umask=0x83"),
    ])
}

fn golden_cove() -> Layout {
    sunny_cove().aliases(&[
        REF_CYCLES,
        ("mem-loads-aux", "event=0x03,umask=0x82"),
        ("mem-stores", "event=0xcd,umask=0x2"),
        ("topdown-heavy-ops", "event=0x00,umask=0x84"),
        ("topdown-br-mispredict", "event=0x00,umask=0x85"),
        ("topdown-fetch-lat", "event=0x00,umask=0x86"),
        ("topdown-mem-bound", "event=0x00,umask=0x87"),
    ])
}

fn lion_cove() -> Layout {
    golden_cove().counters(10, 4).threads(1).formats(VERSION_6)
}

fn silvermont() -> Layout {
    architectural(2).formats(&[ANY_THREAD, OFFCORE])
}

fn goldmont_plus() -> Layout {
    architectural(4).formats(&[OFFCORE])
}

fn tremont() -> Layout {
    goldmont_plus().aliases(&[
        ("topdown-retiring", "event=0xc2,umask=0x0"),
        ("topdown-bad-spec", "event=0x73,umask=0x6"),
        ("topdown-fe-bound", "event=0x71,umask=0x0"),
        ("topdown-be-bound", "event=0x74,umask=0x0"),
    ])
}

fn gracemont() -> Layout {
    tremont().counters(6, 3).formats(&[LOAD_LATENCY]).aliases(&[
        REF_CYCLES,
        ("mem-loads", "event=0xd0,umask=0x5,ldlat=3"),
        ("mem-stores", "event=0xd0,umask=0x6"),
        ("topdown-bad-spec", "event=0x73,umask=0x0"),
    ])
}

fn crestmont() -> Layout {
    let core = gracemont().counters(8, 3).formats(&[("snoop_rsp", "config1:0-63")]);
    core.aliases(&[("topdown-retiring", "event=0x72,umask=0x0")])
}

fn skymont() -> Layout {
    crestmont().counters(8, 7).formats(VERSION_6).aliases(&[
        ("topdown-retiring", "event=0xc2,umask=0x02"),
        ("topdown-fe-bound", "event=0x9c,umask=0x01"),
        ("topdown-be-bound", "event=0xa4,umask=0x02"),
    ])
}

/// Adds the RTM half of TSX.
fn with_transactions(core: Layout) -> Layout {
    core.formats(&[("in_tx", "config:32"), ("in_tx_cp", "config:33")]).aliases(&[
        ("cycles-t", "event=0x3c,in_tx=1"),
        ("cycles-ct", "event=0x3c,in_tx=1,in_tx_cp=1"),
        ("tx-start", "event=0xc9,umask=0x1"),
        ("tx-commit", "event=0xc9,umask=0x2"),
        ("tx-abort", "event=0xc9,umask=0x4"),
    ])
}

/// Adds all of TSX.
fn with_lock_elision(core: Layout) -> Layout {
    with_transactions(core).aliases(&[
        ("el-start", "event=0xc8,umask=0x1"),
        ("el-commit", "event=0xc8,umask=0x2"),
        ("el-abort", "event=0xc8,umask=0x4"),
    ])
}

/// AMD's PMUs, after `amd/core.c`.
pub(super) fn amd(model: &str) -> Vec<Layout> {
    let core = match model {
        "amdzen1" => zen().aliases(&[
            ("stalled-cycles-frontend", "event=0x87,umask=0x02"),
            ("stalled-cycles-backend", "event=0x87,umask=0x01"),
        ]),
        "amdzen2" | "amdzen3" => zen2(),
        _ => zen2().aliases(&[("ref-cycles", "event=0x120,umask=0x01")]),
    };
    vec![core, Layout::msr_after(&[]).aliases(&[("irperf", "event=0x06")])]
}

fn zen() -> Layout {
    Layout::cpu(6, 0)
        .threads(2)
        .formats(&[
            ("event", "config:0-7,32-35"),
            ("umask", "config:8-15"),
            ("edge", "config:18"),
            ("inv", "config:23"),
            ("cmask", "config:24-31"),
        ])
        .aliases(&[
            ("cpu-cycles", "event=0x76"),
            ("instructions", "event=0xc0"),
            ("branch-instructions", "event=0xc2"),
            ("branch-misses", "event=0xc3"),
            ("cache-references", "event=0x60,umask=0xff"),
            ("cache-misses", "event=0x64,umask=0x09"),
        ])
}

fn zen2() -> Layout {
    zen().aliases(&[("stalled-cycles-frontend", "event=0xa9")])
}
