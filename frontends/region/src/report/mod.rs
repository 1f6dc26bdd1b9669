//! A copy of some regions' laps: their totals by name and by thread, printed and saved.

mod output;

use alloc::collections::BTreeMap;
use alloc::string::{String, ToString};
use alloc::vec;
use alloc::vec::Vec;
use core::fmt;
use core::time::Duration;
use std::io;
use std::path::Path;

use pmuscope_core::internal::{Coverage, Laps};
use pmuscope_core::{Note, Topdown, Totals};
use pmuscope_report::LapTable;

use crate::opening::Reach;
use crate::planned::Planned;
use crate::regions::ThreadLaps;
pub(crate) use output::write_trees;

/// The laps that had ended at one moment.
///
/// It displays as a table, or as top-down trees if those were asked for. With `{:#}`, each thread's
/// share of a region follows it.
#[derive(Clone, Debug)]
pub struct Report<'p> {
    plan: Planned<'p>,
    regions: Vec<Region>,
    threads: Vec<ThreadLaps>,
    /// Whether it is of [`Regions`](crate::Regions).
    is_named: bool,
}

/// The laps of one name, on all threads.
#[derive(Clone, Debug)]
struct Region {
    name: String,
    laps: Laps,
    coverage: Coverage,
    /// Each thread that entered it, and where that has it, by their positions.
    shares: Vec<(usize, usize)>,
}

impl<'p> Report<'p> {
    pub(crate) fn of_one(plan: Planned<'p>, laps: Laps, coverage: Coverage) -> Self {
        let region = Region { name: String::new(), laps, coverage, shares: Vec::new() };
        Self { plan, regions: vec![region], threads: Vec::new(), is_named: false }
    }

    /// `cpu_time` is the process's, but for what threads other than the first had used at the start.
    pub(crate) fn of_threads(
        plan: Planned<'p>,
        threads: Vec<ThreadLaps>,
        cpu_time: Duration,
    ) -> Self {
        let (mut regions, mut positions) = (Vec::<Region>::new(), BTreeMap::new());
        for (thread, own) in threads.iter().enumerate() {
            for (at, (name, laps)) in own.regions.iter().enumerate() {
                let position = *positions.entry(name).or_insert(regions.len());
                if let Some(region) = regions.get_mut(position) {
                    region.laps.merge(laps);
                    region.shares.push((thread, at));
                } else {
                    let (name, laps, shares) = (name.clone(), laps.clone(), vec![(thread, at)]);
                    regions.push(Region { name, laps, coverage: Coverage::THREAD, shares });
                }
            }
        }

        // The thread that opened the regions sets up and reports, which is no work of any lap.
        let in_regions = |thread: &ThreadLaps| -> Duration {
            thread.regions.iter().map(|(_, laps)| laps.own_cpu_time(&plan)).sum()
        };
        let times: Vec<_> = (threads.iter().enumerate())
            .map(
                |(at, it)| {
                    if at == 0 { [Duration::ZERO; 2] } else { [it.cpu_time, in_regions(it)] }
                },
            )
            .collect();
        let of_others = cpu_time.saturating_sub(threads.first().map_or(cpu_time, |it| it.cpu_time));
        let counted: Duration = times.iter().map(|[_, counted]| counted).sum();
        for region in &mut regions {
            let own = || region.shares.iter().map(|&(thread, _)| thread);
            let mut reaches = own().map(|thread| threads[thread].reach);
            let reach =
                (reaches.clone().find(|&it| it == Reach::Process { may_miss_threads: true }))
                    .or(reaches.next());
            region.coverage =
                reach.unwrap_or(Reach::Thread).coverage(region.laps.threads(), || {
                    let [all, in_regions] = [0, 1].map(|at| own().map(|it| times[it][at]).sum());
                    let others = of_others.saturating_sub(all);
                    [others, others.saturating_sub(counted.saturating_sub(in_regions))]
                });
        }
        Self { plan, regions, threads, is_named: true }
    }

