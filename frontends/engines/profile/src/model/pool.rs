//! Values that are stored once, and named by small numbers.

use std::borrow::Borrow;
use std::hash::Hash;
use std::marker::PhantomData;
use std::ops::Index;

use hashbrown::DefaultHashBuilder;
use indexmap::IndexSet;

/// A position in a [`Pool`] or a vector. With `Option` it still takes four bytes.
pub(crate) trait Id: Copy {
    fn new(index: usize) -> Self;

    fn index(self) -> usize;
}

macro_rules! ids {
    ($($name:ident),+) => {$(
        #[derive(Clone, Copy, Debug, Hash, PartialEq, Eq, PartialOrd, Ord)]
        pub(crate) struct $name(std::num::NonZeroU32);

        impl $crate::model::Id for $name {
            fn new(index: usize) -> Self {
                let number = u32::try_from(index + 1).ok().and_then(std::num::NonZeroU32::new);
Self(number.expect("memory runs out before the numbers do"))
            }

            fn index(self) -> usize {
                self.0.get() as usize - 1
            }
        }
    )+};
}
pub(crate) use ids;

#[derive(Debug)]
pub(crate) struct Pool<I, T> {
    values: IndexSet<T, DefaultHashBuilder>,
    id: PhantomData<I>,
}

impl<I: Id, T: Hash + Eq> Pool<I, T> {
    pub(crate) fn add(&mut self, value: T) -> I {
        I::new(self.values.insert_full(value).0)
    }

    /// Copies the value only if it is new.
    pub(crate) fn intern<Q: Hash + Eq + ?Sized>(&mut self, value: &Q) -> I
    where
        T: Borrow<Q> + for<'q> From<&'q Q>,
    {
        self.values.get_index_of(value).map_or_else(|| self.add(value.into()), I::new)
    }

    pub(crate) fn len(&self) -> usize {
        self.values.len()
    }

    /// The values after the first so many.
    pub(crate) fn values_from(&self, first: usize) -> impl ExactSizeIterator<Item = &T> {
        self.values[first..].iter()
    }

    pub(crate) fn into_values(self) -> impl Iterator<Item = T> {
        self.values.into_iter()
    }
}

impl<I, T> Default for Pool<I, T> {
    fn default() -> Self {
        Self { values: IndexSet::default(), id: PhantomData }
    }
}

impl<I: Id, T> Index<I> for Pool<I, T> {
    type Output = T;

    fn index(&self, id: I) -> &T {
        &self.values[id.index()]
    }
}
