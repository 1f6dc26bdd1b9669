use pmuscope_expr::Span;

use super::Word;
use crate::{Attr, Error, ErrorKind, Flag, Note};

/// Every modifier but `p`, which may repeat. A letter's position is its bit in [`Modifiers`].
const LETTERS: &str = "ukhGHIDePSWR";
const MAX_PRECISION: u32 = 3;

/// The bits of `ukh`, of `GH` and of `I`. Each set makes one choice of what is counted.
const FILTERS: [u16; 3] = [0b111, 0b11 << 3, 1 << 5];
const MODES: u16 = FILTERS[0];

/// The letters after an event or a group.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub(crate) struct Modifiers {
    letters: u16,
    precision: u32,
}

impl Modifiers {
    /// Whether `text` could be modifiers, rather than the name of a tracepoint.
    pub(crate) fn resemble(text: &str) -> bool {
        text.chars().all(|letter| "pbX".contains(letter) || LETTERS.contains(letter))
    }

    pub(crate) fn parse(word: Word<'_>) -> Result<Self, Error> {
        let mut modifiers = Self::default();
        for (offset, letter) in word.text.char_indices() {
            let start = word.start + offset;
            let span = Span::new(start, start + letter.len_utf8());
            modifiers.add(letter).map_err(|reason| ErrorKind::Modifier(reason).at(span))?;
        }
        Ok(modifiers)
    }

    /// Reads letters that only choose what is counted, as after a metric's name.
    pub(crate) fn parse_filters(word: Word<'_>) -> Result<Self, Error> {
        let modifiers = Self::parse(word)?;
        if word.text.is_empty() || modifiers.filters().count() < word.text.len() {
            return Err(word.error(ErrorKind::Modifier("a metric takes u, k, h, G, H or I")));
        }
        Ok(modifiers)
    }

    /// The fewest letters that give an event these exclude bits, that of the hypervisor aside.
    pub(crate) fn filters_of(attr: Attr) -> Self {
        let (user, kernel) = (!attr.has(Flag::ExcludeUser), !attr.has(Flag::ExcludeKernel));
        let in_order = [
            user && !kernel,
            kernel && !user,
            !user && !kernel,
            attr.has(Flag::ExcludeHost),
            attr.has(Flag::ExcludeGuest),
            attr.has(Flag::ExcludeIdle),
        ];
        let letters = in_order.iter().rev().fold(0, |bits, &has| bits << 1 | u16::from(has));
        Self { letters, precision: 0 }
    }

    fn add(&mut self, letter: char) -> Result<(), &'static str> {
        match (letter, LETTERS.find(letter)) {
            ('p', _) if self.precision == MAX_PRECISION => {
                return Err("`ppp` is the highest precision");
            }
            ('p', _) => self.precision += 1,
            ('b' | 'X', _) => return Err("perf's modifiers `b` and `X` are not supported"),
            (_, Some(bit)) if self.letters >> bit & 1 == 1 => {
                return Err("the modifier is given twice");
            }
            (_, Some(bit)) => self.letters |= 1 << bit,
            (_, None) => {
                return Err("unknown modifier; use u, k, h, G, H, I, p, P, S, D, e, W or R");
            }
        }
        Ok(())
    }

    /// A member's modifiers with its group's added.
    pub(crate) fn within(self, group: Self) -> Result<Self, ErrorKind> {
        let precision = self.precision + group.precision;
        if precision > MAX_PRECISION {
            return Err(ErrorKind::Modifier("with the group's, this is more than `ppp`"));
        }
        Ok(Self { letters: self.letters | group.letters, precision })
    }

    pub(crate) fn without(self, others: Self) -> Self {
        Self { letters: self.letters & !others.letters, ..self }
    }

    /// Adds those filters of `outer` that make a choice which these modifiers leave open.
    pub(crate) fn or(self, outer: Self) -> Self {
        let open = FILTERS.iter().filter(|&&set| self.letters & set == 0);
        Self { letters: self.letters | outer.letters & open.sum::<u16>(), ..self }
    }

    /// Whether these ask for a mode that `outer` leaves out.
    pub(crate) fn exceed(self, outer: Self) -> bool {
        outer.chooses_modes() && self.without(outer).letters & MODES != 0
    }

    /// Whether they leave out the user side or the kernel side.
    pub(crate) fn is_one_sided(self) -> bool {
        self.chooses_modes() && !(self.has('u') && self.has('k'))
    }

    /// The note of a metric whose events have these filters, if they choose one side.
    pub(crate) fn side_note(self) -> Option<Note> {
        match (self.has('u'), self.has('k')) {
            (true, false) => Some(Note::OfUserSide),
            (false, true) => Some(Note::OfKernelSide),
            _ => None,
        }
    }

    /// The filters as they follow a name: nothing, or `:` and their letters.
    pub(crate) fn suffix(self) -> impl Iterator<Item = u8> + Clone {
        self.filters().next().map(|_| b':').into_iter().chain(self.filters())
    }

    /// The letters that choose what is counted, as opposed to how.
    pub(crate) fn filters(self) -> impl Iterator<Item = u8> + Clone {
        "ukhGHI".bytes().filter(move |&letter| self.has(letter.into()))
    }

    pub(crate) fn has(self, letter: char) -> bool {
        LETTERS.find(letter).is_some_and(|bit| self.letters >> bit & 1 == 1)
    }

    pub(crate) fn is_empty(self) -> bool {
        self == Self::default()
    }

    pub(crate) fn is_weak(self) -> bool {
        self.has('W')
    }

    pub(crate) fn reads_group(self) -> bool {
        self.has('S')
    }

    pub(crate) fn wants_latency(self) -> bool {
        self.has('R')
    }

    /// Whether the user said which of user, kernel and hypervisor mode to count.
    pub(crate) fn chooses_modes(self) -> bool {
        self.letters & MODES != 0
    }

    /// Adds what `P` and `S` ask of an event that is sampled.
    pub(crate) fn apply_to_sampled(self, mut attr: Attr) -> Attr {
        (attr.reads_group, attr.may_skid_more) = (self.reads_group(), self.has('P'));
        if self.has('P') { attr.with_precise_ip(MAX_PRECISION) } else { attr }
    }

    /// Sets an event's flags and precision. `P` and `S` only affect sampling, and change nothing here.
    pub(crate) fn apply(self, attr: Attr) -> Attr {
        let modes = self.chooses_modes();
        let sides = self.has('G') || self.has('H');
        attr.with(Flag::ExcludeUser, modes && !self.has('u'))
            .with(Flag::ExcludeKernel, modes && !self.has('k'))
            .with(Flag::ExcludeHv, modes && !self.has('h'))
            .with(Flag::ExcludeGuest, sides && !self.has('G'))
            .with(Flag::ExcludeHost, sides && !self.has('H'))
            .with(Flag::ExcludeIdle, self.has('I'))
            .with(Flag::Pinned, self.has('D'))
            .with(Flag::Exclusive, self.has('e'))
            .with_precise_ip(self.precision)
    }
}
