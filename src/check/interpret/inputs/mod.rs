//! What a run is given from outside, and how that is drawn.

pub mod generator;
pub mod world;
