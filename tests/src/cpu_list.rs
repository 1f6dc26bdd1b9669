//! Lists of CPUs as sysfs writes them: `0-1,4`.

pub(crate) fn parse(list: &str) -> Vec<u32> {
    let number = |text: &str| text.parse::<u32>().expect("a list of CPUs holds numbers");
    list.split_terminator(',')
        .map(|range| range.split_once('-').unwrap_or((range, range)))
        .flat_map(|(first, last)| number(first)..=number(last))
        .collect()
}

/// The CPUs must be in ascending order.
pub(crate) fn format(cpus: &[u32]) -> String {
    let ranges = cpus.chunk_by(|cpu, next| cpu + 1 == *next).map(|run| match run {
        [first, .., last] => format!("{first}-{last}"),
        _ => run[0].to_string(),
    });
    ranges.collect::<Vec<_>>().join(",")
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn runs_are_written_as_ranges() {
        assert_eq!(parse("0-2,4,6-7"), [0, 1, 2, 4, 6, 7]);
        assert_eq!(format(&[0, 1, 2, 4, 6, 7]), "0-2,4,6-7");
        assert!(parse("").is_empty());
    }
}
