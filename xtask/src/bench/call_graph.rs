//! The call-graph browser: its first screen, and its keys in a small and in a large profile.

use std::collections::HashMap;
use std::fmt::Write;
use std::fs::{self, File};
use std::io::{BufReader, Read, Seek, SeekFrom};
use std::path::Path;
use std::process::Command;
use std::time::{Duration, Instant};

use anyhow::{Result, ensure};

use super::terminal::{END_OF_SCREEN, Terminal};
use super::usage::program;
use super::workload::recording;
use super::{Comparison, median};

const ROUNDS: usize = 5;
const KEY_ROUNDS: usize = 90;

/// Two times are the same if they differ by no more than noise does.
const THE_SAME: f64 = 1.2;

pub(super) fn measure() -> Result<Vec<Comparison>> {
    let (medium, large) = (recording(100_000, "fp")?, recording(1_000_000, "fp")?);
    let ours = |file| first_screen_ms(program()?, file, END_OF_SCREEN);
    let round = |_| Ok((ours(&large)?, (walk_and_merge_ms(&large)?, ours(&medium)?)));
    let (of_large, (floor, of_medium)) = (0..ROUNDS).map(round).collect::<Result<_>>()?;
    let perf = first_screen_ms(Command::new("perf"), &medium, "Children")?;
    let [moving, opening] = keys()?;
    let million = "first screen of a million samples, against merging them";
    let tenth = "first screen of 100,000 samples, against perf";
    Ok(vec![
        Comparison::new(million, median(of_large), median(floor), "ms", 1.3),
        Comparison::new(tenth, median(of_medium), perf, "ms", 0.01),
        moving,
        opening,
    ])
}

pub(super) fn browse(mut program: Command, file: &Path) -> Result<Terminal> {
    program.env("DEBUGINFOD_URLS", "").args(["report", "--tui", "-i"]).arg(file);
    Terminal::start(program)
}

fn first_screen_ms(program: Command, file: &Path, sign: &str) -> Result<f64> {
    let mut terminal = browse(program, file)?;
    let elapsed = terminal.wait_for(sign)?;
    terminal.kill().map(|()| elapsed.as_secs_f64() * 1e3)
}

/// The least that any reader must do: counts the equal call chains of a [`recording`], and looks up no name.
fn walk_and_merge_ms(file: &Path) -> Result<f64> {
    const DATA_SECTION: u64 = 40;
    const SAMPLE: u32 = 9;
    /// After the address, the thread, the time and the period.
    const CHAIN: usize = 32;

    let start = Instant::now();
    let (mut file, mut section) = (File::open(file)?, [[0; 8]; 2]);
    file.seek(SeekFrom::Start(DATA_SECTION))?;
    file.read_exact(section.as_flattened_mut())?;
    let [offset, size] = section.map(u64::from_le_bytes);
    file.seek(SeekFrom::Start(offset))?;

    let mut records = BufReader::with_capacity(1 << 18, file.take(size));
    let (mut header, mut body, mut chains) = ([0; 8], Vec::new(), HashMap::<Vec<u8>, u64>::new());
    while records.read_exact(&mut header).is_ok() {
        let [kind @ .., _, _, low, high] = header;
        body.resize(usize::from(u16::from_le_bytes([low, high])) - header.len(), 0);
        records.read_exact(&mut body)?;
        if u32::from_le_bytes(kind) == SAMPLE {
            match chains.get_mut(&body[CHAIN..]) {
                Some(count) => *count += 1,
                None => _ = chains.insert(body[CHAIN..].to_vec(), 1),
            }
        }
    }
    ensure!(chains.values().any(|&count| count > 1), "no two chains were equal");
    Ok(start.elapsed().as_secs_f64() * 1e3)
}

/// The time from a key to the end of the next screen.
fn keys() -> Result<[Comparison; 2]> {
    let folder = tempfile::tempdir()?;
    let open = |entries: usize| {
        let file = folder.path().join(entries.to_string());
        fs::write(&file, stacks(entries)?)?;
        let mut terminal = browse(program()?, &file)?;
        terminal.wait_for(END_OF_SCREEN).map(|_| terminal)
    };
    let mut terminals = [open(100_000)?, open(100)?];
    let mut times = [const { [const { Vec::new() }; 2] }; 2];
    for _ in 0..KEY_ROUNDS {
        for (size, terminal) in terminals.iter_mut().enumerate() {
            for (key, times) in ["j", "\r"].into_iter().zip(&mut times) {
                times[size].push(response_us(terminal, key)?);
            }
            response_us(terminal, "\r")?;
        }
    }
    terminals.into_iter().try_for_each(|it| it.quit_after(Duration::ZERO).map(drop))?;
    let compare = |name, [ours, peer]: [Vec<f64>; 2]| {
        Comparison::new(name, median(ours), median(peer), "us", THE_SAME)
    };
    let [moving, opening] = times;
    Ok([
        compare("moving the cursor among 100,000 entries, against 100", moving),
        compare("opening a row among 100,000 entries, against 100", opening),
    ])
}

/// Folded stacks in which each entry has two callees, which all share.
fn stacks(entries: usize) -> Result<String> {
    let mut text = String::new();
    for entry in 0..entries {
        writeln!(text, "function_{entry:06};left 2\nfunction_{entry:06};right 1")?;
    }
    Ok(text)
}

fn response_us(terminal: &mut Terminal, key: &str) -> Result<f64> {
    let start = Instant::now();
    terminal.type_in(key)?;
    terminal.wait_for(END_OF_SCREEN).map(|_| start.elapsed().as_secs_f64() * 1e6)
}
