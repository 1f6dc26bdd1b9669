//! Reading metrics in perf's JSON form, with no allocator.

mod json;

use pmuscope_expr::{Constraint, parse_decimal};

use super::MetricDefinition;
use crate::Error;
use crate::table::DEFAULT_CORE;
use json::Json;

/// The fields that are read, in the order in which [`definition`] takes them apart.
const FIELDS: [&str; 11] = [
    "MetricName",
    "MetricExpr",
    "MetricThreshold",
    "ScaleUnit",
    "MetricGroup",
    "MetricConstraint",
    "Unit",
    "BriefDescription",
    "PublicDescription",
    "EventName",
    "ArchStdEvent",
];

impl<'a> MetricDefinition<'a> {
    /// Hands `take` each metric of a file in perf's JSON form: an array of objects, or one object.
    ///
    /// The file is UTF-8 or UTF-16, its keys are in any letter case, and events in it are skipped.
    /// A `Unit` names a PMU as the kernel does.
    /// The metrics' strings are kept in `text`, for which twice the file's length is enough, and what
    /// is left of that is returned. Fails with the line of the first fault. A formula is not read
    /// until its metric is used.
    ///
    /// ```
    /// use pmuscope_core::MetricDefinition;
    ///
    /// let json = br#"[{"MetricName": "cpi", "MetricExpr": "cycles / instructions"}]"#;
    /// let (mut text, mut mine) = ([0; 256], Vec::new());
    /// MetricDefinition::read_file(json, &mut text, &mut |metric| Ok(mine.push(metric)))?;
    /// assert_eq!(mine.len(), 1);
    /// # Ok::<(), pmuscope_core::Error>(())
    /// ```
    pub fn read_file(
        file: &[u8],
        text: &'a mut [u8],
        take: &mut dyn FnMut(Self) -> Result<(), Error>,
    ) -> Result<&'a mut [u8], Error> {
        let mut json = Json::new(file, text);
        let is_array = json.eat(b'[');
        let mut has_more = !(is_array && json.eat(b']'));
        while has_more {
            let fields = object(&mut json)?;
            if let Some(metric) = definition(fields).map_err(|it| json.expected(it))? {
                take(metric)?;
            }
            has_more = is_array && json.goes_on(b']')?;
        }
        json.finish()
    }
}

/// The values of an object's [`FIELDS`]. One that is absent is empty.
fn object<'a>(json: &mut Json<'_, 'a>) -> Result<[&'a str; FIELDS.len()], Error> {
    if !json.eat(b'{') {
        return Err(json.expected("an object with MetricName and MetricExpr"));
    }
    let (mut fields, mut has_more) = ([""; _], !json.eat(b'}'));
    while has_more {
        let key = json.key()?;
        match FIELDS.iter().position(|field| field.eq_ignore_ascii_case(key)) {
            Some(at) => fields[at] = json.scalar()?.trim_ascii(),
            None => json.skip_value()?,
        }
        has_more = json.goes_on(b'}')?;
    }
    Ok(fields)
}

/// The metric that an object defines, or `None` if it is an event. The error is what it lacks.
fn definition(fields: [&str; FIELDS.len()]) -> Result<Option<MetricDefinition<'_>>, &'static str> {
    let [name, formula, threshold, scaled, groups, constraint, pmu, brief, full, event, standard] =
        fields;
    let filled = |text| Some(text).filter(|text: &&str| !text.is_empty());
    if name.is_empty() && formula.is_empty() && filled(event).or(filled(standard)).is_some() {
        return Ok(None);
    }
    let name = filled(name).or(filled(standard)).ok_or("a MetricName in this entry")?;
    let (scale, unit) = scale_and_unit(scaled).ok_or("a scale above zero in ScaleUnit")?;
    let mut metric =
        MetricDefinition::new(name, filled(formula).ok_or("a MetricExpr in this entry")?)
            .with_unit(scale, unit)
            .with_groups(groups)
            .with_description(filled(full).unwrap_or(brief));
    metric.threshold = filled(threshold).map(Into::into);
    metric.pmu =
        filled(pmu).filter(|pmu| !["cpu", "core", DEFAULT_CORE].contains(pmu)).map(Into::into);
    if !constraint.is_empty() {
        let known = Constraint::from_name(constraint);
        metric.constraint = Some(known.ok_or("one of perf's names in MetricConstraint")?);
    }
    Ok(Some(metric))
}

