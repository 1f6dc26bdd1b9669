//! Tells units, events, top-down nodes and other words apart, where their position does not.

#[inline]
pub(super) fn is_unit(word: &str) -> bool {
    matches!(
        word,
        "msec" | "ns" | "us" | "usec" | "ms" | "Joules" | "Watts" | "MiB" | "MB" | "KiB" | "Bytes"
    )
}

/// Whether a word can name an event at all. Some start with a digit, as `9p:9p_client_req`.
pub(super) fn can_be_event(word: &str) -> bool {
    word.bytes().any(|byte| byte.is_ascii_alphabetic())
        && !word.starts_with(['(', '[', '<', '#', '%'])
}

/// Whether a word is more like an event's name than like a word of prose.
pub(super) fn is_like_event(word: &str) -> bool {
    let is_raw = |code: &str| code.len() > 1 && code.bytes().all(|byte| byte.is_ascii_hexdigit());
    let inner = word.trim_end_matches(['.', ':']);
    matches!(
        word,
        "cycles" | "instructions" | "branches" | "faults" | "cs" | "migrations" | "slots"
    ) || word.strip_prefix('r').is_some_and(is_raw)
        || word.starts_with(char::is_alphabetic) && inner.contains(['-', '_', '.', '/', ':'])
}

/// Whether a line's words are the heading of perf's default metrics, as `TopdownL1 (cpu_core)`.
pub(super) fn is_metric_group(words: &str) -> bool {
    words.starts_with("Topdown") || words.starts_with("Pipeline")
}

/// Splits a clock's name from its unit, which followed it before perf 4.19.
pub(super) fn split_old_unit<'l>(name: &'l str, unit: &'l str) -> (&'l str, &'l str) {
    name.strip_suffix(" (msec)").map_or((name, unit), |name| (name, "msec"))
}

/// Whether counts in this unit have no fraction.
pub(super) fn is_whole_unit(unit: &str) -> bool {
    matches!(unit, "" | "ns")
}

/// The nodes that perf named in words before it took them from its tables, and their names there.
pub(super) const IN_WORDS: [(&str, &str); 12] = [
    ("retiring", "retiring"),
    ("bad speculation", "bad_speculation"),
    ("frontend bound", "frontend_bound"),
    ("backend bound", "backend_bound"),
    ("heavy operations", "heavy_operations"),
    ("light operations", "light_operations"),
    ("branch mispredict", "branch_mispredicts"),
    ("machine clears", "machine_clears"),
    ("fetch latency", "fetch_latency"),
    ("fetch bandwidth", "fetch_bandwidth"),
    ("memory bound", "memory_bound"),
    ("core bound", "core_bound"),
];

/// How the names of Intel's, AMD's and Arm's nodes start.
const PREFIXES: [&str; 6] =
    ["tma_", "retiring", "bad_speculation", "frontend_", "backend_", "smt_contention"];

/// The node that a metric's unit and name stand for, as in `%  tma_retiring` or `bad speculation`.
pub(super) fn node(label: &str) -> Option<&str> {
    let label = label.trim();
    let (unit, last_word) = label.rsplit_once([' ', '%']).unwrap_or(("", label));
    let is_share = label.starts_with('%') || unit.starts_with("percent of ");
    if is_share && is_node(last_word) {
        return Some(last_word);
    }
    let words = label.trim_start_matches(['%', ' ']);
    IN_WORDS.iter().find(|(known, _)| known.eq_ignore_ascii_case(words)).map(|&(_, name)| name)
}

/// Whether a line of `-x` or `-j` may have a percentage. Their only other percent sign is an
/// error's.
pub(super) fn has_percentage(line: &str) -> bool {
    memchr::memchr(b'%', line.as_bytes()).is_some() || line.contains("percent of ")
}

pub(super) fn is_node(name: &str) -> bool {
    PREFIXES.iter().any(|prefix| name.starts_with(prefix))
        && !name.starts_with("tma_info_")
        && name.bytes().all(|byte| byte.is_ascii_alphanumeric() || byte == b'_')
}
