//! The names that runtimes give to the functions of scripts.

/// A function of a script, as its runtime names it in a perf map.
#[derive(Debug, PartialEq, Eq)]
pub struct Script<'n> {
    /// The function's own name.
    pub name: &'n str,
    /// The path of the script.
    pub file: &'n str,
    /// Where the function starts.
    pub line: Option<u32>,
}

impl<'n> Script<'n> {
    /// Python writes `py::NAME:FILE`, and V8 `JS:*NAME FILE:LINE:COLUMN`, with a sign for the compiler.
    /// A reader that leaves out positions makes that `NAME (FILE)`.
    pub fn parse(symbol: &'n str) -> Option<Self> {
        if let Some(rest) = symbol.strip_prefix("py::") {
            let (name, file) = rest.split_once(':').filter(|(_, file)| !file.starts_with(':'))?;
            return Some(Self { name, file, line: None });
        }
        let unplaced = symbol.strip_suffix(')').and_then(|it| it.rsplit_once(" ("));
        if let Some((name, file)) =
            unplaced.filter(|it| it.1.starts_with('/') || it.1.starts_with("node:"))
        {
            return Some(Self { name, file, line: None });
        }
        let kinds =
            ["JS:", "LazyCompile:", "Function:", "InterpretedFunction:", "Script:", "Eval:"];
        let rest = kinds.iter().find_map(|kind| symbol.strip_prefix(kind))?;
        let (rest, _column) = rest.trim_start_matches(['*', '~', '^', '+']).rsplit_once(':')?;
        let (rest, line) = rest.rsplit_once(':')?;
        let at = [" file://", " /"].iter().find_map(|it| rest.find(it)).or(rest.rfind(' '))?;
        let (name, file) = (&rest[..at], rest[at + 1..].trim_start_matches("file://"));
        let name = if name.is_empty() { "(anonymous)" } else { name };
        Some(Self { name, file, line: Some(line.parse().ok()?) })
    }

    /// Whether it is a part of the runtime.
    pub fn is_built_in(&self) -> bool {
        self.file.starts_with("node:") || self.file.starts_with("<frozen ")
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_runtime_names_a_function_with_its_file() {
        let parts = |symbol| Script::parse(symbol).map(|it| (it.name, it.file, it.line));
        assert_eq!(parts("py::A.b:/a b/c.py"), Some(("A.b", "/a b/c.py", None)));
        assert_eq!(parts("JS:*get x /a b/c.js:12:3"), Some(("get x", "/a b/c.js", Some(12))));
        assert_eq!(parts("JS:~ file:///c.mjs:1:1"), Some(("(anonymous)", "/c.mjs", Some(1))));
        assert_eq!(parts("JS:^load node:fs:7:1"), Some(("load", "node:fs", Some(7))));
        assert_eq!(parts("get x (/a b/c.js)"), Some(("get x", "/a b/c.js", None)));
        assert_eq!([parts("py::detail::cast"), parts("f (inlined)")], [None; 2]);
    }
}
