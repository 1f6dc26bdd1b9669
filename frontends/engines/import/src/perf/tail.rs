//! The numbers that follow the event in a line of `perf stat -x`. They show where its name ends.

use super::entry::Shares;
use super::fields::{Fields, split_ungrouped, take_grouped, unquoted_times};
use super::number::{from_digits, plain, split_digits};

/// The limit on fields in an event's name, which is far more than the terms of any raw event.
const MAX_FIELDS_IN_NAME: usize = 64;

#[derive(Clone, Copy, Default)]
pub(super) struct Tail {
    pub(super) shares: Shares,
    pub(super) time_running_ns: Option<f64>,
}

type TakeShare = fn(&mut Fields<'_, '_>) -> Option<f64>;

/// Where a tail starts, what it says, and where it ends.
type Found<'l, 's> = (Fields<'l, 's>, Tail, Fields<'l, 's>);

#[inline]
pub(super) fn find_tail<'l, 's>(start: Fields<'l, 's>) -> Option<Found<'l, 's>> {
    find(start, take_share).or_else(|| find(start, take_shortened_share))
}

#[inline]
fn find<'l, 's>(mut start: Fields<'l, 's>, share: TakeShare) -> Option<Found<'l, 's>> {
    for skipped in 0..MAX_FIELDS_IN_NAME {
        let mut end = start;
        // In `900,100,1.25,GHz`, the share has lost its zeros, and 900 is no cgroup.
        if let Some(tail) = take_tail(&mut end, share)
            && (skipped == 0 || !starts_with_unit(end))
        {
            return Some((start, tail, end));
        }
        start.next()?;
    }
    None
}

/// Whether the next field is a metric's unit, where its value should be.
#[inline]
fn starts_with_unit(fields: Fields<'_, '_>) -> bool {
    let text = fields.rest().trim_start_matches([' ', '"']);
    text.starts_with(|it: char| it.is_alphabetic() || it == '%' || it == '/')
        && fields.peek().is_some_and(|it| !matches!(it, "" | "nan" | "inf"))
}

/// Finds the tail of a row from before perf 4.1, which had only the error of `-r`. A bare number is the
/// start of a newer tail.
pub(super) fn find_old_tail<'l, 's>(mut start: Fields<'l, 's>) -> Option<Found<'l, 's>> {
    for _ in 0..MAX_FIELDS_IN_NAME {
        let mut end = start;
        let error = end.parse(error);
        if end.peek().is_none() {
            let shares = Shares { running: None, error: error.flatten() };
            return Some((start, Tail { shares, time_running_ns: None }, end));
        }
        start.next().filter(|field| plain(field).is_none())?;
    }
    None
}

#[inline]
fn take_tail(fields: &mut Fields<'_, '_>, share: TakeShare) -> Option<Tail> {
    let start = *fields;
    take_times(fields, share, None).or_else(|| {
        *fields = start;
        let error = fields.parse(error)?;
        take_times(fields, share, error)
    })
}

/// Takes the run time and the share running. Versions differ in whether the error of `-r` comes
/// before these two fields or after.
#[inline]
fn take_times(
    fields: &mut Fields<'_, '_>,
    share: TakeShare,
    error_before: Option<f64>,
) -> Option<Tail> {
    let start = *fields;
    let mut time_running_ns =
        fields.parse(run_time).or_else(|| take_grouped_time(fields).map(Some))?;
    if time_running_ns.is_some_and(|time| time < 1000.0)
        && fields.splits_decimals()
        && let Some((time, after)) = unquoted_time(start, share)
    {
        (time_running_ns, *fields) = (Some(time), after);
    }
    if time_running_ns.is_none() && fields.splits_decimals() && !fields.peek()?.contains('.') {
        return None;
    }
    let running = share(fields)?;
    let error = error_before.or_else(|| fields.parse(error).flatten());
    Some(Tail { shares: Shares { running: Some(running), error }, time_running_ns })
}

/// A run time such as `726,000`, if a share follows it, and then a whole metric or nothing.
#[cold]
fn unquoted_time<'l, 's>(start: Fields<'l, 's>, share: TakeShare) -> Option<(f64, Fields<'l, 's>)> {
    let times = unquoted_times(start).filter(|&(_, mut after)| {
        // Where commas group digits, they are not the decimal mark.
        let is_split = after.peek().is_some_and(|it| !it.contains('.'))
            && take_share(&mut { after }).is_some();
        !is_split && share(&mut after).is_some() && after.count() != 1
    });
    times.last()
}

#[inline]
fn take_share(fields: &mut Fields<'_, '_>) -> Option<f64> {
    fields.parse(|text| two_decimals(text).filter(|&(share, _)| share < 1000.0))
}

/// Takes a share whose last zeros a spreadsheet has dropped. A cut drops them too, but then no
/// field follows.
fn take_shortened_share(fields: &mut Fields<'_, '_>) -> Option<f64> {
    let share = plain(fields.next()?).filter(|share| (0.0..=100.0).contains(share));
    share.filter(|_| fields.count() >= 2)
}

/// Splits off a run time. pmuscope leaves it empty for a count that it imported from text.
#[inline]
fn run_time(text: &str) -> Option<(Option<f64>, &str)> {
    match split_digits(text) {
        ("", rest) => Some((None, rest)),
        (_, rest) if rest.starts_with(['.', 'E', 'e']) => {
            let (time, rest) = split_ungrouped(text).filter(|(time, _)| time.fract() == 0.0)?;
            Some((Some(time), rest))
        }
        (digits, rest) => Some((Some(from_digits(digits, "")?), rest)),
    }
}

fn take_grouped_time(fields: &mut Fields<'_, '_>) -> Option<f64> {
    take_grouped(fields).map(|time| time.value).filter(|time| time.fract() == 0.0)
}

#[inline]
fn error(text: &str) -> Option<(Option<f64>, &str)> {
    let (percent, rest) = match two_decimals(text) {
        Some((percent, rest)) => (Some(percent), rest),
        None => (None, text.strip_prefix("-nan").or_else(|| text.strip_prefix("nan"))?),
    };
    Some((percent, rest.strip_prefix('%')?))
}

#[inline]
pub(super) fn two_decimals(text: &str) -> Option<(f64, &str)> {
    let (whole, rest) = split_digits(text);
    match rest.as_bytes() {
        [_, _, _, b'0'..=b'9', ..] => None,
        [b'.' | b',', b'0'..=b'9', b'0'..=b'9', ..] if !whole.is_empty() => {
            Some((from_digits(whole, &rest[1..3])?, &rest[3..]))
        }
        _ => None,
    }
}
