//! The top-down cause of each function, where the emulated PMU's rates follow the code.

use super::fakepmu;
use crate::program::Printed;

/// `why` by itself would take a long run to see as much, since it spreads fewer samples over more levels.
pub(crate) fn why_gives_each_its_own_cause() {
    fakepmu::reset();
    // With the CPUs any other way, the emulator drops up to a quarter of the samples, and `why` says so.
    let Printed { rows, .. } = Printed::by_shell(
        "taskset -c 1 pmuscope record --topdown -o /tmp/why.data -- taskset -c 0 guest-checks work functions 3
         pmuscope why -i /tmp/why.data --format jsonl -o -
         pmuscope report -i /tmp/why.data --format jsonl --percent-limit 15; rm /tmp/why.data",
    );
    // The program is stripped, so its functions are known by their times.
    let findings = rows.iter().filter(|row| row["rule"] == "hot-code");
    let categories = findings.take(2).map(|finding| {
        println!("{}", finding["notes"]);
        let node = rows.iter().find(|row| row["name"] == finding["cause"]);
        node.and_then(|row| row["category"].as_str())
    });
    assert_eq!(categories.collect::<Vec<_>>(), [Some("backend"), Some("frontend")]);
}
