//! Guests that are measured from the host, through a real ssh client and dropbear.
//!
//! The serial port carries one connection, which the checks share as ssh's control master allows.

use std::env;
use std::fs::File;
use std::io::{BufRead, BufReader};
use std::process::{Command, Stdio};

use anyhow::{Context, Result, ensure};
use xshell::{Shell, cmd};

use super::guest::Image;
use super::initramfs::{FAILED, PASSED};
use super::program::on_host;

const READY: &str = "=== ssh begins ===";

/// What the guest does. Dropbear wants a socket, so `nc` joins the port to one on its loopback.
pub(super) fn script() -> String {
    format!(
        "mkdir -p /etc/dropbear /dev/pts && mount -t devpts pts /dev/pts
        echo root::0:0::/tmp:/bin/sh > /etc/passwd
        echo 0 > /proc/sys/kernel/randomize_va_space
        ifconfig lo up
        dropbear -R -B -p 127.0.0.1:22 2> /dev/null
        stty raw -echo
        echo '{READY}'
        nc 127.0.0.1 22"
    )
}

/// Boots the guest, runs the checks against it, and returns their verdicts.
pub(super) fn run_checks(shell: &Shell, image: &Image, checks: &[&str]) -> Result<Vec<String>> {
    let scratch = tempfile::tempdir()?;
    let [serial, input, output, socket] =
        ["port", "port.in", "port.out", "ssh"].map(|it| scratch.path().join(it));
    cmd!(shell, "mkfifo {input} {output}").quiet().run()?;
    let mut emulator = Command::from(image.emulator(shell, &format!("pipe:{}", serial.display()))?);
    let mut emulator = emulator
        .stdin(Stdio::null())
        .stderr(File::create(image.folder.join("emulator.log"))?)
        .spawn()?;

    let run = || {
        let console = File::open(&output)?;
        let mut lines = BufReader::with_capacity(1, &console).split(b'\n').map_while(Result::ok);
        ensure!(
            lines.any(|line| line.ends_with(READY.as_bytes())),
            "the guest did not start dropbear"
        );
        let ssh = format!("ssh -F none -S {} root@board", socket.display());
        let proxy = format!(
            "ProxyCommand=sh -c 'cat {} & exec cat > {}'",
            output.display(),
            input.display()
        );
        let options = [
            &proxy,
            "UserKnownHostsFile=/dev/null",
            "StrictHostKeyChecking=no",
            "BatchMode=yes",
            "LogLevel=ERROR",
        ];
        let mut master = Command::new("ssh");
        master
            .args(ssh.split(' ').skip(1))
            .args(["-M", "-N", "-f"])
            .args(options.map(|it| format!("-o{it}")));
        ensure!(
            master.stdin(Stdio::null()).status().context("cannot run ssh")?.success(),
            "ssh did not connect"
        );

        let path = format!("{}:{}", on_host("").display(), env::var("PATH")?);
        let mut verdicts = Vec::new();
        for name in checks {
            let mut check = Command::new(on_host("guest-checks"));
            check
                .arg(name)
                .env("PATH", &path)
                .env("BOARD", &ssh)
                .env("XDG_CACHE_HOME", scratch.path());
            let ended = check.current_dir(scratch.path()).output()?;
            verdicts.push(format!(
                "{}guest-checks {name}",
                if ended.status.success() { PASSED } else { FAILED }
            ));
            let printed =
                String::from_utf8_lossy(&[ended.stdout, ended.stderr].concat()).into_owned();
            verdicts.extend(printed.lines().map(|line| format!("        {line}")));
        }
        Ok(verdicts)
    };
    let verdicts = run();
    // `timeout` passes the signal on. With the emulator gone, ssh ends too.
    let id = emulator.id().to_string();
    cmd!(shell, "kill {id}").quiet().ignore_status().run()?;
    emulator.wait()?;
    verdicts
}
