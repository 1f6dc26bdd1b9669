//! Compiling a small program.

use std::fs;
use std::ops::Range;
use std::path::PathBuf;
use std::process::Command;
use std::sync::Arc;

use pmuscope_symbols::{Binary, BuildId, Frame, Problem, Search, Source, Symbolizer};
use pmuscope_tests::needs;
use tempfile::TempDir;

const SOURCE: &str = r#"int puts(const char *);
static inline __attribute__((always_inline)) void greet(void) {
    puts("hello");
}
static __attribute__((noinline)) int hidden(void) {
    greet();
    return 1;
}
int main(void) { return hidden() + 1; }
"#;

/// A folder that holds `a.c`, and what a script has made of it.
pub(crate) struct Built(TempDir);

impl Built {
    /// `None` if the test must be skipped for want of one of `tools`.
    #[track_caller]
    pub(crate) fn by(tools: &[&str], script: &str) -> Option<Self> {
        for tool in tools {
            needs::require(Command::new(tool).arg("--version").output().is_ok(), tool)
                .then_some(())?;
        }
        let built = Self(TempDir::new().unwrap());
        built.write("a.c", SOURCE);
        built.sh(script);
        Some(built)
    }

    #[track_caller]
    pub(crate) fn sh(&self, script: &str) -> String {
        let run = Command::new("sh").args(["-ec", script]).current_dir(&self.0).output().unwrap();
        assert!(run.status.success(), "{script}: {}", String::from_utf8_lossy(&run.stderr));
        String::from_utf8(run.stdout).unwrap()
    }

    pub(crate) fn write(&self, name: &str, content: impl AsRef<[u8]>) {
        fs::write(self.path(name), content).unwrap();
    }

    pub(crate) fn path(&self, name: &str) -> PathBuf {
        self.0.path().join(name)
    }

    pub(crate) fn id(&self, name: &str) -> BuildId {
        BuildId::read(std::fs::File::open(self.path(name)).unwrap()).unwrap()
    }

    pub(crate) fn binary(&self, name: &str) -> Arc<Binary> {
        Symbolizer::new(Search::default()).binary(Source::elf(self.path(name)))
    }

    /// The address after the call of `puts`, by `objdump`.
    pub(crate) fn after_call(&self, objdump: &str, name: &str) -> u64 {
        let line = self.sh(&format!("{objdump} -d {name} | grep -A1 '<puts@plt>$' | tail -1"));
        u64::from_str_radix(line.split(':').next().unwrap().trim(), 16).unwrap()
    }
}

/// Each frame at `address` as `NAME FILE:LINE`, with the file's bare name, from the innermost.
pub(crate) fn places(binary: &Binary, address: u64) -> Vec<String> {
    let place = |frame: &Frame| {
        let file = frame.file().and_then(|file| file.rsplit('/').next());
        format!(
            "{} {}:{}",
            frame.name().unwrap_or("?"),
            file.unwrap_or("?"),
            frame.line().unwrap_or(0)
        )
    };
    binary.frames(address).iter().map(place).collect()
}

pub(crate) fn range_of(binary: &Binary, name: &str) -> Range<u64> {
    binary.symbols().find(|symbol| symbol.name() == name).expect(name).range()
}

pub(crate) fn start_of(binary: &Binary, name: &str) -> Option<u64> {
    binary.symbols().find(|symbol| symbol.name() == name).map(|symbol| symbol.range().start)
}

/// Whether `source` has the static function, or else why not.
pub(crate) fn names_hidden(search: Search, source: Source) -> Result<bool, Problem> {
    let symbolizer = Symbolizer::new(search);
    let is_named = start_of(&symbolizer.binary(source), "hidden").is_some();
    symbolizer.problems().pop().map_or(Ok(is_named), Err)
}
