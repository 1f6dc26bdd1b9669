//! Formulas over the caller's own numbers.

use std::ffi::c_char;

use pmuscope_expr::{ErrorKind, evaluate};

use crate::PmuscopeStatus;
use crate::status::{Failure, guarded, non_null, text};

/// Computes a formula in perf's metric language, and stores its value, or NaN on a failure.
///
/// `names` and `values` have `count` elements each, and may be NULL if that is 0. A name is as the
/// formula spells it, but without backslashes: `page-faults`, `#num_cpus` or `has_event(cycles)`.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn pmuscope_evaluate(
    formula: *const c_char,
    names: *const *const c_char,
    values: *const f64,
    count: usize,
    value: *mut f64,
) -> PmuscopeStatus {
    // SAFETY: each pointer is null or valid, and the arrays have `count` elements.
    guarded(|| unsafe {
        let value = non_null(value, "value")?;
        let given = (0..count).map(|index| {
            let name = text(non_null(names, "names")?.add(index).read(), "a name")?;
            Ok((name, non_null(values, "values")?.add(index).read()))
        });
        let given = given.collect::<Result<Vec<_>, Failure>>();
        let outcome = given.and_then(|given| compute(text(formula, "formula")?, &given));
        value.write(*outcome.as_ref().unwrap_or(&f64::NAN));
        outcome.map(drop)
    })
}

fn compute(formula: &str, given: &[(&str, f64)]) -> Result<f64, Failure> {
    let outcome = evaluate(formula, |symbol| {
        let wanted = symbol.to_string();
        given.iter().find(|(name, _)| name.eq_ignore_ascii_case(&wanted)).map(|&(_, value)| value)
    });
    let value = outcome.map_err(|error| {
        let status = match error.kind() {
            ErrorKind::UnknownName | ErrorKind::UnknownLiteral => PmuscopeStatus::UnknownName,
            ErrorKind::RemainderByZero => PmuscopeStatus::NoValue,
            _ => PmuscopeStatus::Syntax,
        };
        let span = error.span().range();
        let part = formula.get(span.clone()).unwrap_or_default();
        status.because(format_args!("{}: {part:?} at byte {}", error.kind(), span.start))
    })?;
    let cause = "the formula divides by zero, overflows or was given a NaN";
    if value.is_finite() { Ok(value) } else { Err(PmuscopeStatus::NoValue.because(cause)) }
}
