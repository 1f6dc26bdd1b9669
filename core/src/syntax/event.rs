//! ```text
//! list  := item ("," item)*
//! item  := event | [name] "{" event ("," event)* "}" [":" modifiers]
//! event := target ("/" terms "/" [modifiers] | [":" modifiers])
//! target:= name | system ":" tracepoint | "mem:" address ["/" length] [":" access]
//! ```

use pmuscope_expr::Name;

use super::cursor::{Cursor, Word};
use super::{Modifiers, Terms};
use crate::storage::short_text;
use crate::{Error, ErrorKind};

/// One event as the user spelt it.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) struct EventSpec<'t> {
    pub(crate) whole: Word<'t>,
    pub(crate) selector: Selector<'t>,
    /// `None` without slashes, and empty for `cpu//`.
    pub(crate) terms: Option<Terms<'t>>,
    pub(crate) modifiers: Modifiers,
    /// The modifiers that its group or its metric adds, and so are not in `whole`.
    inherited: Modifiers,
    /// Whether letters can follow `whole` with no `:`.
    takes_letters: bool,
}

impl EventSpec<'_> {
    /// What `whole` lacks to stand for the same counts outside its group.
    pub(crate) fn suffix(&self) -> impl Iterator<Item = u8> + Clone + use<> {
        self.inherited.suffix().skip(self.takes_letters.into())
    }

    /// The event as it is counted for a metric that has these filters.
    pub(crate) fn in_metric(self, filters: Modifiers) -> Self {
        let modifiers = self.modifiers.or(filters);
        Self { modifiers, inherited: modifiers.without(self.modifiers), ..self }
    }
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Selector<'t> {
    /// An event or a raw code; before slashes, also a PMU.
    Name(Word<'t>),
    Tracepoint {
        system: Word<'t>,
        name: Word<'t>,
    },
    Breakpoint {
        address: u64,
        length: Option<u64>,
        access: Option<u32>,
    },
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Item<'t> {
    Event(EventSpec<'t>),
    GroupStart,
    GroupEnd { whole: Word<'t>, weak: bool },
}

/// Visits a comma-separated list. Members come with their group's modifiers added.
pub(crate) fn parse_list<'t>(
    text: &'t str,
    visit: &mut dyn FnMut(Item<'t>) -> Result<(), Error>,
) -> Result<(), Error> {
    let mut cursor = Cursor::new(Word::whole(text));
    loop {
        let mut ahead = cursor;
        ahead.name();
        if ahead.eat('{') {
            cursor.skip_spaces();
            take_group(&mut ahead, cursor, visit)?;
            cursor = ahead;
        } else {
            visit(Item::Event(take_event(&mut cursor)?))?;
        }
        if !cursor.eat(',') {
            return match cursor.peek() {
                Some(_) => Err(cursor.expected("`,` between events")),
                None => Ok(()),
            };
        }
    }
}

/// Reads one event of a formula.
///
/// The vendors write `umask=0x80` after an event to replace its mask. perf ORs it in, and so opens
/// another event than the formula means.
pub(crate) fn parse_event(text: &str) -> Result<EventSpec<'_>, Error> {
    let mut cursor = Cursor::new(Word::whole(text));
    let mut event = take_event(&mut cursor)?;
    if let Some(terms) = &mut event.terms {
        terms.replace_fields = true;
    }
    if cursor.peek().is_some() { Err(cursor.expected("the end of the event")) } else { Ok(event) }
}

fn take_group<'t>(
    cursor: &mut Cursor<'t>,
    start: Cursor<'t>,
    visit: &mut dyn FnMut(Item<'t>) -> Result<(), Error>,
) -> Result<(), Error> {
    // The modifiers stand behind the members that they apply to, so those are read twice.
    let mut members = *cursor;
    take_members(cursor, &mut |_| Ok(()))?;
    let modifiers = if cursor.eat(':') {
        Modifiers::parse(cursor.required_name("modifiers, such as `u`")?)?
    } else {
        Modifiers::default()
    };
    visit(Item::GroupStart)?;
    take_members(&mut members, &mut |event| {
        let modifiers =
            event.modifiers.within(modifiers).map_err(|kind| event.whole.error(kind))?;
        let inherited = modifiers.without(event.modifiers);
        visit(Item::Event(EventSpec { modifiers, inherited, ..event }))
    })?;
    visit(Item::GroupEnd { whole: cursor.since(start), weak: modifiers.is_weak() })
}

fn take_members<'t>(
    cursor: &mut Cursor<'t>,
    visit: &mut dyn FnMut(EventSpec<'t>) -> Result<(), Error>,
) -> Result<(), Error> {
    loop {
        if cursor.peek() == Some('{') {
            return Err(cursor.expected("an event: groups do not nest"));
        }
        visit(take_event(cursor)?)?;
        if cursor.eat('}') {
            return Ok(());
        }
        if !cursor.eat(',') {
            return Err(cursor.expected("`,` or the `}` that closes the group"));
        }
    }
}

fn take_event<'t>(cursor: &mut Cursor<'t>) -> Result<EventSpec<'t>, Error> {
    cursor.skip_spaces();
    let start = *cursor;
    let selector = take_selector(cursor)?;
    let (terms, letters) = if cursor.eat('/') {
        let terms = Terms::take(cursor)?;
        if !cursor.eat('/') {
            return Err(cursor.expected("`,` or the `/` that closes the fields"));
        }
        if cursor.peek() == Some(':') {
            return Err(cursor.expected("modifiers right after the `/`, without `:`"));
        }
        (Some(terms), cursor.name())
    } else if cursor.eat(':') {
        (None, cursor.required_name("modifiers, such as `u`")?)
    } else {
        (None, Word::default())
    };
    let modifiers = Modifiers::parse(letters)?;
    if modifiers.is_weak() {
        return Err(letters.error(ErrorKind::Modifier("`W` is for groups, as in `{a,b}:W`")));
    }
    let (inherited, takes_letters) =
        (Modifiers::default(), terms.is_some() || !letters.text.is_empty());
    Ok(EventSpec {
        whole: cursor.since(start),
        selector,
        terms,
        modifiers,
        inherited,
        takes_letters,
    })
}

