//! Named and nested regions on the threads of a pool, printed as a table.

use pmuscope_region::{Error, Regions};
use rayon::prelude::*;

fn main() -> Result<(), Error> {
    let regions = Regions::open("task-clock,page-faults", "insn_per_cycle")?;
    (1..=40_u64).into_par_iter().for_each(|round| {
        let _round = regions.enter("round");
        let mut numbers: Vec<_> = (0..20_000).map(|index| index * round * 7919 % 10_007).collect();
        let _sort = regions.enter("sort");
        numbers.sort_unstable();
        std::hint::black_box(&numbers);
    });
    println!("{}", regions.report());
    Ok(())
}
