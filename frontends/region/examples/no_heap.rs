//! Counts with no allocator. It also builds with `--no-default-features`.

use pmuscope_region::{Error, Region, RegionStorage, ResultStorage};

fn main() -> Result<(), Error> {
    // Events, metrics, operations, PMUs, CPUs, files and bytes of text: enough for a large server.
    let mut storage = RegionStorage::<16, 16, 256, 512, 1024, 2048, 65536>::default();
    let mut region = Region::open_in("page-faults", "insn_per_cycle", &mut storage)?;
    {
        let _lap = region.enter();
        std::hint::black_box((0..1_000_000_u64).map(std::hint::black_box).sum::<u64>());
    }
    let mut storage = ResultStorage::<16, 16, 16, 1024>::new();
    region.results_in(&mut storage)?.rows().for_each(|row| println!("{row}"));
    Ok(())
}
