//! The checks that `cargo xtask board` runs, as root, in its QEMU guests.
//!
//! With no argument it lists each check after the name of a guest that it is for, and with a
//! check's name it runs that one. A check is a function that panics if it fails. Each has a process
//! to itself, and finds the guest's other programs on the `PATH`.
//!
//! It is also what those programs measure. On Arm, `spin N` runs a loop of N instructions, and
//! `nest N` does so two calls down. On x86 there is [`work`](x86::work).

mod arm_causes;
mod conformance;
mod counting;
mod direct;
mod doctor;
mod hotplug;
mod known_loop;
mod mini;
mod pipeline;
mod probe;
mod program;
mod regions;
mod remote;
mod sampling;
mod table;
mod topdown;
mod two_pmus;
mod user;
mod x86;

use std::env;

use self::table::CHECKS;

fn main() {
    match &env::args().skip(1).collect::<Vec<_>>()[..] {
        [] => {
            for check in CHECKS {
                check.guests.split(' ').for_each(|guest| println!("{guest} {}", check.name));
            }
        }
        [verb, length] if verb == "spin" => known_loop::spin(length.parse().expect("a length")),
        [verb, length] if verb == "nest" => sampling::outer(length.parse().expect("a length")),
        [verb, arguments @ ..] if verb == "work" => x86::work::main(arguments),
        [name, ..] => {
            (CHECKS.iter().find(|check| check.name == name).expect("no such check").run)();
        }
    }
}
