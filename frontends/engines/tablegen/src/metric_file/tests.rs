use pmuscope_expr::{Constraint, event};

use super::MetricFile;

fn parse(json: &str) -> MetricFile {
    MetricFile::parse("mine.json", json.as_bytes()).unwrap()
}

fn refusal(bytes: &[u8]) -> String {
    MetricFile::parse("mine.json", bytes).unwrap_err().to_string()
}

#[test]
fn every_field_reaches_the_metric() {
    let file = parse(
        r#"[{"MetricName": "m", "MetricExpr": "a/b", "MetricThreshold": "m>1", "Unit": "iMC",
             "MetricGroup": "Two; One;", "ScaleUnit": "1e+2%", "BriefDescription": "Mine",
             "MetricConstraint": "NO_GROUP_EVENTS_SMT", "Comment": {"any": ["thing"]}}]"#,
    );
    let [metric] = file.metrics() else { panic!("{file:?}") };
    assert_eq!((metric.name(), metric.description()), ("m", "Mine"));
    assert_eq!(metric.formula(), &(event("a") / event("b")));
    assert_eq!(metric.threshold(), Some(&event("m").greater_than(1)));
    assert_eq!((metric.pmu(), metric.scale_and_unit()), (Some("uncore_imc"), (100.0, "%")));
    assert_eq!(metric.constraint(), Some(Constraint::NoSmt));
    assert!(metric.groups().eq(["One", "Two"]));
    assert_eq!((file.formula_text(0), file.threshold_text(0)), (Some("a/b"), Some("m>1")));
    assert_eq!((file.line(0), file.line(1)), (Some(1), None));
}

#[test]
fn lone_object_from_another_editor_is_read() {
    let file =
        parse("\u{feff}\r\n{\"metricname\": \"m\",\r\n\"METRICEXPR\": 1e21, \"scaleUnit\": 100}");
    let [metric] = file.metrics() else { panic!("{file:?}") };
    assert_eq!((metric.formula(), metric.scale_and_unit()), (&1e21.into(), (100.0, "")));
    assert_eq!(file.line(0), Some(2));
}

#[test]
fn unit_may_be_spelt_as_the_kernel_does() {
    let pmu_for = |unit| {
        let file = parse(&format!(r#"{{"MetricName": "m", "MetricExpr": 1, "Unit": "{unit}"}}"#));
        file.metrics()[0].pmu().map(str::to_owned)
    };
    for pmu in ["cpu_atom", "uncore_cha", "amd_l3", "armv8_cortex_a55"] {
        assert_eq!(pmu_for(pmu).as_deref(), Some(pmu));
    }
    assert_eq!(["", "cpu", "default_core"].map(pmu_for), [None, None, None]);
}

#[test]
fn events_are_skipped() {
    let file = parse(
        r#"[{"EventName": "A", "EventCode": 1}, {"ArchStdEvent": "B"},
            {"ArchStdEvent": "refined", "MetricExpr": "A"}]"#,
    );
    assert_eq!(file.problems(), []);
    assert_eq!(file.metrics()[0].name(), "refined");
}

#[test]
fn bad_entries_are_located_and_leave_the_rest_usable() {
    let file = parse(
        r#"[7,
            {"MetricExpr": "a"},
            {"MetricName": "a", "MetricExpr": " "},
            {"MetricName": "b", "MetricExpr": ["a"]},
            {"MetricName": "c", "MetricExpr": "a", "ScaleUnit": "-1x"},
            {"MetricName": "d", "MetricExpr": "a", "MetricConstraint": "NEVER"},
            {"MetricName": "good", "MetricExpr": "a"}]"#,
    );
    let problems: Vec<_> = file.problems().iter().map(ToString::to_string).collect();
    let expected = [
        "mine.json, line 1: expected an object with MetricName and MetricExpr",
        "mine.json, line 2, field MetricName: missing",
        "mine.json, line 3, metric a, field MetricExpr: missing",
        "mine.json, line 4, metric b, field MetricExpr: expected a string or a number",
        "mine.json, line 5, metric c, field ScaleUnit: the scale in `-1x` must be more than zero",
        "mine.json, line 6, metric d, field MetricConstraint: `NEVER` is not a known constraint",
    ];
    assert_eq!(problems, expected);
    assert_eq!((file.metrics()[0].name(), file.line(0)), ("good", Some(7)));
}

#[test]
fn span_is_in_the_formula_and_not_in_its_json() {
    let file = parse(r#"{"MetricName": "m", "MetricExpr": 1, "MetricThreshold": "a\\-b >= 1"}"#);
    let problem = &file.problems()[0];
    assert_eq!((problem.metric.as_deref(), problem.field), (Some("m"), Some("MetricThreshold")));
    assert_eq!(problem.excerpt, Some((r"a\-b >= 1".into(), 5..7)));
}

#[test]
fn broken_json_is_refused_with_its_place() {
    assert!(refusal(b"[\n  {\"a\": 1}\n  {}]").ends_with("at line 3 column 3"));
    assert!(refusal(b"").starts_with("mine.json: not valid JSON"));
    assert!(refusal(b"42").contains("expected an array of metrics"));
    assert!(refusal(b"[\xb5]").contains("not UTF-8"));
}

#[test]
fn deep_nesting_is_a_problem_and_no_crash() {
    let nested = "[".repeat(100_000) + &"]".repeat(100_000);
    let file = parse(&format!(r#"{{"MetricName": "m", "MetricExpr": {nested}}}"#));
    assert_eq!(file.problems()[0].field, Some("MetricExpr"));
}

#[test]
fn rewriting_changes_no_byte_outside_the_formulas_that_change() {
    let text = |cpi: &str| {
        let entries = [
            r#"{"Zé": 1.50, "metricexpr": "a\\-b/c", "MetricName": "ipc"}"#,
            r#"{"EventName": "c"}, {"MetricName": "bad", "MetricExpr": "("}"#,
            &format!(r#"{{"MetricName":"cpi",	"MetricExpr" : "{cpi}" , "Note": null}}"#),
        ];
        format!("[{}]\r\n", entries.join(",\r\n"))
    };
    assert_eq!(parse(&text(r"x\\-y/(a\\-b/c)")).rewritten().unwrap(), text(r"x\\-y / ipc"));
}

#[test]
fn utf16_is_read_as_utf8_is() {
    let json = "\u{feff}{\"MetricName\": \"µ\", \"MetricExpr\": 1}";
    let bytes: Vec<_> = json.encode_utf16().flat_map(u16::to_le_bytes).collect();
    assert_eq!(MetricFile::parse("mine.json", &bytes).unwrap().metrics()[0].name(), "µ");
}

#[test]
fn text_in_another_encoding_is_read_but_not_rewritten() {
    let json = b"{\"MetricName\": \"m\", \"MetricExpr\": 1, \"BriefDescription\": \"\xb5s\"}";
    let file = MetricFile::parse("mine.json", json).unwrap();
    assert_eq!(file.metrics().len(), 1);
    assert!(file.rewritten().unwrap_err().to_string().contains("not UTF-8"));
}