    /// The totals of each region over all threads, in the order of the threads' first entries.
    pub fn regions(&self) -> impl Iterator<Item = Totals<'_>> {
        self.regions.iter().filter_map(|region| self.totals(region))
    }

    /// The totals of the region with this name over all threads. `None` if it was never entered.
    pub fn region(&self, name: &str) -> Option<Totals<'_>> {
        self.totals(self.regions.iter().find(|region| region.name == name)?)
    }

    /// The totals of each region on each thread that entered it, region by region.
    pub fn by_thread(&self) -> impl Iterator<Item = Totals<'_>> {
        self.regions.iter().flat_map(|region| self.shares(region))
    }

    /// The top-down trees, to be given a region's rows. `None` if none were asked for, or could be had.
    ///
    /// ```
    /// let regions = pmuscope_region::Request::new("", "").topdown(2).regions()?;
    /// drop(regions.enter("sort"));
    /// let report = regions.report();
    /// if let Some((topdown, sort)) = report.topdown().zip(report.region("sort")) {
    ///     for tree in topdown.breakdowns(sort.inclusive()) {
    ///         println!("{:?}", tree.bottleneck().map(|node| node.name()));
    ///     }
    /// }
    /// # Ok::<(), pmuscope_region::Error>(())
    /// ```
    pub fn topdown(&self) -> Option<Topdown<'_>> {
        self.plan.topdown()
    }

    /// Writes a recording of each region's inclusive sums, for `pmuscope diff` and `--import`.
    ///
    /// The recordings of several runs, put one after another in a file, are taken as repeats.
    pub fn save(&self, path: impl AsRef<Path>) -> io::Result<()> {
        if self.regions.is_empty() {
            return Err(io::Error::other("no region was entered, so there is nothing to save"));
        }
        let subject = if self.is_named { "regions" } else { "a region" };
        self.plan.save(path.as_ref(), subject, 0, &|recorder, out| {
            self.regions.iter().try_for_each(|Region { name, laps, coverage, .. }| {
                let snapshot = laps.snapshot(&self.plan, *coverage).map_err(|_| fmt::Error)?;
                let name = if self.is_named { name } else { "region" };
                recorder.add_region(out, name, laps.count(), &snapshot)
            })
        })
    }

    /// Making rows fails only for want of room, and these grow.
    fn totals<'r>(&'r self, region: &'r Region) -> Option<Totals<'r>> {
        Totals::new(&self.plan, &region.name, None, &region.laps, region.coverage).ok()
    }

    fn shares<'r>(&'r self, region: &'r Region) -> impl Iterator<Item = Totals<'r>> {
        region.shares.iter().filter_map(|&(thread, at)| {
            let ThreadLaps { tid, name, regions, .. } = &self.threads[thread];
            let thread = Some((*tid, name.as_str()));
            Totals::new(&self.plan, &region.name, thread, &regions[at].1, region.coverage).ok()
        })
    }
}

impl fmt::Display for Report<'_> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let mut shown = Vec::new();
        for region in &self.regions {
            shown.extend(self.totals(region));
            if f.alternate() {
                shown.extend(self.shares(region));
            }
        }
        if let Some(topdown) = self.topdown() {
            let titles: Vec<_> = shown.iter().map(|it| LapTable::title(it).to_string()).collect();
            let trees = titles.iter().zip(&shown).map(|(title, it)| (&title[..], it.inclusive()));
            write_trees(f, &topdown, trees)?;
        } else if shown.is_empty() {
            f.write_str("\n No region was entered.\n")?;
        } else {
            LapTable(&shown).write(f)?;
        }
        // A thread whose every lap was skipped has no row to say so.
        if self.threads.iter().any(|thread| thread.has_skipped && thread.regions.is_empty()) {
            writeln!(f, " {}", Note::SkippedLaps)?;
        }
        Ok(())
    }
}
