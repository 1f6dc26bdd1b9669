//! The capitals that the tables' lower-case names have lost.

use alloc::string::String;
use alloc::vec::Vec;

/// The words that need more than a capital at their start.
const SPELLINGS: &str = "\
    1G 2M 2T 3m 4K ALU AMX AVX AVX128 AVX256 AVX512 BpTkBranch BW CallRet CISC CLKS CoreIPC CPI CPU \
    CPUs CXL DP DRAM DSB DTLB EPC FB FLOPc FP FSU GFLOPs HP HPKI HWPF IC ICache IFetch ILP IO \
    IpArith IpAssist IpBranch IPC IpCall IpDSB IpFarBranch IpFLOP IpFPArith IpLoad IpMisp \
    IpMispredict IpPause IpStore IpSWPF IpTB IpUnknown ITLB IXU L1D L1I L1MPKI L2HPKI L2MPKI L3MPKI \
    LCP LSD MBA MITE MLP MPKI MS MUX NT OOO PKI PMM RFO ROB SMC SMT SoC SP SQ STLB TBpC TK TLB UC \
    UopPI UpC UPI UpTB";

/// `icache_misses` gives `ICache_Misses`. Nothing but the case changes.
pub(super) fn capitalized(name: &str) -> String {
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
