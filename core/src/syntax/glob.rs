pub(crate) fn is_glob(pattern: &str) -> bool {
    pattern.contains(['*', '?', '['])
}

/// Matches the whole of `text` against a shell pattern with `*`, `?` and `[a-z]` or `[!a-z]`.
pub(crate) fn glob_matches(pattern: &str, text: &str) -> bool {
    let (mut pattern, mut text) = (pattern.as_bytes(), text.as_bytes());
    // Only the latest `*` ever needs to swallow more, which keeps the time polynomial.
    let mut retry: Option<(&[u8], &[u8])> = None;
    loop {
        if let [b'*', rest @ ..] = pattern {
            pattern = rest;
            retry = Some((pattern, text));
        } else if text.is_empty() {
            return pattern.is_empty();
        } else if let Some(rest) = after_match(pattern, text[0]) {
            (pattern, text) = (rest, &text[1..]);
        } else if let Some((after_star, [_, later @ ..])) = retry {
            (pattern, text) = (after_star, later);
            retry = Some((pattern, text));
        } else {
            return false;
        }
    }
}

/// The rest of `pattern`, if its first element accepts `byte`.
fn after_match(pattern: &[u8], byte: u8) -> Option<&[u8]> {
    let (&first, rest) = pattern.split_first()?;
    if first != b'[' {
        return (first == b'?' || first == byte).then_some(rest);
    }
    let end = rest.iter().position(|&b| b == b']')?;
    let negated = rest[0] == b'!';
    let set = &rest[usize::from(negated)..end];
    (set_holds(set, byte) != negated).then_some(&rest[end + 1..])
}

fn set_holds(mut set: &[u8], byte: u8) -> bool {
    loop {
        set = match set {
            [low, b'-', high, rest @ ..] if !(*low..=*high).contains(&byte) => rest,
            [_, b'-', _, ..] => return true,
            [only, rest @ ..] if *only != byte => rest,
            _ => return !set.is_empty(),
        };
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn patterns_match_as_in_a_shell() {
        for pattern in
            ["imc_1", "imc_*", "*", "i*c*1", "imc_?", "imc_[01]", "imc_[0-3]", "imc_[!0]"]
        {
            assert!(glob_matches(pattern, "imc_1"), "{pattern}");
        }
        for pattern in ["", "imc", "imc_1?", "*0", "imc_[!1]", "imc_[2-9]", "imc_[", "imc_[]"] {
            assert!(!glob_matches(pattern, "imc_1"), "{pattern}");
        }
    }
}
