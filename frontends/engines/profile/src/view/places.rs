//! Numbering frames, so that those which the sort keys do not tell apart have one number.

use super::Selection;
use crate::Key;
use crate::model::{FrameId, FunctionId, IdMap, LineId, NameId, Pool, ids};

ids!(PlaceId);

/// A frame's cells for the sort keys that are asked for.
#[derive(Hash, PartialEq, Eq)]
struct Place {
    library: Option<NameId>,
    /// Functions of one name are apart only where a symbol table says that they are.
    symbol: Option<(NameId, Option<FunctionId>)>,
    address: Option<u64>,
    line: Option<LineId>,
}

/// The places so far, numbered in the order in which they were first asked for.
pub(super) struct Places<'s, 'p> {
    selection: &'s Selection<'p>,
    keys: &'s [Key],
    pool: Pool<PlaceId, Place>,
    by_frame: IdMap<FrameId, Option<PlaceId>>,
    by_function: IdMap<FunctionId, PlaceId>,
}

impl<'s, 'p> Places<'s, 'p> {
    pub(super) fn new(selection: &'s Selection<'p>, keys: &'s [Key]) -> Self {
        let profile = selection.profile;
        let by_frame = IdMap::new(profile, profile.code.frames.len());
        let by_function = IdMap::new(profile, profile.code.functions.len());
        Self { selection, keys, pool: Pool::default(), by_frame, by_function }
    }

    /// A frame's place. `None` if it is filtered out.
    #[inline]
    pub(super) fn of(&mut self, id: FrameId) -> Option<PlaceId> {
        let Self { selection, keys, pool, by_frame, by_function } = self;
        by_frame.get_or_insert_with(id, || {
            if selection.rejected.contains(&id) {
                return None;
            }
            let frame = selection.profile.code.frame(id);
            let mut add = || {
                let function = selection.profile.code.function(frame.function);
                let symbol = function.symbol();
                let identity = (symbol.name, symbol.start.map(|_| frame.function));
                pool.add(Place {
                    library: function
                        .owner()
                        .filter(|_| keys.contains(&Key::Dso))
                        .map(|it| it.name),
                    symbol: keys.contains(&Key::Symbol).then_some(identity),
                    address: keys.contains(&Key::Address).then_some(frame.address),
                    line: frame.line.filter(|_| keys.contains(&Key::Srcline)),
                })
            };
            if keys.contains(&Key::Address) || keys.contains(&Key::Srcline) {
                return Some(add());
            }
            Some(by_function.get_or_insert_with(frame.function, add))
        })
    }
}
