//! Finding what a running command has started.

use std::collections::BTreeMap;
use std::fs;

/// A process and its living descendants.
pub(crate) fn family_of(ancestor: u32) -> Vec<u32> {
    let mut children = BTreeMap::<u32, Vec<u32>>::new();
    for entry in fs::read_dir("/proc").into_iter().flatten().flatten() {
        let pid = entry.file_name().to_str().and_then(|name| name.parse().ok());
        let status = pid.and_then(|_| fs::read(entry.path().join("stat")).ok());
        if let Some((pid, parent)) =
            pid.zip(status.and_then(|it| parent_in(&String::from_utf8_lossy(&it))))
        {
            children.entry(parent).or_default().push(pid);
        }
    }
    let (mut family, mut visited) = (vec![ancestor], 0);
    while let Some(member) = family.get(visited) {
        family.extend(children.remove(member).unwrap_or_default());
        visited += 1;
    }
    family
}

/// The name in brackets may hold anything. The state and the parent follow it.
fn parent_in(status: &str) -> Option<u32> {
    status.rsplit_once(')')?.1.split_whitespace().nth(1)?.parse().ok()
}

#[cfg(test)]
mod tests {
    use std::process::{Command, Stdio};

    use super::*;

    #[test]
    fn a_name_cannot_pass_for_a_parent() {
        assert_eq!(parent_in("12 (a) S 99 (b) R 7 12 12 0"), Some(7));
    }

    #[test]
    fn a_child_is_in_its_parents_family_and_not_the_other_way_round() {
        let mut child = Command::new("cat").stdin(Stdio::piped()).spawn().unwrap();
        assert!(family_of(std::process::id()).contains(&child.id()));
        assert_eq!(family_of(child.id()), [child.id()]);
        child.wait().unwrap();
    }
}
