//! Pairs whose answers are known.
