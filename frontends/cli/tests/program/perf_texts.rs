//! What the real perf prints of a recording, against the report of the recording itself.

use std::collections::BTreeMap;

use pmuscope_tests::needs;

use crate::known_program::{Known, WITH_FRAME_POINTERS};

/// Everything that a software event's sample can hold, for `-F` to choose from.
const RECORD: &str = "perf record -q -N -o perf.data -e page-faults:u -c 1 -k mono --sample-cpu \
    -d -W --phys-data --data-page-size --code-page-size --user-regs -I";

fn recorded(flags: &str) -> Option<Known> {
    let known = Known::beside_perf(WITH_FRAME_POINTERS);
    let known = known.filter(|_| needs::root())?;
    known.run(&format!("{RECORD} {flags} ./known"));
    Some(known)
}

/// The samples of each command in `touch`, or of each command if `keys` lacks the symbol.
fn samples(known: &Known, source: &str, keys: &str) -> BTreeMap<String, u64> {
    let report = format!("pmuscope report - --format jsonl --no-children -g none -s {keys}");
    let outcome = known.sh(&format!("{source} 2>/dev/null | {report}"));
    assert_eq!(outcome.status, 0, "{source}: {}", outcome.stderr);
    let [comms, symbols, samples] =
        ["comm", "symbol", "samples"].map(|it| outcome.column("entry", it));
    let rows = comms.iter().zip(symbols).zip(samples);
    let kept = rows.filter(|((_, symbol), _)| symbol.is_null() || symbol == "touch");
    let samples: BTreeMap<_, _> =
        kept.map(|((comm, _), samples)| (comm.to_string(), samples.as_u64().unwrap())).collect();
    assert!(!samples.is_empty(), "{source}");
    samples
}

#[test]
fn any_fields_of_perf_script_give_the_recordings_entries() {
    for stacks in ["", "-g"] {
        let Some(known) = recorded(stacks) else { return };
        for (fields, keys) in [
            ("+misc,+tod,+flags,+pid,+addr,+data_src,+weight,+ins_lat", "comm,symbol"),
            ("+iregs,+uregs,+insnlen,+insn,+phys_addr,+data_page_size", "comm,symbol"),
            ("comm,ip,sym,phys_addr", "comm,symbol"),
            ("comm,period,addr,ip,sym,symoff,code_page_size", "comm,symbol"),
            ("comm,tid,misc,event,ip,sym,dso,insn", "comm,symbol"),
            ("tod,period,ip,sym", "symbol"),
            ("cpu,ip,sym,dso", "symbol"),
            ("ip,sym", "symbol"),
            ("comm,pid,tid,period", "comm"),
            ("comm,event,uregs", "comm"),
            ("comm", "comm"),
        ] {
            let found = samples(&known, &format!("perf script -i perf.data -F {fields}"), keys);
            assert_eq!(found, samples(&known, "cat perf.data", keys), "{fields} {stacks}");
        }
    }
}

#[test]
fn each_layout_of_perf_report_gives_the_recordings_entries() {
    let Some(known) = recorded("-g") else { return };
    let expected = samples(&known, "cat perf.data", "comm,symbol");
    for flags in [
        "--hierarchy",
        "--hierarchy -s '{comm,dso},sym' --show-total-period -g folded",
        "--hierarchy -t ,",
        "-t , --no-children",
        "-t ';' -g flat",
        "-t '|' -F sym,sample,comm -g none --no-children",
    ] {
        let report = format!("perf report -i perf.data --stdio -n {flags}");
        assert_eq!(samples(&known, &report, "comm,symbol"), expected, "{flags}");
    }
}

#[test]
fn the_filters_give_the_shares_that_perf_gives() {
    let Some(known) = Known::beside_perf(WITH_FRAME_POINTERS) else {
        return;
    };
    known.run("perf record -q -N -o perf.data -e page-faults:u -c 1 -g --sample-cpu ./known");
    let first_cpu =
        "-C $(perf script -i perf.data -F cpu | tr -d '[]' | sed 's/^0*\\(.\\) /\\1/;q')";
    for filter in [first_cpu, "-c worker", "-d known --percentage relative"] {
        let shares = |report: &str| {
            let outcome =
                known.sh(&format!("{report} | pmuscope report - --format jsonl -S touch"));
            ["self_percent", "children_percent"].map(|it| outcome.column("entry", it))
        };
        let flags = format!("report -i perf.data --stdio -g none -s symbol,dso,comm {filter}");
        let expected = shares(&format!("perf {flags}"));
        assert_eq!(shares(&format!("pmuscope {flags}")), expected, "{filter}");
    }
}
