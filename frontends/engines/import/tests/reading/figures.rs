//! The top-down percentages that perf prints.

use crate::{blocks, error, rows, titled};

#[test]
fn those_under_a_heading_have_its_core_type_and_its_share_of_the_time() {
    let expected = [
        "7 cs",
        "30.6 % cpu_core/tma_backend_bound/ 50.00%",
        "7.8 % cpu_core/tma_retiring/ 50.00%",
    ];
    let text = titled(
        "  7      cs   # 1.0 /sec
           TopdownL1 (cpu_core)   #  30.6 %  tma_backend_bound
                                  #   7.8 %  tma_retiring   (50.00%)",
    );
    let csv = "7,,cs,9,100.00,1.0,/sec\n,9,50.00,,,,TopdownL1 (cpu_core)\n\
               ,,,,,30.6,%  tma_backend_bound\n,,,,,7.8,%  tma_retiring\n";
    let json = r#"{"counter-value" : "7", "event" : "cs"}
        {"event-runtime" : 9, "pcnt-running" : 50.00, "metricgroup" : "TopdownL1 (cpu_core)"}
        {"metric-value" : "30.600000", "metric-unit" : "%  tma_backend_bound"}
        {"metric-value" : "7.800000", "metric-unit" : "%  tma_retiring"}"#;
    let saved = [csv.replace('.', ","), csv.replace(',', "\t"), csv.replace('\n', ",,\n")];
    for file in [&text, &text.replace('.', ","), csv, json]
        .into_iter()
        .chain(saved.iter().map(String::as_str))
    {
        assert_eq!(rows(file), expected, "{file}");
    }
}

#[test]
fn each_interval_and_cpu_has_its_own() {
    let interval = "T.000000000 CPU0  7      cs\nT.000000000 CPU1  8      cs\n\
                    T.000000000 CPU0    TopdownL1  #  1T.0 %  retiring\n\
                    T.000000000 CPU1    TopdownL1  #  2T.0 %  retiring\n";
    let found = rows(&["1", "2"].map(|time| interval.replace("T.", &format!("{time}."))).concat());
    let figures: Vec<_> = found.iter().filter(|row| row.contains('%')).collect();
    let expected =
        ["CPU0 11", "CPU1 21", "CPU0 12", "CPU1 22"].map(|it| format!("{it} % retiring"));
    assert_eq!(figures, expected.each_ref());
}

#[test]
fn other_percentages_are_not_figures() {
    let file = titled(
        "  7      stalled-cycles-frontend  #  12.00% frontend cycles idle
           8      topdown-fe-bound         #   35.0% frontend bound",
    );
    let expected = ["7 stalled-cycles-frontend", "8 topdown-fe-bound", "35 % frontend_bound"];
    assert_eq!(rows(&file), expected);
}

#[test]
fn the_table_is_read_in_each_form() {
    let files = [
        &titled("  %  tma_retiring %  tma_backend_bound\n   31.4   -4.2"),
        &titled("  %  tma_retiring %  tma_backend_bound\n   31,4   -4,2"),
        "%  tma_retiring,%  tma_backend_bound,\n31.4,-4.2,\n",
        "%  tma_retiring,%  tma_backend_bound,\n31,4,-4,2,\n",
        "%  tma_retiring;%  tma_backend_bound\n31,4;-4,2\n",
        "{\"%  tma_retiring\" : \"31.4\", \"%  tma_backend_bound\" : \"-4.2\"}\n",
    ];
    for file in files {
        assert_eq!(rows(file), ["31.4 % tma_retiring", "-4.2 % tma_backend_bound"], "{file}");
    }
}

#[test]
fn the_older_table_has_words_and_a_row_for_each_core() {
    let text = "#  time core  cpus   retiring   bad speculation\n\
                1.000000000 S0-C0  2   34.2%   7.6%\n1.000000000 S0-C1  2\n";
    let csv = " time,core,cpus,retiring,bad speculation,\n\
               1.000000000,S0-C0,2,34.2,7.6,\n1.000000000,S0-C1,2,,,\n";
    let expected = [
        "S0-C0 34.2 % retiring",
        "S0-C0 7.6 % bad_speculation",
        "S0-C1 NotCounted % retiring",
        "S0-C1 NotCounted % bad_speculation",
    ];
    for interval in [text, csv] {
        let file = format!("{interval}{}", interval.replace("1.0", "2.0"));
        let found = (rows(&file), blocks(&file).len());
        assert_eq!(found, ([expected; 2].concat().iter().map(ToString::to_string).collect(), 2));
    }
}

#[test]
fn a_table_that_leaves_open_whose_a_percentage_is_is_refused() {
    let short = titled("  retiring   bad speculation\nS0-C0  2  1.0%  2.0%\nS0-C1  2  3.0%");
    assert!(error(short).to_string().contains("under each heading"));
    let cell = "retiring,bad speculation,\n1.000000000,1.0,2.0,\n2.000000000,n/a,2.0,\n";
    assert_eq!(error(cell).line(), Some(3));
    let hybrid = titled("  %  tma_retiring %  tma_retiring\n   31.4   4.2");
    assert!(error(hybrid).to_string().contains("each type of core"));
}
