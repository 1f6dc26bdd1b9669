//! Names, without the differences of spelling that mean nothing.

/// The timers' names: for programs, and for people.
const TIMERS: [(&str, &str); 3] =
    [("duration_time", "elapsed"), ("user_time", "user"), ("system_time", "system")];

const ALIASES: [(&str, &str); 7] = [
    ("cpu-cycles", "cycles"),
    ("branch-instructions", "branches"),
    ("faults", "page-faults"),
    ("cs", "context-switches"),
    ("migrations", "cpu-migrations"),
    ("idle-cycles-frontend", "stalled-cycles-frontend"),
    ("idle-cycles-backend", "stalled-cycles-backend"),
];

/// A name in parts, which is equal for two labels of the same thing.
#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub(crate) struct Name {
    pmu: Option<String>,
    event: String,
    modifiers: String,
}

impl Name {
    /// Reads `event:u`, `pmu/event/u`, `pmu/event:u/` or `name [pmu]`.
    pub(crate) fn new(label: &str) -> Self {
        let label = label.to_lowercase();
        let (pmu, inner, outer_modifiers) = split_pmu(&label);
        let (event, modifiers) = inner.split_once(':').unwrap_or((inner, ""));
        let alias = ALIASES.iter().find(|&&(alias, _)| alias == event);
        Self {
            pmu: pmu.map(str::to_owned),
            event: alias.map_or(event, |&(_, usual)| usual).to_owned(),
            modifiers: [modifiers, outer_modifiers].concat(),
        }
    }

    /// Whether it stands for `other`. A name without a PMU stands for that name on each PMU.
    pub(crate) fn covers(&self, other: &Self) -> bool {
        (self.pmu.is_none() || self.pmu == other.pmu)
            && self.event == other.event
            && self.modifiers == other.modifiers
    }

    /// The timer of this name. perf adds `:u` to these too, where it changes nothing.
    pub(crate) fn timer(&self) -> Option<&'static str> {
        TIMERS.iter().map(|&(name, _)| name).find(|&name| name == self.event)
    }
}

/// What people call a timer.
pub(crate) fn timer_word(name: &str) -> &str {
    TIMERS.iter().find(|&&(timer, _)| timer == name).map_or(name, |&(_, word)| word)
}

fn split_pmu(label: &str) -> (Option<&str>, &str, &str) {
    if let Some((name, pmu)) = label.strip_suffix(']').and_then(|rest| rest.rsplit_once(" [")) {
        return (Some(pmu), name, "");
    }
    let parts = label.split_once('/').and_then(|(pmu, rest)| Some((pmu, rest.rsplit_once('/')?)));
    parts.map_or((None, label, ""), |(pmu, (event, modifiers))| (Some(pmu), event, modifiers))
}
