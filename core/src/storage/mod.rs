//! One list type over lent or growing storage, so that each algorithm is written once.

mod capacity;
mod list;

pub(crate) use capacity::Room;
pub use capacity::{Capacity, Large, Medium, Sizes, Small, WithSlices};
pub(crate) use list::{List, Run, Text, short_text};

/// Declares a public storage type and the private set of lists that it lends.
///
/// Each list states its element, which size of a [`Capacity`] it has, and the words for it in an error.
macro_rules! storage {
    (
        $(#[$attribute:meta])*
        pub struct $storage:ident lends $lists:ident {
            $($field:ident: [$element:ty; $capacity:ident] = $what:literal,)*
        }
    ) => {
        $(#[$attribute])*
        pub struct $storage<C: $crate::Capacity = $crate::Small> {
            $($field: C::$capacity<$element>,)*
        }

        impl<C: $crate::Capacity> $storage<C> {
            /// Empty storage, which may be a `static` or live on the stack.
            pub const fn new() -> Self {
                Self { $($field: $crate::storage::Room::<$element>::EMPTY,)* }
            }

            pub(crate) fn lend(&mut self) -> $lists<'_> {
                use $crate::storage::{List, Room};
                $lists { $($field: List::fixed(self.$field.view(), $what),)* }
            }

            #[allow(dead_code, reason = "only a plan is taken up again")]
            pub(crate) fn lend_as_it_is(&mut self) -> $lists<'_> {
                use $crate::storage::{List, Room};
                $lists { $($field: List::filled(self.$field.view(), $what),)* }
            }
        }

        impl<C: $crate::Capacity> Default for $storage<C> {
            fn default() -> Self {
                Self::new()
            }
        }

        impl<C: $crate::Capacity> core::fmt::Debug for $storage<C> {
            fn fmt(&self, f: &mut core::fmt::Formatter<'_>) -> core::fmt::Result {
                f.debug_struct(stringify!($storage)).finish_non_exhaustive()
            }
        }

        #[derive(Debug)]
        pub(crate) struct $lists<'s> {
            $(pub(crate) $field: $crate::storage::List<'s, $element>,)*
        }

        #[cfg(feature = "alloc")]
        impl $lists<'_> {
            pub(crate) fn growing() -> Self {
                Self { $($field: $crate::storage::List::growing($what),)* }
            }
        }
    };
}

pub(crate) use storage;
