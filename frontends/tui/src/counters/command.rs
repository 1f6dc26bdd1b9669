//! The command line that would count what is on the screen.

use pmuscope_host::Subject;

use super::history::Granularity;
use super::item::joined;
use super::request::Kind;
use super::{Browser, Source, View};

impl Browser<'_> {
    /// The command lines that count the same, as a shell would take them. `None` while nothing is
    /// pinned or chosen.
    pub(super) fn command_lines(&self) -> Option<Vec<String>> {
        let mut words = match self.view {
            View::Topdown => self.topdown_words(),
            View::Explore | View::Pinned => self.stat_words()?,
        };
        match &self.source {
            Source::Live(live) => {
                words.extend(["-I".to_owned(), live.period.as_millis().max(1).to_string()]);
                words.extend(self.granularity_flag(live.subject()).map(str::to_owned));
                words.extend(subject_words(live.subject()));
            }
            Source::Replay(_) | Source::Tables(_) => words.push("-a".to_owned()),
        }
        let quoted: Option<Vec<_>> = words.iter().map(|word| quoted(word)).collect();
        Some(continued(&quoted?, self.screen.width.into()))
    }

    fn stat_words(&self) -> Option<Vec<String>> {
        let pinned = &self.pins.quantities;
        let quantities = if pinned.is_empty() { vec![self.charted()?] } else { pinned.clone() };
        let mut words = vec!["stat".to_owned()];
        for (kind, flag) in [(Kind::Event, "-e"), (Kind::Metric, "-M")] {
            let names: Vec<_> =
                quantities.iter().filter(|it| it.kind == kind).map(|it| &*it.name).collect();
            if !names.is_empty() {
                words
                    .extend(self.metric_arguments.iter().filter(|_| kind == Kind::Metric).cloned());
                words.extend([flag.to_owned(), names.join(",")]);
            }
        }
        Some(words)
    }

    fn topdown_words(&self) -> Vec<String> {
        let opened = self.trees.opened();
        let nodes = self.trees.parts.iter().filter_map(|(_, part)| part.node);
        let mut parts: Vec<_> = nodes
            .filter(|node| node.parent().is_some_and(|parent| opened.contains(&parent)))
            .map(|node| format!("+{}", node.name()))
            .collect();
        parts.sort();
        parts.dedup();
        let mut words = vec!["topdown".to_owned(), "-l1".to_owned()];
        if !parts.is_empty() {
            words.extend(["--nodes".to_owned(), parts.join(",")]);
        }
        words
    }

    fn granularity_flag(&self, subject: &Subject) -> Option<&'static str> {
        let flag = match self.granularity {
            Granularity::Cpu => "-A",
            Granularity::Core => "--per-core",
            Granularity::Socket => "--per-socket",
        };
        (matches!(subject, Subject::System | Subject::Cpus(_)) && self.view != View::Topdown)
            .then_some(flag)
    }
}

/// The arguments that name a subject.
fn subject_words(subject: &Subject) -> Vec<String> {
    match subject {
        Subject::System => vec!["-a".into()],
        Subject::Cpus(list) => vec!["-C".into(), list.clone()],
        Subject::Processes(pids) => vec!["-p".into(), joined(pids, ",")],
        Subject::Threads(tids) => vec!["-t".into(), joined(tids, ",")],
        Subject::Command(words) => {
            let words = words.iter().map(|word| word.to_string_lossy().into_owned());
            ["--".to_owned()].into_iter().chain(words).collect()
        }
    }
}

/// A word quoted for a shell. Commas and plus signs need no quotes, and lists read better bare.
fn quoted(word: &str) -> Option<String> {
    let bare = word.replace([',', '+'], "_");
    let is_safe = shlex::try_quote(&bare).ok()? == bare;
    Some(if is_safe { word.to_owned() } else { shlex::try_quote(word).ok()?.into_owned() })
}

/// Breaks the line between words, and in bare lists, with a backslash.
fn continued(words: &[String], width: usize) -> Vec<String> {
    let (mut lines, mut line) = (Vec::new(), "pmuscope ".to_owned());
    for word in words.iter().map(|word| format!("{word} ")) {
        let is_bare = !word.contains(['\'', '"']);
        for piece in word.split_inclusive(|it| is_bare && it == ',') {
            if line.len() + piece.len() >= width {
                lines.push(std::mem::take(&mut line) + "\\");
            }
            line.push_str(piece);
        }
    }
    lines.push(line);
    lines
}
