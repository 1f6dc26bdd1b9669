//! Comparing two sets of counts.
