use std::borrow::Cow;

/// Drops the codes by which a terminal colours a text. Any other control character stays.
pub fn without_colours(text: &str) -> Cow<'_, str> {
    if !text.contains('\x1b') {
        return text.into();
    }
    let mut pieces = text.split("\x1b[");
    let mut plain = pieces.next().unwrap_or_default().to_owned();
    for piece in pieces {
        let rest = piece.trim_start_matches(|it: char| it.is_ascii_digit() || it == ';');
        plain.extend(rest.strip_prefix('m').map_or(["\x1b[", piece], |rest| ["", rest]));
    }
    plain.into()
}