/// Splits `6.1e-5MiB` after the longest start that is a number. A bare unit has the scale 1.
fn scale_and_unit(text: &str) -> Option<(f64, &str)> {
    let text = Some(text.strip_prefix('+').unwrap_or(text)).filter(|it| !it.starts_with('-'))?;
    let numeric = text.bytes().take_while(|byte| b"0123456789.eE+-".contains(byte)).take(32);
    let mut splits = (1..=numeric.count()).rev().map(|length| text.split_at(length));
    let split = splits.find_map(|(number, unit)| Some((parse_decimal(number)?, unit)));
    Some(split.unwrap_or((1.0, text))).filter(|&(scale, _)| scale > 0.0 && f64::is_finite(scale))
}

#[cfg(test)]
mod tests {
    use std::string::{String, ToString};
    use std::vec::Vec;
    use std::{format, vec};

    use super::*;

    fn read(file: &[u8]) -> Result<Vec<String>, String> {
        let (mut text, mut shown) = (vec![0; 2 * file.len()], Vec::new());
        let mut take = |it: MetricDefinition<'_>| {
            shown.push(format!("{} = {} in {}{}", &*it.name, &*it.formula, it.scale, &*it.unit));
            Ok(())
        };
        let outcome = MetricDefinition::read_file(file, &mut text, &mut take).map(drop);
        outcome.map(|()| shown).map_err(|error| error.to_string())
    }

    #[test]
    fn a_file_is_read_however_it_was_saved() {
        let file = "\u{feff}[\r\n {\"EventName\": \"e\", \"Other\": [1, {\"a\": \"]\"}]},\r\n \
            {\"metricname\": \"a\", \"MetricExpr\": \"page\\\\-faults\", \"ScaleUnit\": \"1e3\u{b5}s\u{1f600}\"},\
            {\"MetricName\": \"b\", \"MetricExpr\": 2.5, \"Unit\": null, \"ScaleUnit\": \"\\u00b5\\ud83d\\ude00\"}]\r\n";
        let little: Vec<_> = file.encode_utf16().flat_map(u16::to_le_bytes).collect();
        let big: Vec<_> = file.encode_utf16().flat_map(u16::to_be_bytes).collect();
        let expected = ["a = page\\-faults in 1000\u{b5}s\u{1f600}", "b = 2.5 in 1\u{b5}\u{1f600}"];
        for bytes in [file.as_bytes(), &file.as_bytes()[3..], &little, &big] {
            assert_eq!(read(bytes).unwrap(), expected);
        }
        let in_latin_1 =
            b"{\"MetricName\": \"a\", \"MetricExpr\": \"1\", \"ScaleUnit\": \"\xb5s\"}";
        assert_eq!(read(in_latin_1).unwrap(), ["a = 1 in 1?s"]);
        assert!(read(b" [ ] ").unwrap().is_empty());
    }

    #[test]
    fn a_fault_has_its_line() {
        for (file, message) in [
            ("", "line 1: expected an object with MetricName and MetricExpr"),
            ("[\n{\"MetricName\": \"a\"}]", "line 2: expected a MetricExpr in this entry"),
            (
                "{\"MetricName\": \"a\",\n\"MetricExpr\": \"a\\-b\"}",
                r"line 2: expected one of JSON's escapes; a formula's \- is \\- here",
            ),
            (
                "{\"MetricName\": \"a\"\n\n\"b\": 1}",
                "line 3: expected a comma or a closing bracket",
            ),
            ("{\"MetricName\": [1]}", "line 1: expected a string or a number"),
            ("{\"MetricName\": \"a", "line 1: expected a closing quote"),
            ("[]\n[]", "line 2: expected the end of the file"),
        ] {
            assert_eq!(read(file.as_bytes()).unwrap_err(), message);
        }
    }

    proptest::proptest! {
        #[test]
        fn twice_the_length_is_room_enough_for_any_text(
            file in r#"(\[|\]|\{|\}|"Unit"|"|:|,|\\u[d0][8c0]00|\\|1|null|\PC)*"#,
        ) {
            let wide = file.encode_utf16().flat_map(u16::to_le_bytes);
            for bytes in [file.bytes().collect::<Vec<_>>(), [0xff, 0xfe].into_iter().chain(wide).collect()] {
                assert!(!read(&bytes).is_err_and(|message| message.contains("room")));
            }
        }
    }
}
