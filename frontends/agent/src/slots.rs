//! Things that the other end has numbered.

use pmuscope_core::Errno;

/// Room for `N` things. Only those up to the highest number in use take memory.
pub(crate) struct Slots<T, const N: usize>(heapless::Vec<Option<T>, N>);

impl<T, const N: usize> Slots<T, N> {
    pub(crate) const fn new() -> Self {
        Self(heapless::Vec::new())
    }

    /// The place of a number, which is empty if it is not in use.
    pub(crate) fn slot(&mut self, number: u16) -> Result<&mut Option<T>, Errno> {
        while self.0.len() <= number.into() && self.0.push(None).is_ok() {}
        self.0.get_mut(usize::from(number)).ok_or(Errno::EMFILE)
    }

    pub(crate) fn get(&mut self, number: u16) -> Result<&mut T, Errno> {
        self.0.get_mut(usize::from(number)).and_then(Option::as_mut).ok_or(Errno::EBADF)
    }

    pub(crate) fn take(&mut self, number: u16) -> Option<T> {
        self.0.get_mut(usize::from(number))?.take()
    }

    pub(crate) fn iter(&mut self) -> impl Iterator<Item = (u16, &mut T)> {
        (0..).zip(&mut self.0).filter_map(|(number, slot)| Some((number, slot.as_mut()?)))
    }
}
