//! Uses each kind of system call once, and fails if an answer is wrong. It needs a hardware PMU.
//!
//! With `--cfg bare` it is a whole program with no `std` and no libc, and `cargo xtask board` runs
//! it so on 32-bit Arm and on RISC-V, where structures and call numbers differ from the host's.

#![cfg_attr(bare, no_std, no_main)]

use core::time::Duration;

use pmuscope_core::{Attr, Control, Errno, Flag, Kernel, Subject};
use pmuscope_sys::{Child, Command, Exit, Linux, Signal, Signals, Wake, Watch};

const LINUX: Linux = Linux::new();

fn main() -> Result<(), Errno> {
    read_files()?;
    let signals = Signals::block()?;
    count_a_command(&signals)?;
    watch_and_stop_a_command(&signals)?;
    let mut missing = Child::hold(&Command::new(&[c"no-such-program"], &[]), &signals)?;
    assert_eq!(missing.release(), Err(Errno::ENOENT));
    Ok(())
}

fn read_files() -> Result<(), Errno> {
    let mut software_pmus = 0;
    LINUX.list_dir("/sys/bus/event_source/devices", &mut |name| {
        software_pmus += u32::from(name == "software");
    })?;
    assert_eq!(software_pmus, 1);

    let mut buffer = [0; 8];
    let length = LINUX.read_file("/sys/bus/event_source/devices/software/type", &mut buffer)?;
    assert_eq!(&buffer[..length], b"1\n");
    Ok(())
}

fn count_a_command(signals: &Signals) -> Result<(), Errno> {
    pmuscope_sys::raise_descriptor_limit()?;
    let command = Command::new(&[c"sh", c"-c", c"exit $(($(ulimit -n) + N))"], &[c"N=2"]);
    let mut child = Child::hold(&command.with_descriptor_limit(40), signals)?;

    let subject = Subject::Thread(child.id());
    let event = |pmu_type, config| Attr::new(pmu_type, config).with(Flag::ExcludeKernel, true);
    let instructions = event(Attr::HARDWARE, 1).with(Flag::Disabled, true);
    let leader = LINUX.open(&instructions, subject, None, None)?;
    let page_faults = LINUX.open(&event(Attr::SOFTWARE, 2), subject, None, Some(leader))?;
    LINUX.control(leader, Control::Enable)?;

    child.release()?;
    let exit = wait_for(&mut child, signals)?;
    assert_eq!(exit.status(), 42);
    assert!(!(exit.user_time() + exit.system_time()).is_zero());

    let mut words = [0; 5];
    assert_eq!(LINUX.read(leader, &mut words), Ok(5));
    assert!(words[0] == 2 && !words.contains(&0), "{words:?}");
    LINUX.close(page_faults);
    LINUX.close(leader);
    Ok(())
}

fn watch_and_stop_a_command(signals: &Signals) -> Result<(), Errno> {
    let mut child = Child::hold(&Command::new(&[c"sleep", c"600"], &[]), signals)?;
    child.release()?;
    let watch = Watch::process(child.id())?;
    let wait = |timeout| loop {
        match signals.wait(timeout, Some(&watch)) {
            Ok(Wake::Child) => {}
            wake => return wake,
        }
    };
    assert_eq!(wait(Some(Duration::from_millis(10))), Ok(Wake::Timeout));
    child.signal(Signal::TERMINATE)?;
    assert_eq!(wait(None), Ok(Wake::TaskEnded));
    assert_eq!(wait_for(&mut child, signals)?.signal(), Some(Signal::TERMINATE));
    Ok(())
}

fn wait_for(child: &mut Child, signals: &Signals) -> Result<Exit, Errno> {
    loop {
        match child.try_wait()? {
            Some(exit) => return Ok(exit),
            None => signals.wait(None, None)?,
        };
    }
}

#[cfg(bare)]
#[expect(unsafe_code, reason = "there is no runtime to start and end the program")]
mod runtime {
    use core::fmt::Write;

    use syscalls::{Sysno, syscall};

    // SAFETY: no libc is linked, so nothing else has this name. On Arm and RISC-V the kernel
    // leaves the stack aligned as a function expects it.
    #[unsafe(no_mangle)]
    extern "C" fn _start() -> ! {
        super::main().expect("a system call failed");
        exit(0)
    }

    #[panic_handler]
    fn report(panic: &core::panic::PanicInfo<'_>) -> ! {
        let mut message = heapless::String::<512>::new();
        let _ = writeln!(message, "{panic}");
        // SAFETY: the kernel reads only the message.
        let _ = unsafe { syscall!(Sysno::write, 2, message.as_ptr(), message.len()) };
        exit(101)
    }

    fn exit(status: u8) -> ! {
        loop {
            // SAFETY: no memory is passed.
            let _ = unsafe { syscall!(Sysno::exit_group, status) };
        }
    }
}
