//! A plan, however it is held.

use core::ops::Deref;

use pmuscope_core::{Catalog, Machine, Plan};

/// Makes a machine's catalog. It is a pointer, so that only those who name the vendors' tables link them.
pub(crate) type CatalogOf = for<'m> fn(&'m Machine<'m>) -> Catalog<'m>;

#[derive(Clone, Debug)]
pub(crate) enum Planned<'p> {
    Lent(&'p Plan<'p>),
    /// With the catalog of its top-down trees, if those were asked for.
    #[cfg(feature = "alloc")]
    Shared(
        alloc::sync::Arc<Plan<'static>>,
        #[cfg_attr(not(feature = "std"), expect(dead_code, reason = "reports need it"))]
        Option<CatalogOf>,
    ),
}

impl<'p> Deref for Planned<'p> {
    type Target = Plan<'p>;

    fn deref(&self) -> &Plan<'p> {
        match self {
            Self::Lent(plan) => plan,
            #[cfg(feature = "alloc")]
            Self::Shared(plan, _) => plan,
        }
    }
}
