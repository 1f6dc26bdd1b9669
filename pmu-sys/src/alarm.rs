//! Waiting for any of many rings.

use pmuscope_core::Errno;

use crate::Ring;
use crate::fd::{CLOSE_ON_EXEC, Fd};
use crate::syscall::syscall;

const EPOLL_CTL_ADD: usize = 1;
const EPOLLIN: u32 = 1;

/// Goes off, for [`Signals::wait_for_alarm`](crate::Signals::wait_for_alarm), each time that one of
/// its rings has gained a quarter of its capacity.
#[derive(Debug)]
pub struct Alarm(Fd);

impl Alarm {
    /// An alarm on `rings`.
    pub fn new<'r>(rings: impl IntoIterator<Item = &'r Ring>) -> Result<Self, Errno> {
        // SAFETY: no memory is passed.
        let epoll = Fd::returned(unsafe { syscall!(epoll_create1, CLOSE_ON_EXEC) }?);
        // `epoll_event` is packed on x86-64 only, which makes no difference when its data is 0.
        let event = [EPOLLIN, 0, 0, 0];
        for ring in rings {
            let ring = ring.fd().raw();
            // SAFETY: the kernel reads one `epoll_event`, which is at most as long as `event`.
            unsafe { syscall!(epoll_ctl, epoll.raw(), EPOLL_CTL_ADD, ring, event.as_ptr()) }?;
        }
        Ok(Self(epoll))
    }

    /// Polling it is enough to reset it, since polling an event clears its readiness.
    pub(crate) const fn fd(&self) -> &Fd {
        &self.0
    }
}
