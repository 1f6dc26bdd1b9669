//! Running two commands alternately, so that a drift of the machine affects both alike.

use std::ffi::OsString;

use pmuscope_core::{Aggregation, Plan, Processes, Results};

use super::Measurement;
use super::launch::{Ending, Launcher};
use super::session::{Multiplexing, Session};
use super::subject::Subject;
use crate::failure::Failure;
use crate::message::shortened;
use crate::progress::RunProgress;

/// What only a shell gives a meaning.
const SHELL_SYNTAX: &str = "|&;<>()$`*?[]{}~#\n";

/// The number of runs of each command, unless the schedule has one.
const USUAL_RUNS: u32 = 10;

/// Two commands that are counted alternately.
pub struct Alternation<'a, P> {
    measurement: &'a Measurement<'a, P>,
    /// The runs of the first command, and of the second.
    pub sides: [Runs<'a>; 2],
}

/// One command, and the results of its runs so far.
pub struct Runs<'a> {
    /// The command line, in quotes.
    pub title: String,
    /// The mean and the spread of its runs.
    pub results: Results<'a>,
    failed: u32,
    subject: Subject,
    launcher: Launcher,
}

impl<'a, P: Processes> Alternation<'a, P> {
    /// Takes two command lines in place of the measurement's command. Fails, with nothing run, if
    /// nothing can be counted.
    pub fn new(
        measurement: &'a Measurement<'a, P>,
        plan: &'a Plan<'a>,
        commands: &[String; 2],
        aggregation: Aggregation,
    ) -> Result<Self, Failure> {
        let side = |line: &str, words: Vec<OsString>| {
            Ok::<_, Failure>(Runs {
                title: format!("'{}'", shortened(line)),
                results: Results::new(plan, aggregation)?,
                failed: 0,
                launcher: measurement.launcher.for_command(&words)?,
                subject: if plan.counts_tasks() {
                    Subject::Command(words)
                } else {
                    measurement.subject.clone()
                },
            })
        };
        let [first, second] = words_of(commands)?;
        let sides = [side(&commands[0], first)?, side(&commands[1], second)?];
        let session = sides[0].session(measurement);
        session.check_countable(&session.prepare()?)?;
        Ok(Self { measurement, sides })
    }

    /// Runs the commands.
    pub fn run(&mut self) -> Result<Ending, Failure> {
        let runs = 2 * u64::from(self.measurement.schedule.repeat.unwrap_or(USUAL_RUNS));
        let (mut overall, mut progress) = (Ending::default(), RunProgress::new(runs));
        for run in (0..).take_while(|&run| run < runs || runs == 0) {
            progress.show(run);
            let side = &mut self.sides[usize::from(run % 2 == 1)];
            let (ending, snapshot) = side.session(self.measurement).run_once()?;
            if ending.was_interrupted {
                return Ok(overall.followed_by(ending));
            }
            side.results.add_run(&snapshot)?;
            side.failed += u32::from(ending.has_failed);
            overall = overall.followed_by(ending);
        }
        Ok(overall)
    }
}

impl Runs<'_> {
    /// A sentence on how often the command failed. `None` if it never did.
    pub fn failures(&self) -> Option<String> {
        let Self { title, failed, results, .. } = self;
        (*failed > 0).then(|| format!("{title} failed in {failed} of {} runs", results.runs()))
    }

    fn session<'s, P: Processes>(&'s self, of: &'s Measurement<'_, P>) -> Session<'s, 's, P> {
        let shared = of.session(self.results.plan(), Multiplexing::Scaled);
        Session { subject: &self.subject, launcher: &self.launcher, ..shared }
    }
}

/// The words of both commands. A shell adds to the counts, so it runs both commands or neither.
fn words_of(commands: &[String; 2]) -> Result<[Vec<OsString>; 2], Failure> {
    if commands.iter().any(|command| command.trim().is_empty()) {
        return Err(Failure::usage("--compare takes two commands, and one is empty"));
    }
    let plain = |command: &String| {
        let words =
            shlex::split(command).filter(|_| !command.contains(|it| SHELL_SYNTAX.contains(it)))?;
        (!words.first()?.contains('=')).then(|| words.into_iter().map(OsString::from).collect())
    };
    Ok(match commands.each_ref().map(plain) {
        [Some(before), Some(after)] => [before, after],
        _ => {
            commands.each_ref().map(|command| ["/bin/sh", "-c", command].map(OsString::from).into())
        }
    })
}
