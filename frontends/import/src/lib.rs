//! Readers of counts.
