//! `stat --compare`: running two commands in turn.

use std::ffi::OsString;

use indicatif::{ProgressBar, ProgressFinish, ProgressStyle};
use pmuscope_compare::Side;
use pmuscope_core::{Plan, Results};
use pmuscope_host::output::{Destination, Output, Readers};
use pmuscope_host::{
    Ending, Failure, Host, Launcher, Message, Multiplexing, Session, Subject, check_countable,
    local_processes, shortened,
};
use pmuscope_sys::Signals;

use super::args::StatArgs;
use crate::verdict;

const USUAL_RUNS: u32 = 10;

/// What only a shell gives a meaning.
const SHELL_SYNTAX: &str = "|&;<>()$`*?[]{}~#\n";

struct Contender<'a> {
    title: String,
    session: Session<'a, 'a, Signals>,
    results: Results<'a>,
    failed_runs: u32,
}

/// Returns the exit status.
pub(super) fn run(
    args: &StatArgs,
    host: &Host,
    plan: &Plan<'_>,
    commands: &[String; 2],
    destination: Destination<'_>,
) -> Result<u8, Failure> {
    let words = words_of(commands)?;
    let launcher = Launcher::new(&[])?;
    let processes = local_processes()?;
    let [before, after] = [0, 1].map(|side| -> Result<_, Failure> {
        let subject = if args.counts_tasks() {
            Subject::Command(&words[side])
        } else {
            args.target.subject()
        };
        let launcher = launcher.for_command(&words[side])?;
        Ok(Contender {
            title: format!("'{}'", shortened(&commands[side])),
            session: Session {
                plan,
                subject,
                timing: args.timing.schedule().timing,
                launcher,
                kernel: host.kernel,
                processes: &processes,
                multiplexing: Multiplexing::Scaled,
            },
            results: Results::new(plan, args.aggregation())?,
            failed_runs: 0,
        })
    });
    let mut contenders = [before?, after?];
    contenders[0].check(args)?;
    let output = Output::open(destination, Readers::Owner)?;
    let ending = take_turns(&mut contenders, args.timing.repeat.unwrap_or(USUAL_RUNS))?;

    let [before, after] = contenders.each_ref().map(Contender::side);
    let verdict =
        verdict::deliver(&before, &after, args.layout.comparison_format(), &args.limits, output);
    let failures = contenders.iter().filter_map(Contender::failure);
    ending.remarks.iter().cloned().chain(failures).for_each(|remark| Message::new(remark).print());
    verdict.map(|status| if ending.status == 0 { status } else { ending.status })
}

/// Goes on until Ctrl-C if `runs` is 0.
fn take_turns(contenders: &mut [Contender<'_>; 2], runs: u32) -> Result<Ending, Failure> {
    let style = ProgressStyle::with_template(" run {pos} of {len} {wide_bar} {eta} left ");
    let progress = match style {
        Ok(style) if runs > 0 => ProgressBar::new(2 * u64::from(runs)).with_style(style),
        _ => ProgressBar::new_spinner(),
    };
    let progress = progress.with_finish(ProgressFinish::AndClear);
    let mut overall = Ending::default();
    for turn in (0..).take_while(|&turn| runs == 0 || turn < 2 * u64::from(runs)) {
        // It is drawn between runs only, so that drawing is not in the counts.
        progress.set_position(turn);
        let contender = &mut contenders[usize::from(turn % 2 == 1)];
        let (ending, snapshot) = contender.session.run_once()?;
        if ending.was_interrupted {
            return Ok(overall.followed_by(ending));
        }
        contender.results.add_run(&snapshot)?;
        contender.failed_runs += u32::from(ending.has_failed);
        overall = overall.followed_by(ending);
    }
    Ok(overall)
}

impl Contender<'_> {
    fn side(&self) -> Side {
        let side = Side::new(&self.title, &self.results);
        self.failure().into_iter().fold(side, |side, failure| side.suspect(&failure))
    }

    fn failure(&self) -> Option<String> {
        let Self { title, failed_runs, results, .. } = self;
        (*failed_runs > 0)
            .then(|| format!("{title} failed in {failed_runs} of {} runs", results.runs()))
    }

    /// Fails, before anything is run, if nothing can be counted.
    fn check(&self, args: &StatArgs) -> Result<(), Failure> {
        let mut results = Results::new(self.session.plan, args.aggregation())?;
        results.evaluate(self.session.prepare()?.refusals())?;
        check_countable(&results)
    }
}

/// A shell adds to the counts, so it runs both commands or neither.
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
