//! Builds a metric with Rust's operators, and counts a region with it.

use pmuscope_core::{Catalog, Machine, MetricDefinition, Planner, Scope};
use pmuscope_expr::{d_ratio, event};
use pmuscope_region::{Direct, Region};
use pmuscope_sys::Linux;

fn main() -> Result<(), Box<dyn std::error::Error>> {
    let (minor, major) = (event("minor-faults"), event("major-faults"));
    let formula = d_ratio(minor.clone(), minor + major).to_formula()?;
    let mut metrics = [MetricDefinition::new("minor_share", &formula).with_unit(100.0, "%")];

    let linux = Linux::new();
    let machine = Machine::discover(&linux)?;
    let catalog = Catalog::new(&machine).with_metrics(&mut metrics);
    let mut planner = Planner::new(catalog, &linux, Scope::Tasks)?;
    planner.add_metrics("minor_share")?;
    let plan = planner.finish()?;

    let mut region = Region::with_plan(Direct::new(&plan), &plan)?;
    let lap = region.enter();
    std::hint::black_box(vec![1_u8; 1 << 22]);
    drop(lap);
    region.results()?.rows().for_each(|row| println!("{row}"));
    Ok(())
}
