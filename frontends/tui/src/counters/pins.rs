//! The quantities that stay counted, and are shown together.

use super::history::{History, Trace};
use super::request::Quantity;
use crate::tree::{Arena, Outline, Tree};

#[derive(Default)]
pub(super) struct Pins {
    pub(super) quantities: Vec<Quantity>,
    /// A row for each of their totals, with its PMU.
    pub(super) rows: Arena<(Quantity, Option<String>)>,
    pub(super) outline: Outline,
}

impl Pins {
    pub(super) fn has(&self, quantity: &Quantity) -> bool {
        self.quantities.contains(quantity)
    }

    pub(super) fn add(&mut self, quantity: Quantity) {
        if !self.has(&quantity) {
            self.quantities.push(quantity);
        }
    }

    /// Pins them all, or unpins them if they all are.
    pub(super) fn toggle(&mut self, quantities: Vec<Quantity>) {
        if quantities.iter().all(|it| self.has(it)) {
            self.quantities.retain(|it| !quantities.contains(it));
        } else {
            for quantity in quantities {
                self.add(quantity);
            }
        }
    }

    pub(super) fn current(&self) -> Option<&Quantity> {
        self.outline.cursor(&self.rows).map(|row| &self.rows[row].0)
    }

    /// Makes the rows anew. Only the counts tell how many totals a quantity has.
    pub(super) fn refresh(&mut self, history: &History, height: u16) {
        let cursor = self.outline.cursor(&self.rows).unwrap_or(0);
        self.rows = Arena::default();
        for quantity in &self.quantities {
            let totals = history.trace(quantity).into_iter().flat_map(Trace::totals);
            let mut pmus: Vec<_> = totals.map(|(place, _)| place.pmu.clone()).collect();
            pmus.resize(pmus.len().max(1), None);
            for pmu in pmus {
                self.rows.add(None, (quantity.clone(), pmu));
            }
        }
        if self.rows.child(None, cursor).is_none() {
            self.outline = Outline::default();
            if let Some(last) = self.rows.len().checked_sub(1) {
                self.outline.reveal(&self.rows, last, height);
            }
        }
    }
}
