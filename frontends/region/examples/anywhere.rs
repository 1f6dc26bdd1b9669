//! Counts on any target. Where that cannot be done, as on macOS, Windows and wasm, the rows say why.

use pmuscope_region::{Error, Request};

fn main() -> Result<(), Error> {
    let request = Request::generic("page-faults", r"pairs = page\-faults / 2");
    let regions = request.regions()?;
    let lap = regions.enter("fill");
    std::hint::black_box(vec![1_u8; 1 << 20]);
    drop(lap);
    for totals in regions.report().regions() {
        totals.inclusive().rows().for_each(|row| println!("{row}"));
    }
    Ok(())
}
