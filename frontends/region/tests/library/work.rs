//! Work whose counts are known.

use std::hint::black_box;

use pmuscope_region::{Missing, Results};

/// Takes so many page faults, and one or two more for the block itself.
///
/// The C library maps so large a block afresh, and each of these parts has a huge page to itself.
pub(crate) fn fault(times: usize) {
    const PART: usize = 4 << 20;
    let mut block = black_box(Box::<[u8]>::new_uninit_slice((times + 32) * PART));
    (1..=times).for_each(|part| _ = block[part * PART].write(1));
    black_box(block);
}

pub(crate) fn value(results: &Results<'_>, name: &str) -> Result<f64, Missing> {
    results.row(name).unwrap().value()
}
