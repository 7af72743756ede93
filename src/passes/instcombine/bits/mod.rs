//! The folds that rest on what is known of a value's bits, or on which of them are read.

use super::Combiner;
use crate::analysis::Dominators;
use crate::analysis::bits::Bits;
use crate::body::InstId;

impl Combiner<'_> {
    /// Queries about values as they are when `at` runs.
    pub(super) fn bits(&self, at: InstId) -> Bits<'_> {
        let dominators = self.dominators.get_or_init(|| Dominators::of(&self.cfg));
        Bits::new(self.module, self.cx.body(), self.cx.uses(), &self.cfg, dominators, at)
    }
}
