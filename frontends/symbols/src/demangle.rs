//! C++ and Rust names, as people write them.

use std::borrow::Cow;

use cpp_demangle::DemangleOptions;

/// The name without its mangling, as perf shows it: C++ without parameters or return type, and Rust
/// without the hash. Any other name comes back as it is.
///
/// ```
/// use pmuscope_symbols::demangle;
///
/// assert_eq!(demangle("_ZN3geo5Point4moveEii"), "geo::Point::move");
/// assert_eq!(demangle("_ZN4core3fmt5write17h0123456789abcdefE"), "core::fmt::write");
/// assert_eq!(demangle("main"), "main");
/// ```
pub fn demangle(name: &str) -> Cow<'_, str> {
    // A symbol version or `@plt` is no part of the mangling.
    let (mangled, suffix) = name.split_at(name.find('@').unwrap_or(name.len()));
    match rust(mangled).or_else(|| cpp(mangled)) {
        Some(plain) => (plain + suffix).into(),
        None => name.into(),
    }
}

fn rust(name: &str) -> Option<String> {
    let has_hash = || name.starts_with("_ZN") && name.contains("17h");
    if !name.starts_with("_R") && !has_hash() {
        return None;
    }
    Some(format!("{:#}", rustc_demangle::try_demangle(name).ok()?))
}

fn cpp(name: &str) -> Option<String> {
    // `.cold`, `.isra.0` and the like mark a compiler's copies of one function.
    let name = name.split('.').next().filter(|name| name.starts_with("_Z"))?;
    let options = DemangleOptions::new().no_params().no_return_type();
    cpp_demangle::Symbol::new(name).ok()?.demangle_with_options(&options).ok()
}
