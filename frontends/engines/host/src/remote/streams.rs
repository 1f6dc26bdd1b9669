//! Carrying the commands' input, output and errors between the agent and our own descriptors.

use std::fs;
use std::io;
use std::os::unix::fs::MetadataExt;
use std::sync::Arc;
use std::thread;
use std::time::Duration;

use pmuscope_agent::protocol::{CHUNK_BYTES, Request};
use pmuscope_core::{Descriptor, Errno};
use pmuscope_sys::internal::Stream;
use rustix::termios::{tcgetpgrp, tcgetwinsize};

use super::connection::Connection;

/// How often a job in the background looks whether it has got its terminal.
const BACKGROUND_PERIOD: Duration = Duration::from_millis(200);

/// Has the agent make the streams that all commands share, and starts a thread for each.
pub(super) fn open(
    connection: &Arc<Connection>,
    replacements: [Option<Descriptor>; 3],
) -> Result<(), Errno> {
    let numbers =
        [0, 1, 2_u8].map(|own| replacements[usize::from(own)].map_or(own.into(), Descriptor::raw));
    let [_, output, errors] = numbers;
    let file_of = |number| {
        fs::metadata(format!("/proc/self/fd/{number}")).ok().map(|it| (it.dev(), it.ino()))
    };
    // In one pipe they keep their order.
    let are_merged =
        output == errors || file_of(output).is_some_and(|it| Some(it) == file_of(errors));
    let terminals = [output, errors].map(|number| {
        let size = match number {
            1 => tcgetwinsize(io::stdout()),
            2 => tcgetwinsize(io::stderr()),
            _ => return None,
        };
        size.ok().map(|size| [size.ws_row, size.ws_col])
    });
    connection.send(&Request::OpenStreams { terminals, are_merged }, &[]);
    for (index, number) in (0_u8..).zip(numbers).take(3 - usize::from(are_merged)) {
        let (connection, stream) = (Arc::clone(connection), Stream::copy_of(number)?);
        let copy = move || match index.checked_sub(1) {
            Some(output) => copy_output(&connection, output, &stream),
            None => copy_input(&connection, &stream, number == 0),
        };
        thread::Builder::new().spawn(copy).map_err(|_| Errno::EAGAIN)?;
    }
    Ok(())
}

fn copy_input(connection: &Connection, input: &Stream, is_our_own: bool) -> Result<(), Errno> {
    let mut chunk = vec![0; CHUNK_BYTES];
    loop {
        // Reading would stop a job in the background, though its command may never read.
        while is_our_own
            && tcgetpgrp(io::stdin()).is_ok_and(|group| group != rustix::process::getpgrp())
        {
            thread::sleep(BACKGROUND_PERIOD);
        }
        let len = input.read(&mut chunk).unwrap_or(0);
        connection.try_send(&Request::Input, &chunk[..len])?;
        if len == 0 {
            return Ok(());
        }
        connection.wait(|inbox| std::mem::take(&mut inbox.is_input_taken).then_some(()))?;
    }
}

fn copy_output(connection: &Connection, output: u8, stream: &Stream) -> Result<(), Errno> {
    let at = usize::from(output);
    loop {
        let bytes = connection.wait(|inbox| {
            Some(std::mem::take(&mut inbox.outputs[at].bytes)).filter(|it| !it.is_empty())
        })?;
        // If nobody reads it, the command's next write fails too.
        let taken =
            stream.write_all(&bytes).map_or(0, |()| bytes.len().try_into().unwrap_or(u32::MAX));
        connection.inbox().outputs[at].unwritten -= bytes.len() as u64;
        connection.send(&Request::OutputTaken { output, bytes: taken }, &[]);
        connection.announce();
    }
}
