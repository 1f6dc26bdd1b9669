//! Counts a command, with a formula of our own.

use pmuscope_region::{Error, Request};

fn main() -> Result<(), Error> {
    let request =
        Request::new("task-clock", r"faults_per_ms = page\-faults / (duration_time * 1e3)");
    println!("{}", request.count_command(&["sleep", "0.01"])?);
    Ok(())
}
