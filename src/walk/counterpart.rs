//! What another compiler makes of the same function.

use super::{Function, Timeline};

/// The other side of `--against`, aligned with one timeline.
pub struct Counterpart {
    /// What to call that timeline's compiler, and this one.
    pub compilers: [String; 2],
    pub input: Function,
    pub timeline: Timeline,
    /// For each number of steps of that timeline, how many of these go with it.
    pub steps: Vec<usize>,
}

impl Counterpart {
    /// The number of steps that go with so many of the other timeline's, and the function then.
    pub fn beside(&self, steps: usize) -> (usize, Function) {
        let own = self.steps.get(steps).or(self.steps.last()).copied().unwrap_or_default();
        let mut function = self.input.clone();
        function.replay(&self.timeline.steps[..own]);
        (own, function)
    }
}
