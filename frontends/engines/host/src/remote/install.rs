//! Copying the agent to a machine that has nothing but a shell.
//!
//! The transport runs `sh`, and the script comes on its input. So no word is quoted for a shell that
//! may or may not lie between, and the agent travels as the arguments of `printf`, in plain ASCII.

use std::fmt::Write as _;
use std::io::Write;
use std::path::{Path, PathBuf};
use std::{env, fs, thread};

use super::greeting::{Start, quoted};
use super::inbox::architecture;
use super::transport::{AGENT, Transport};
use crate::failure::Failure;
use crate::progress::Progress;
use crate::store::data_folder;

/// The script prints this before each answer. It is written so that an echo of the script does not.
const MARK: &str = "pmuscope:";
const PRINT_MARK: &str = "echo pmuscope''\":";

const BYTES_IN_A_LINE: usize = 200;

/// Tries each path in turn. A file is put in place only once it has proved whole, and has run.
const SCRIPT: &str = r#"
for path; do
  new=$path.new.$$
  if { write_agent > "$new" && chmod 755 "$new" && [ $(wc -c < "$new") = LENGTH ] &&
       "$new" --version > /dev/null && mv -f "$new" "$path"; } 2> /dev/null; then
    [ "$(command -v pmuscope-agent)" = "$path" ] && found=yes
    MARK$found:$path"
    exit
  fi
  rm -f "$new" 2> /dev/null
done
MARK:"
exit
"#;

/// Where the agent may go: first the usual folders that are on the shell's path, and then any.
const ON_PATH: &str = r#"
set --
for folder in /usr/local/bin /usr/bin /bin "$HOME/.local/bin" "$HOME/bin"; do
  case :$PATH: in *:"$folder":*) set -- "$@" "$folder/pmuscope-agent";; esac
done
old=$(command -v pmuscope-agent) && set -- "$old" "$@"
set -- "$@" "${HOME:-/tmp}/pmuscope-agent" /data/local/tmp/pmuscope-agent /tmp/pmuscope-agent
"#;

/// An agent that has been copied.
#[derive(Debug)]
pub struct Installed {
    /// The file that it was copied from.
    pub source: PathBuf,
    /// Its path on the other machine.
    pub path: String,
    /// Whether the shell there finds it by its name.
    pub is_on_path: bool,
}

/// Copies the agent for the other machine's architecture, from `folder` or else from the usual ones.
pub fn install(transport: &Transport, folder: Option<&Path>) -> Result<Installed, Failure> {
    let (running, mut input, output) = transport.run("sh")?;
    let mut start = Start::new(transport, running, output)?;
    let mut answer = || {
        start.be_patient();
        start.until(MARK.as_bytes()).and_then(|_| start.until(b"\n"))
    };
    // If a write fails, the shell has ended, and the wait for its answer says so.
    let _ = writeln!(input, "{PRINT_MARK}$(uname -m)\"");
    let (source, agent) = find_agent(&answer()?, folder)?;
    let script = script(&agent, transport.agent.as_deref())?;
    let _progress = Progress::of("copying the agent");
    thread::Builder::new()
        .spawn(move || input.write_all(script.as_bytes()))
        .map_err(|error| Failure::cannot(format_args!("cannot start a thread: {error}")))?;
    match String::from_utf8_lossy(&answer()?).trim_end().split_once(':') {
        Some((found, path)) if !path.is_empty() => {
            Ok(Installed { source, path: path.into(), is_on_path: found == "yes" })
        }
        _ => Err(Failure::cannot(match &transport.agent {
            Some(path) => format!("the agent cannot be written to {path} and run there"),
            None => "no usual folder there can take the agent and run it".into(),
        })
        .with_hints([
            "name a path with --agent, in a folder that can be written and is not mounted noexec",
        ])),
    }
}

/// The path and the content of the agent for a machine that `uname -m` calls so.
fn find_agent(machine: &[u8], folder: Option<&Path>) -> Result<(PathBuf, Vec<u8>), Failure> {
    let Some(architecture) = architecture(machine) else {
        let known = "there are agents for aarch64, armv7, riscv64 and x86_64";
        return Err(Failure::cannot(format_args!(
            "the other machine is a {}, and {known}",
            quoted(machine)
        )));
    };
    let architecture = if architecture == "arm" { "armv7" } else { architecture };
    let name = format!("{AGENT}-{architecture}");
    // They are shipped beside the program, and a checkout has them in `target/dist`.
    let own = env::current_exe().unwrap_or_default();
    let usual = [own.with_file_name("agents"), own.with_file_name("../dist/agents")];
    let usual = usual.into_iter().chain(data_folder().map(|it| it.join("agents")));
    let folders: Vec<_> = folder.map_or_else(|| usual.collect(), |it| vec![it.into()]);
    let read =
        |folder: &PathBuf| fs::read(folder.join(&name)).ok().map(|it| (folder.join(&name), it));
    folders.iter().find_map(read).ok_or_else(|| {
        Failure::cannot(format_args!("found no {name} to copy")).with_hints([
            format!("looked in {}", folders.iter().map(|it| it.display().to_string()).collect::<Vec<_>>().join(", ")),
            format!("in a clone, `cargo xtask dist --agent --arch {architecture}` builds it; name its folder with --from"),
        ])
    })
}

fn script(agent: &[u8], path: Option<&str>) -> Result<String, Failure> {
    let mut script = String::from("write_agent() {\n");
    for line in agent.chunks(BYTES_IN_A_LINE) {
        script.push_str("printf '");
        for byte in line {
            let _ = write!(script, "\\{byte:o}");
        }
        script.push_str("'\n");
    }
    script.push_str("}\nfound=\n");
    if let Some(path) = path {
        let (home, rest) = path.strip_prefix("~/").map_or(("", path), |rest| ("\"$HOME\"/", rest));
        let here = if path.contains('/') { "" } else { "./" };
        let _ = write!(
            script,
            "set -- {home}{here}{}",
            shlex::try_quote(rest).map_err(Failure::usage)?
        );
    } else {
        script.push_str(ON_PATH);
    }
    let steps = SCRIPT.replace("MARK", PRINT_MARK);
    Ok(script + &steps.replace("LENGTH", &agent.len().to_string()))
}