fn take_selector<'t>(cursor: &mut Cursor<'t>) -> Result<Selector<'t>, Error> {
    let first = cursor.required_name("an event")?;
    let mut ahead = *cursor;
    if !ahead.eat(':') {
        return Ok(Selector::Name(first));
    }
    if first.text == "mem" {
        *cursor = ahead;
        return take_breakpoint(cursor);
    }
    let second = ahead.name();
    if Modifiers::resemble(second.text) {
        return Ok(Selector::Name(first));
    }
    *cursor = ahead;
    Ok(Selector::Tracepoint { system: first, name: second })
}

fn take_breakpoint<'t>(cursor: &mut Cursor<'t>) -> Result<Selector<'t>, Error> {
    let address = cursor.required_name("an address")?.number()?;
    let (mut length, mut access) = (None, None);
    let mut ahead = *cursor;
    if ahead.eat('/') && ahead.peek().is_some_and(|c| c.is_ascii_digit()) {
        let word = ahead.name();
        let bytes = Some(word.number()?).filter(|bytes| (1..=8).contains(bytes));
        length = Some(bytes.ok_or(word.expected("a length from 1 to 8 bytes"))?);
        *cursor = ahead;
    }
    let mut ahead = *cursor;
    if ahead.eat(':') {
        let word = ahead.name();
        if !Modifiers::resemble(word.text) {
            access = Some(parse_access(word)?);
            *cursor = ahead;
        }
    }
    Ok(Selector::Breakpoint { address, length, access })
}

/// Reads a breakpoint's `rwx`, which the kernel has as bits 0, 1 and 2.
fn parse_access(word: Word<'_>) -> Result<u32, Error> {
    let add = |bits: u32, letter| {
        "rwx".find(letter).map(|bit| bits | 1 << bit).filter(|&added| added != bits)
    };
    word.text.chars().try_fold(0, add).ok_or(word.expected("the accesses to watch: r, w, rw or x"))
}

const MAX_NAME_BYTES: u32 = 512;
pub(crate) const NAME_TOO_LONG: ErrorKind =
    ErrorKind::Limit { what: "bytes in an event's name", max: MAX_NAME_BYTES };

pub(crate) type EventName = heapless::String<{ MAX_NAME_BYTES as usize }>;

/// A formula's name in the event syntax, where `@` is `/`.
pub(crate) fn spell(name: Name<'_>) -> Result<EventName, ErrorKind> {
    let write = |f: &mut core::fmt::Formatter<'_>| {
        name.chars().try_for_each(|c| write!(f, "{}", if c == '@' { '/' } else { c }))
    };
    short_text(core::fmt::from_fn(write)).ok_or(NAME_TOO_LONG)
}

#[cfg(test)]
mod tests {
    use proptest::prelude::*;
    use proptest::test_runner::RngSeed;

    use super::*;

    fn fault(text: &str) -> &str {
        let error = parse_list(text, &mut |_| Ok(())).unwrap_err();
        &text[error.span().unwrap().start..]
    }

    #[test]
    fn errors_point_at_the_fault() {
        assert_eq!(fault("cycles,,instructions"), ",instructions");
        assert_eq!(fault("cycles instructions"), "instructions");
        assert_eq!(fault("{cycles,instructions"), "");
        assert_eq!(fault("{cycles,{instructions}}"), "{instructions}}");
        assert_eq!(fault("cpu/event=0xc0/:u"), ":u");
        assert_eq!(fault("cpu/event=/"), "/");
        assert_eq!(fault("cpu/name='open/"), "");
        assert_eq!(fault("cycles:uku"), "u");
        assert_eq!(fault("cycles;instructions"), ";instructions");
        assert_eq!(fault("mem:0x1000/9:w"), "9:w");
        assert_eq!(fault("cycl\u{e9}s"), "\u{e9}s");
    }

    #[test]
    fn a_colon_starts_modifiers_or_a_tracepoint() {
        assert!(matches!(parse_event("cycles:upp").unwrap().selector, Selector::Name(_)));
        let event = parse_event("sched:sched_switch:k").unwrap();
        let Selector::Tracepoint { name, .. } = event.selector else { panic!("{event:?}") };
        assert_eq!(name.text, "sched_switch");
        assert!(event.modifiers.chooses_modes());
    }

    #[test]
    fn a_quoted_name_may_hold_separators() {
        let terms = parse_event("cpu/event=1, name='a/b,c'/").unwrap().terms.unwrap();
        assert_eq!(terms.value_of("name").unwrap().text, "a/b,c");
    }

    proptest! {
        #![proptest_config(ProptestConfig {
            rng_seed: RngSeed::Fixed(1),
            failure_persistence: None,
            ..ProptestConfig::with_cases(4000)
        })]

        #[test]
        fn any_text_is_read_or_gets_an_error_inside_it(
            text in "(mem:|0x1|[a-c u\u{e9}\u{a0}{}/:,='*]){0,12}",
        ) {
            let mut events = 0;
            let outcome = parse_list(&text, &mut |item| {
                events += usize::from(matches!(item, Item::Event(_)));
                Ok(())
            });
            match outcome {
                Ok(()) => prop_assert!(events > 0),
                Err(error) => prop_assert!(text.get(error.span().unwrap()).is_some()),
            }
        }
    }
}
