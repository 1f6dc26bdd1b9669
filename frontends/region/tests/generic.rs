//! A program that counts only generic events. No other test may share its binary.

use std::fs;
use std::path::Path;

use pmuscope_region::Request;
use pmuscope_tests::needs;

#[test]
fn a_program_of_generic_events_links_no_vendor_table() {
    if !needs::perf_events() {
        return;
    }
    let request = Request::generic("page-faults", "insn_per_cycle");
    let (region, regions) = (request.region().unwrap(), request.regions().unwrap());
    drop(regions.enter("nothing"));
    for report in [region.report(), regions.report()] {
        assert!(report.to_string().contains("insn_per_cycle"), "{report}");
    }
    assert_eq!(request.count_command(&["true"]).unwrap().status(), Some(0));

    let program = fs::read(std::env::current_exe().unwrap()).unwrap();
    let folder = Path::new(env!("CARGO_MANIFEST_DIR")).join("../../core/data");
    for (name, is_wanted) in [("common", true), ("x86", false), ("arm64", false), ("riscv", false)]
    {
        let table = fs::read(folder.join(name).with_extension("table")).unwrap();
        assert_eq!(memchr::memmem::find(&program, &table).is_some(), is_wanted, "{name}");
    }
}
