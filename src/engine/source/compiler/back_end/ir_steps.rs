//! Verdicts on the steps that a code generator makes while a function is still IR.
//!
//! The compile can be cut after any pass, for all functions at once. It cannot be cut between two
//! loops, so where loop passes make several steps, their modules are printed for that one function.

use std::cell::LazyCell;

use super::BackEnd;
use crate::body::Symbol;
use crate::engine::source::transitions::{JudgedFunction, RunJudge};
use crate::ir;
use crate::toolchain::{Cut, Observer, Sides};
use crate::walk::{CompilerRun, Reason, Verdict};

impl BackEnd<'_> {
    /// One verdict for each of `runs`, which are the first that change `function`.
    pub(super) fn judge_ir_steps(
        &self,
        function: Symbol,
        runs: &[CompilerRun],
    ) -> Vec<JudgedFunction> {
        self.ir_verdicts.get((function, runs.len()), || self.judge_runs(function, runs))
    }

    fn judge_runs(&self, function: Symbol, runs: &[CompilerRun]) -> Vec<JudgedFunction> {
        let on_loops = Vec::from_iter((0..runs.len()).filter(|&at| runs[at].unit.is_loop()));
        let up_to_last_loop = &runs[..on_loops.last().map_or(0, |it| it + 1)];
        let observer = Observer::silent(self.cancel);
        let in_piece = LazyCell::new(|| self.sides_in_piece(function, up_to_last_loop));
        let in_real = LazyCell::new(|| {
            self.compilation().ok()?.modules_around_loops(function, up_to_last_loop, observer)
        });
        let judge = |at: usize| {
            let judge = |sides| RunJudge::new(sides, Some(runs[at]), self.checker, self.cancel);
            let sides = if let (2.., Ok(place)) = (on_loops.len(), on_loops.binary_search(&at)) {
                let of_piece = in_piece.as_ref().map(|it| judge(it[place].clone()));
                if let Some(judged) = of_piece.and_then(|it| it.judge_in_part(&[function])?.pop()) {
                    return Ok(judged);
                }
                in_real.as_ref().ok_or(Reason::ModulesNotPrinted)?[place].clone()
            } else {
                self.sides_at_cuts(&runs[at], runs[..at].last())?
            };
            judge(sides).judge(&[function]).into_iter().next().ok_or(Reason::ModulesNotPrinted)
        };
        let unknown = |reason| JudgedFunction::new(function, Verdict::Unknown(reason));
        (0..runs.len()).map(|at| judge(at).unwrap_or_else(unknown)).collect()
    }

    /// Nothing has changed the function since its `earlier` step, so one module serves both.
    fn sides_at_cuts(
        &self,
        run: &CompilerRun,
        earlier: Option<&CompilerRun>,
    ) -> Result<Sides, Reason> {
        let before = self.module_at(earlier.map_or(Cut::start(), Cut::after));
        let before = before.or_else(|_| self.module_at(Cut::before(run)))?;
        Ok(Sides { before, after: self.module_at(Cut::after(run))? })
    }

    /// The sides of the `runs` on loops in a module of only this function, if that ends as the real one does.
    fn sides_in_piece(&self, function: Symbol, runs: &[CompilerRun]) -> Option<Vec<Sides>> {
        let piece = self.pieces()?.piece(&[function])?;
        let sides = piece.modules_around_loops(function, runs, Observer::silent(self.cancel))?;
        let real = self.module_at(Cut::after(runs.last()?)).ok()?;
        let [ours, real] = [&sides.last()?.after, &real].map(|it| it.function(function));
        if ir::are_same_but_for_names(ours?, real?) { Some(sides) } else { None }
    }
}
