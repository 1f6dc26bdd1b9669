//! The layouts on rows that toplev's samples do not have.

use std::time::Duration;

use pmuscope_core::Aggregation;
use pmuscope_report::toplev::{Layout, Options, Row, Writer};
use serde_json::Value;

const LAYOUTS: [(&str, Layout); 5] = [
    ("human", Layout::Human),
    ("columns", Layout::Columns),
    ("csv", Layout::Csv(',')),
    ("columns_csv", Layout::ColumnsCsv(';')),
    ("trace", Layout::TraceJson),
];
const DESCRIPTION: &str = "The core waited for loads, or for stores, so often that it had no other \
    work left to do.\nTry \"blocking\".";

fn rows(location: &str) -> Vec<Row<'_>> {
    let node = |area, path, fraction| Row::node(area, path, "% Slots", fraction);
    let rows = [
        Row { is_below: true, ..node("BAD", "Bad_Speculation", Some(0.0)) },
        Row {
            deviation: 0.02,
            running_percent: Some(100.0 / 3.0),
            ..node("BE", "Backend_Bound", Some(0.75))
        },
        Row {
            is_bottleneck: true,
            description: DESCRIPTION,
            sampling_events: "loads stores",
            ..node("BE/Mem", "Backend_Bound.Memory_Bound", Some(0.625))
        },
        node("BE/Core", "Backend_Bound.Core_Bound", Some(0.125)),
        Row { running_percent: None, ..node("RET", "Retiring", None) },
        Row { deviation: 0.012, ..Row::metric("Info.Thread", "IPC", "Metric", Some(0.349)) },
        Row::metric("Info.Thread", "CLKS", "Count", Some(2_400_000_000.0)),
        Row::metric("Info", "bandwidth", "MB/s", Some(12_345.678)),
        Row::metric("Info", "undefined", "Metric", Some(f64::NAN)),
        Row::mux(33.33),
    ];
    rows.map(|row| Row { location, is_idle: location == "1", ..row }).into()
}

fn write(layout: Layout, options: Options, blocks: &[(Option<Duration>, &[Row<'_>])]) -> String {
    let mut text = String::new();
    let mut writer = Writer::new(layout, options);
    for (time, rows) in blocks {
        writer.write_block(&mut text, *time, rows).unwrap();
    }
    writer.finish(&mut text).unwrap();
    text
}

/// Spaces at the end of a line are part of the layouts.
fn with_line_ends(text: &str) -> String {
    text.replace('\n', "$\n")
}

#[test]
fn an_interval_and_a_summary_with_a_new_location() {
    let options = Options {
        version: Some("1.0 on Example".into()),
        has_timestamps: true,
        has_locations: true,
        ..Options::default()
    };
    let (first, both) = (rows("0"), [rows("0"), rows("1")].concat());
    let blocks = [(Some(Duration::from_micros(1_500_250)), &first[..]), (None, &both[..])];
    for (name, layout) in LAYOUTS {
        insta::assert_snapshot!(name, with_line_ends(&write(layout, options.clone(), &blocks)));
    }
}

#[test]
fn a_bare_total_in_short_form() {
    let options = Options { hides_mux: true, abbreviates: true, ..Options::default() };
    let texts = LAYOUTS.map(|(_, layout)| write(layout, options.clone(), &[(None, &rows(""))]));
    insta::assert_snapshot!(with_line_ends(&texts.join("\n")));
}

#[test]
fn users_text_stays_text() {
    let text = "=a,\"b\"\x1b[2J\n";
    let rows =
        [Row { location: text, description: text, ..Row::node(text, text, text, Some(0.5)) }];
    let options = Options { version: Some(text.into()), has_locations: true, ..Options::default() };
    let texts = LAYOUTS.map(|(_, layout)| write(layout, options.clone(), &[(None, &rows)]));
    let trace: Value = serde_json::from_str(&texts[4]).unwrap();
    assert_eq!(trace[0]["args"][text], 0.5);
    assert!(!texts.concat().contains('\x1b'));
    insta::assert_snapshot!(with_line_ends(&texts.join("\n")));
}

#[test]
fn a_trace_is_json_whichever_blocks_are_empty() {
    let (missing, measured) = ([Row::node("RET", "Retiring", "% Slots", None)], [Row::mux(50.0)]);
    let blocks: [(_, &[Row<'_>]); 4] =
        [(None, &[]), (None, &measured), (None, &missing), (None, &measured)];
    for (count, events) in [0, 0, 1, 1, 2].into_iter().enumerate() {
        let text = write(Layout::TraceJson, Options::default(), &blocks[..count]);
        assert_eq!(serde_json::from_str::<Vec<Value>>(&text).unwrap().len(), events);
    }
}

#[test]
fn split_files_can_be_written_in_turn() {
    let options = Options {
        version: Some("v".into()),
        has_locations: true,
        is_split: true,
        ..Options::default()
    };
    let (rows, sections) =
        ([Row { location: "S0", ..Row::mux(50.0) }], [Aggregation::Socket, Aggregation::All]);
    for (_, layout) in LAYOUTS {
        let mut writer = Writer::new(layout, options.clone());
        let mut files = [String::new(), String::new()];
        for is_last in [false, true] {
            for (file, section) in files.iter_mut().zip(sections) {
                writer.start_section(file, section).unwrap();
                writer.write_block(file, None, &rows).unwrap();
                if is_last {
                    writer.finish(file).unwrap();
                }
            }
        }
        let alone = |it| {
            write(layout, Options { has_locations: it, ..options.clone() }, &[(None, &rows[..]); 2])
        };
        assert_eq!(files, [alone(true), alone(false)]);
    }
}

#[test]
fn a_block_can_have_a_hundred_thousand_rows() {
    let labels: Vec<_> = (0..10_000).map(|cpu| cpu.to_string()).collect();
    let rows: Vec<_> = labels.iter().flat_map(|label| rows(label)).collect();
    for (name, layout) in LAYOUTS {
        let text =
            write(layout, Options { has_locations: true, ..Options::default() }, &[(None, &rows)]);
        assert_eq!(text.matches("33.33").count(), if name == "csv" { 20_000 } else { 10_000 });
    }
}
