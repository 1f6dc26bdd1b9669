//! toplev's names, areas and units for the nodes and metrics of the tables.
//!
//! A `path` is the tables' names, from a level-1 node down to the node itself.

/// `tma_icache_misses` gives `ICache_Misses`.
pub fn node_name(name: &str) -> String {
    capitalized(name.strip_prefix("tma_").unwrap_or(name))
}

/// The dotted path of a node, from the tables' names of its ancestors and itself.
pub fn node_path(path: &[&str]) -> String {
    path.iter().map(|name| node_name(name)).collect::<Vec<_>>().join(".")
}

/// The area of the last node of `path`.
///
/// Its `category` is `retiring`, `bad_speculation`, `frontend` or `backend`. Any other is `OTHER`.
pub fn node_area(path: &[&str], category: &str) -> &'static str {
    match category {
        "retiring" => "RET",
        "bad_speculation" => "BAD",
        "frontend" => "FE",
        "backend" => path.get(1).and_then(|name| backend_area(name)).unwrap_or("BE"),
        _ => "OTHER",
    }
}

fn backend_area(level_2_name: &str) -> Option<&'static str> {
    level_2_name.split('_').find_map(|word| match word {
        "mem" | "memory" => Some("BE/Mem"),
        "core" | "cpu" => Some("BE/Core"),
        _ => None,
    })
}

/// The unit of the last node of `path`. Outside Intel's tables it is always `% Slots`.
pub fn node_unit(path: &[&str]) -> &'static str {
    match path {
        [.., "tma_ms_switches"] => "% Clocks_est",
        // Under `tma_core_bound` on the efficiency cores, which count slots throughout.
        [.., "tma_allocation_restriction"] => "% Slots",
        [_, "tma_memory_bound", _] => "% Stalls",
        [_, "tma_fetch_latency" | "tma_memory_bound" | "tma_core_bound", _, ..] => "% Clocks",
        [_, "tma_fetch_bandwidth", _, ..] => "% Slots_est",
        [_, _, "tma_fp_arith", ..] => "% Uops",
        _ => "% Slots",
    }
}

/// The areas under `Info` that are more than one word.
const LONG_AREAS: &str = "\
    Arith_Inst_Mix Bad_Spec Botlnk.L0 Botlnk.L2 Br_Inst_Mix Br_Mispredict_Bound Buffer_Stalls \
    Ifetch_Miss_Bound Inst_Mix Load_Miss_Bound Load_Store_Bound Machine_Clear_Bound \
    Mem_Exec_Blocks Mem_Exec_Bound Mem_Mix Memory.Core Memory.Latency Memory.Mix Memory.Prefetches \
    Memory.SoC Memory.TLB Uop_Mix";

/// What toplev calls a metric of the tables.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct MetricLabel {
    /// The area, such as `Info.Thread`.
    pub area: String,
    /// The name, such as `IPC`.
    pub name: String,
    /// The unit, such as `Metric`.
    pub unit: String,
}

impl MetricLabel {
    /// The label of a metric with this name and unit in the tables. Only Intel's `tma_` names are
    /// changed.
    pub fn new(table_name: &str, table_unit: Option<&str>) -> Self {
        let (area, name) = if let Some(rest) = table_name.strip_prefix("tma_info_") {
            info_area_and_name(rest)
        } else if let Some(rest) = table_name.strip_prefix("tma_bottleneck_") {
            ("Bottleneck".into(), capitalized(rest))
        } else {
            ("Info".into(), table_name.into())
        };
        let unit = table_unit.filter(|unit| !unit.is_empty()).unwrap_or(default_unit(&name)).into();
        Self { area, name, unit }
    }
}

fn info_area_and_name(rest: &str) -> (String, String) {
    let long = LONG_AREAS.split(' ').find_map(|area| {
        let prefix = format!("{}_", area.replace('.', "_").to_ascii_lowercase());
        Some((area.into(), rest.strip_prefix(&prefix)?))
    });
    match long.or_else(|| rest.split_once('_').map(|(area, name)| (capitalized(area), name))) {
        Some((area, name)) => (format!("Info.{area}"), capitalized(name)),
        None => ("Info".into(), capitalized(rest)),
    }
}

fn default_unit(name: &str) -> &'static str {
    match name {
        "Instructions" | "Slots" => "Count",
        "Time" => "Seconds",
        _ if name.ends_with("CLKS") => "Count",
        _ => "Metric",
    }
}

/// The words that need more than a capital at their start.
const SPELLINGS: &str = "\
    1G 2M 2T 3m 4K ALU AMX AVX AVX128 AVX256 AVX512 BpTkBranch BW CallRet CISC CLKS CoreIPC CPI CPU \
    CPUs CXL DP DRAM DSB DTLB EPC FB FLOPc FP FSU GFLOPs HP HPKI HWPF IC ICache IFetch ILP IO \
    IpArith IpAssist IpBranch IPC IpCall IpDSB IpFarBranch IpFLOP IpFPArith IpLoad IpMisp \
    IpMispredict IpPause IpStore IpSWPF IpTB IpUnknown ITLB IXU L1D L1I L1MPKI L2HPKI L2MPKI L3MPKI \
    LCP LSD MBA MITE MLP MPKI MS MUX NT OOO PKI PMM RFO ROB SMC SMT SoC SP SQ STLB TBpC TK TLB UC \
    UopPI UpC UPI UpTB";

/// `icache_misses` gives `ICache_Misses`. Nothing but the case changes.
fn capitalized(name: &str) -> String {
    name.split('_').map(capitalized_word).collect::<Vec<_>>().join("_")
}

fn capitalized_word(word: &str) -> String {
    let listed = SPELLINGS.split(' ').find(|spelling| spelling.eq_ignore_ascii_case(word));
    let mut word = String::from(listed.unwrap_or(word));
    if let Some(initial) = word.get_mut(..1) {
        initial.make_ascii_uppercase();
    }
    word
}
