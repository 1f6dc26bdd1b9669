//! Counts the sorting in a loop, and not the filling.

use pmuscope_region::{Error, Region};

fn main() -> Result<(), Error> {
    let mut region = Region::open("task-clock,branch-misses", "insn_per_cycle")?;
    for round in 1..=10_u64 {
        let mut numbers: Vec<_> = (0..100_000).map(|index| index * round * 7919 % 10_007).collect();
        let _lap = region.enter();
        numbers.sort_unstable();
        std::hint::black_box(&numbers);
    }
    println!("{} laps", region.laps());
    region.results()?.rows().for_each(|row| println!("{row}"));
    Ok(())
}
