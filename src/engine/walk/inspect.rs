//! Questions about one version of a function, which the panes ask.

use super::{Source, Walk};
use crate::analysis::bits::Facts;
use crate::body::{InstId, Var};
use crate::ir::{self, Value};
use crate::passes::{Book, NearMiss};
use crate::walk::Function;

impl Walk {
    /// The module in which to analyse the IR that is on screen.
    pub fn context(&self) -> &ir::Module {
        self.dumps().map_or(self.program.ir(), |dumps| dumps.context(&self.program))
    }

    /// The rules of `instcombine` that come closest to applying to `inst`, the closest first.
    pub fn why_not(&self, function: &Function, inst: InstId) -> Vec<NearMiss> {
        let own = match &self.source {
            Source::BuiltIn(pipeline) => pipeline.rules.as_deref(),
            Source::Dumps(_) => None,
        };
        match (own.or_else(|| Book::built_in().ok()), function) {
            (Some(book), Function::Ir(body)) => book.why_not(self.context(), body, inst),
            _ => Vec::new(),
        }
    }

    /// The bits of `var` when `at` runs, or else on entry.
    pub fn bit_facts(&self, function: &Function, var: Var, at: Option<InstId>) -> Option<Facts> {
        let Function::Ir(body) = function else { return None };
        let value = match var {
            Var::Result(inst) => Value::Inst(inst),
            Var::Param(index) => Value::Param(index),
            Var::Virtual(_) | Var::Physical(_) => return None,
        };
        Facts::of(self.context(), body, value, at.or_else(|| body.insts().next())?)
    }
}
