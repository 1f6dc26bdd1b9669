//! The top-down cause of each function, where the emulated PMU's rates follow the code.

use super::fakepmu;
use crate::program::Printed;

pub(crate) fn why_gives_each_its_own_cause() {
    fakepmu::reset();
    let why = "why --save /tmp/why.data --format jsonl -o - -- guest-checks work functions 3";
    let findings = Printed::by(why).rows;
    let report = "pmuscope report -i /tmp/why.data --format jsonl -g none --percent-limit 20";
    let nodes = Printed::by_shell(&format!("{report} --no-children; rm /tmp/why.data")).rows;
    for (function, category) in [("wait_for_data", "backend"), ("wait_for_code", "frontend")] {
        let symbol = format!("guest_checks::x86::work::{function}");
        let finding = findings.iter().find(|row| row["symbol"] == *symbol);
        let finding = finding.unwrap_or_else(|| panic!("{findings:#?}"));
        let node = nodes.iter().find(|row| row["name"] == finding["cause"]);
        println!("{finding}");
        assert_eq!(node.map(|row| &row["category"]), Some(&category.into()));
    }
}
