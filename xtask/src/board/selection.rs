//! Choosing guests and checks by name.

use anyhow::{Result, ensure};

use super::Guest;
use super::guests::ALL;

/// The guests to boot, each with its checks. A line of `table` has a guest's name and a check's.
///
/// A name is either a guest's or the start of a check's. Each kind narrows the choice by itself.
pub(super) fn select<'t>(
    table: &'t str,
    names: &[String],
) -> Result<Vec<(&'static Guest, Vec<&'t str>)>> {
    let is_guest = |name: &str| ALL.iter().any(|guest| guest.name == name);
    let table: Vec<_> = table.lines().filter_map(|line| line.split_once(' ')).collect();
    ensure!(!table.is_empty(), "guest-checks lists no checks");
    for (guest, check) in &table {
        ensure!(is_guest(guest), "{check} is for the guest {guest}, which does not exist");
    }
    let (guests, prefixes): (Vec<_>, Vec<_>) =
        names.iter().map(String::as_str).partition(|name| is_guest(name));
    for prefix in &prefixes {
        let is_known = table.iter().any(|(_, check)| check.starts_with(prefix));
        ensure!(is_known, "no guest or check is called {prefix}; see `cargo xtask board --list`");
    }

    let is_wanted =
        |check: &str| prefixes.is_empty() || prefixes.iter().any(|it| check.starts_with(it));
    let mut selected = Vec::new();
    for guest in ALL.iter().filter(|guest| guests.is_empty() || guests.contains(&guest.name)) {
        let wanted = table.iter().filter(|(name, check)| *name == guest.name && is_wanted(check));
        let checks: Vec<_> = wanted.map(|(_, check)| *check).collect();
        if prefixes.is_empty() || !checks.is_empty() {
            selected.push((guest, checks));
        }
    }
    ensure!(!selected.is_empty(), "none of those checks runs in those guests");
    Ok(selected)
}

#[cfg(test)]
mod tests {
    use super::*;

    const TABLE: &str = "zen4 level1::steady\nzen4 doctor::watchdog\nalderlake level1::steady";

    fn chosen(names: &[&str]) -> Result<Vec<String>> {
        let names: Vec<_> = names.iter().map(ToString::to_string).collect();
        let selected = select(TABLE, &names)?.into_iter();
        Ok(selected.map(|(guest, checks)| format!("{} {}", guest.name, checks.len())).collect())
    }

    #[test]
    fn guests_and_checks_each_narrow_the_choice() {
        assert_eq!(chosen(&[]).unwrap().len(), ALL.len());
        assert_eq!(chosen(&["zen4"]).unwrap(), ["zen4 2"]);
        assert_eq!(chosen(&["level1"]).unwrap(), ["alderlake 1", "zen4 1"]);
        assert_eq!(chosen(&["level1", "zen4"]).unwrap(), ["zen4 1"]);
    }

    #[test]
    fn a_choice_that_would_check_nothing_is_an_error() {
        assert!(chosen(&["zen5"]).is_err());
        assert!(chosen(&["alderlake", "doctor"]).is_err());
        assert!(select("zen5 level1::steady", &[]).is_err());
        assert!(select("", &[]).is_err());
    }
}
