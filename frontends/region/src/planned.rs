//! A plan, however it is held.

use core::ops::Deref;

use pmuscope_core::Plan;

#[derive(Clone, Debug)]
pub(crate) enum Planned<'p> {
    Lent(&'p Plan<'p>),
    #[cfg(feature = "alloc")]
    Shared {
        plan: alloc::sync::Arc<Plan<'static>>,
        #[cfg_attr(not(feature = "std"), expect(dead_code, reason = "reports need it"))]
        wants_topdown: bool,
    },
}

impl<'p> Deref for Planned<'p> {
    type Target = Plan<'p>;

    fn deref(&self) -> &Plan<'p> {
        match self {
            Self::Lent(plan) => plan,
            #[cfg(feature = "alloc")]
            Self::Shared { plan, .. } => plan,
        }
    }
}
