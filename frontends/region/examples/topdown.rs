//! Finds what holds a region back.

use pmuscope_region::{Error, Request};

fn main() -> Result<(), Error> {
    let links: Vec<_> = (0..1_usize << 22).map(|at| (at * 1021 + 1) % (1 << 22)).collect();
    let mut region = Request::new("", "").topdown(2).region()?;
    let lap = region.enter();
    std::hint::black_box((0..links.len()).fold(0, |at, _| links[at]));
    drop(lap);
    println!("{}", region.report());
    Ok(())
}
