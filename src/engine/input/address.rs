//! How the user names a step.

use std::str::FromStr;

use anyhow::{Context, Result};

/// `f:7`, the seventh step of `f`. `f:0` is its input.
#[derive(Clone, PartialEq, Debug)]
pub struct StepAddress {
    pub function: String,
    pub step: usize,
}

impl std::fmt::Display for StepAddress {
    fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        write!(f, "{}:{}", self.function, self.step)
    }
}

impl FromStr for StepAddress {
    type Err = anyhow::Error;

    fn from_str(text: &str) -> Result<Self> {
        let parts = text.rsplit_once(':').and_then(|(name, step)| Some((name, step.parse().ok()?)));
        let (function, step) =
            parts.context("expected a function and a step number, such as `main:7`")?;
        Ok(StepAddress { function: function.to_owned(), step })
    }
}
