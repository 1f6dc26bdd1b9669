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

/// Demangles as [`demangle`] does, but a C++ name keeps its parameters, its return type and the mark of
/// a compiler's copy. It is spelled as by LLVM's demangler, and so by simpleperf.
///
/// ```
/// use pmuscope_symbols::demangle_with_parameters;
///
/// assert_eq!(demangle_with_parameters("_ZN3geo5Point4moveEii.cold"), "geo::Point::move(int, int) (.cold)");
/// assert_eq!(demangle_with_parameters("_Z1fI1AILm4EEEvv"), "void f<A<4ul>>()");
/// assert_eq!(demangle_with_parameters("_ZZ1fvENKUliE0_clEi"), "f()::'lambda0'(int)::operator()(int) const");
/// ```
pub fn demangle_with_parameters(name: &str) -> Cow<'_, str> {
    let (mangled, copy) = name.split_at(name.find('.').unwrap_or(name.len()));
    let is_cpp = name.starts_with("_Z") && !is_rust(mangled);
    let plain = is_cpp.then(|| cpp_demangle::Symbol::new(mangled).ok()?.demangle().ok());
    let Some(plain) = plain.flatten() else { return demangle(name) };
    let plain = space_function_types(&respell_lambdas(&with_suffixed_literals(&plain)));
    // Twice, since the matches in `> > >` overlap.
    let plain = plain.replace("> >", ">>").replace("> >", ">>");
    if copy.is_empty() { plain } else { format!("{plain} ({copy})") }.into()
}

/// Whether a name has Rust's older mangling, which is C++'s with a hash as the last name.
fn is_rust(mangled: &str) -> bool {
    mangled.rsplit_once("17h").is_some_and(|(_, hash)| hash.len() == 17 && hash.ends_with('E'))
}

fn rust(name: &str) -> Option<String> {
    let has_hash = || name.starts_with("_ZN") && name.contains("17h");
    if !name.starts_with("_R") && !has_hash() {
        return None;
    }
    // As in C++, a compiler's copies of a function have its name. The older mangling has dots of its own.
    let hash = if name.starts_with("_R") { 0 } else { name.rfind("17h")? };
    let name = name[hash..].find('.').map_or(name, |dot| &name[..hash + dot]);
    Some(format!("{:#}", rustc_demangle::try_demangle(name).ok()?))
}

fn cpp(name: &str) -> Option<String> {
    // `.cold`, `.isra.0` and the like mark a compiler's copies of one function.
    let name = name.split('.').next().filter(|name| name.starts_with("_Z"))?;
    let options = DemangleOptions::new().no_params().no_return_type();
    let plain = cpp_demangle::Symbol::new(name).ok()?.demangle_with_options(&options).ok()?;
    // These belong after the parameters.
    let qualifiers = [" &&", " &", " volatile", " const"];
    let plain = qualifiers.iter().fold(&*plain, |name, it| name.strip_suffix(it).unwrap_or(name));
    // An empty parameter pack leaves its comma behind.
    Some(with_suffixed_literals(&plain.replace(", >", ">")))
}

/// Turns `array<int, (unsigned long)4>` into `array<int, 4ul>`, as it is in every other tool.
fn with_suffixed_literals(name: &str) -> String {
    let mut pieces = name.split('(');
    let mut plain = pieces.next().unwrap_or_default().to_owned();
    for piece in pieces {
        match literal(piece) {
            Some(parts) => plain.extend(parts),
            None => plain.extend(["(", piece]),
        }
    }
    plain
}

/// The number, its suffix and the rest, of what follows the `(` of a cast.
fn literal(text: &str) -> Option<[&str; 3]> {
    let (kind, rest) = text.split_once(')')?;
    let suffix = match kind {
        "unsigned int" => "u",
        "long" => "l",
        "unsigned long" => "ul",
        "long long" => "ll",
        "unsigned long long" => "ull",
        _ => return None,
    };
    let after = rest.trim_start_matches(|c: char| c == '-' || c.is_ascii_digit());
    (after.len() < rest.len()).then(|| [&rest[..rest.len() - after.len()], suffix, after])
}

/// Turns `{lambda(int)#1}` into `'lambda'(int)`, and `#2` into `'lambda0'`.
fn respell_lambdas(name: &str) -> String {
    let mut name = name.to_owned();
    // The last one holds no other.
    while let Some((before, rest)) = name.rsplit_once("{lambda")
        && let Some((parameters, rest)) = rest.split_once('#')
        && let Some((number, after)) = rest.split_once('}')
    {
        let number = number.parse::<u32>().ok().and_then(|it| Some(it.checked_sub(2)?.to_string()));
        name = format!("{before}'lambda{}'{parameters}{after}", number.unwrap_or_default());
    }
    name
}

/// Turns `function<Result()>` into `function<Result ()>`.
fn space_function_types(name: &str) -> String {
    let (mut spaced, mut open) = (String::new(), Vec::new());
    let mut characters = name.chars().peekable();
    while let Some(character) = characters.next() {
        if character == '(' {
            open.push(spaced.len());
        } else if character == ')'
            && let Some(start) = open.pop()
            && characters.peek() == Some(&'>')
            && spaced[..start].ends_with(|it: char| it.is_alphanumeric() || matches!(it, '>' | '_'))
        {
            spaced.insert(start, ' ');
        }
        spaced.push(character);
    }
    spaced
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn names_are_spelt_as_perf_spells_them() {
        for (mangled, plain) in [
            ("_ZNSt5arrayIiLm4EE4fillERKi", "std::array<int, 4ul>::fill"),
            ("_Z5shiftILln3EEvv", "shift<-3l>"),
            ("_ZNKR3Box3getEv", "Box::get"),
            ("_ZN3BoxanERKS_", "Box::operator&"),
            ("_ZN12_GLOBAL__N_14stepEl.isra.0.cold", "(anonymous namespace)::step"),
            ("_Znwm@plt", "operator new@plt"),
            ("_RNvCs1234_7mycrate4main", "mycrate::main"),
            ("_ZN3app3run17h0123456789abcdefE.llvm.123", "app::run"),
            ("_RNvCs1234_7mycrate4main.cold", "mycrate::main"),
            ("_ZN4a..b3run17h0123456789abcdefE.cold", "a::b::run"),
            ("_ZZ4mainENKUlvE_clEv", "main::{lambda()#1}::operator()"),
            ("step.isra.0", "step.isra.0"),
            ("_Zebra", "_Zebra"),
        ] {
            assert_eq!(demangle(mangled), plain);
        }
    }
}
