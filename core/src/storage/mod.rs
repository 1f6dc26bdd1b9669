//! One list type over lent or growing storage, so that each algorithm is written once.

mod list;
mod text;

pub(crate) use list::{List, Run};
pub(crate) use text::{Text, short_text};

/// Declares a public storage type and the private set of lists that it lends.
///
/// Each list states its element, its capacity and the words for it in an error.
macro_rules! storage {
    (
        $(#[$attribute:meta])*
        pub struct $storage:ident<$($parameter:ident = $default:literal),*> lends $lists:ident {
            $($field:ident: [$element:ty; $capacity:ident] = $what:literal,)*
        }
    ) => {
        $(#[$attribute])*
        #[derive(Debug, Default)]
        pub struct $storage<$(const $parameter: usize = $default),*> {
            $($field: heapless::Vec<$element, $capacity>,)*
        }

        impl<$(const $parameter: usize),*> $storage<$($parameter),*> {
            /// Empty storage, which may be a `static` or live on the stack.
            pub const fn new() -> Self {
                Self { $($field: heapless::Vec::new(),)* }
            }

            pub(crate) fn lend(&mut self) -> $lists<'_> {
                $lists {
                    $($field: $crate::storage::List::fixed(
                        &mut self.$field,
                        concat!($what, " (", stringify!($capacity), " of ", stringify!($storage), ")"),
                    ),)*
                }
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
