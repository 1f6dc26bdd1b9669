//! toplev's names, areas and units for the nodes of the tables.
//!
//! A `path` is the tables' names, from a level-1 node down to the node itself.

use alloc::string::String;
use alloc::vec::Vec;

use super::spelling::capitalized;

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
