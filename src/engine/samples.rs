//! The files in `samples/`, built in.

use std::sync::Arc;

use anyhow::Result;

use super::{Program, Request, Walk};

pub struct Sample {
    /// Its file's name.
    pub name: &'static str,
    pub about: &'static str,
    pub text: &'static str,
}

macro_rules! samples {
    ($($name:literal: $about:literal,)*) => {
        &[$(Sample { name: $name, about: $about, text: include_str!(concat!("../../samples/", $name)) }),*]
    };
}

pub const SAMPLES: &[Sample] = samples![
    "algebra.ll": "the textbook folds, each making way for the next",
    "gcd-sum.ll": "nested loops, for the graph and the dominator tree",
    "bool-return.ll": "PowerPC widens the booleans that it returns and passes",
    "bales.ll": "GenX groups nine instructions into one, and clones a shared read",
    "magnitude.ll": "GenX folds an absolute value and gets it wrong",
    "offsets.mir": "RISC-V moves offsets into relocations, and refuses one",
    "strcmp.mir": "Colossus searches a loop for the loads behind two masks",
    "two-writers.mir": "Colossus removes a mask and changes the result",
];

impl Sample {
    pub fn open(&self) -> Result<Walk> {
        Walk::new(Arc::new(Program::parse(self.name, self.text)?), &Request::default())
    }
}
