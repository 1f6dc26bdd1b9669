//! C++ names with their parameters.

use std::borrow::Cow;

/// x
pub fn demangle_with_parameters(name: &str) -> Cow<'_, str> {
    let cpp = || cpp_demangle::Symbol::new(name).ok()?.demangle().ok();
    name.starts_with("_Z").then(cpp).flatten().map_or(name.into(), Cow::from)
}
