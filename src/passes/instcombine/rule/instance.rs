//! Concrete code for a rule: a function that its pattern matches, and what the rule makes of it.
//!
//! The second function comes from the real matcher and builder, so whatever is shown of an
//! instance is true of the pass.

use std::ops::ControlFlow;

use super::choices::Choices;
use super::test_case::{Lanes, TestCase};
use super::traits::Traits;
use super::{Matcher, Rewrite};
use crate::body::{Symbol, Var};
use crate::ir::{Function, Module};
use crate::passes::fold::Folder;
use crate::verify;
use crate::walk::{self, Detail, Recorder};

/// What it costs to make an instance, counted in runs of it.
const COST_OF_INSTANCE: u64 = 8;
/// No instance costs more than this, because a solver takes over from trying every input.
const COST_OF_SOLVER: u64 = 5_000;
/// How many test cases are drawn for each instance that is wanted. Most fail the guards.
const DRAWS: usize = 40;

/// One concrete function before a rule applies, and after.
pub struct Instance {
    pub module: Module,
    pub after: Function,
}

impl Instance {
    pub fn before(&self) -> &Function {
        &self.module.functions[0]
    }
}

/// All the instances of a rule whose integers have these widths.
pub struct Family<'a> {
    rewrite: &'a Rewrite,
    traits: Traits,
    widths: Vec<u32>,
    lanes: Lanes,
}

impl Family<'_> {
    pub fn widths(&self) -> &[u32] {
        &self.widths
    }

    pub fn traits(&self) -> &Traits {
        &self.traits
    }

    /// Whether trying every input of every instance takes at most `budget` runs.
    pub fn fits(&self, budget: u64) -> bool {
        let mut cost = 0;
        let overran = self.test_cases(|test_case| {
            cost += test_case.map_or(1, |it| COST_OF_INSTANCE + it.inputs.min(COST_OF_SOLVER));
            if cost > budget { ControlFlow::Break(()) } else { ControlFlow::Continue(()) }
        });
        overran.is_continue()
    }

    pub fn try_each<T>(&self, mut visit: impl FnMut(Instance) -> ControlFlow<T>) -> ControlFlow<T> {
        self.test_cases(|test_case| match test_case.and_then(|it| self.rewrite.apply_to(it)) {
            Some(instance) => visit(instance),
            None => ControlFlow::Continue(()),
        })
    }

    fn test_cases<T>(
        &self,
        mut visit: impl FnMut(Option<TestCase>) -> ControlFlow<T>,
    ) -> ControlFlow<T> {
        let mut choices = Choices::in_turn();
        loop {
            visit(TestCase::of(
                self.rewrite,
                &self.traits,
                &self.widths,
                self.lanes,
                &mut choices,
            ))?;
            if !choices.advance() {
                return ControlFlow::Continue(());
            }
        }
    }
}

impl Rewrite {
    /// The widths that the pattern names are added to these.
    pub fn family(&self, widths: &[u32], lanes: Lanes) -> Family<'_> {
        let traits = Traits::of(self);
        let mut widths = [widths, &traits.widths].concat();
        widths.sort_unstable();
        widths.dedup();
        Family { rewrite: self, traits, widths, lanes }
    }

    /// Up to `count` different instances at the widths of real code and those that a guard singles
    /// out, the same ones every time.
    pub fn sample(&self, count: usize, lanes: Lanes) -> impl Iterator<Item = Instance> {
        let widths = [&[1, 8, 16, 32, 64], &Traits::of(self).guarded_widths[..]].concat();
        self.sample_of(self.family(&widths, lanes), count)
    }

    /// Up to `count` different instances of `family`, the same ones every time.
    pub fn sample_of(&self, family: Family, count: usize) -> impl Iterator<Item = Instance> {
        let Family { traits, widths, lanes, .. } = family;
        let (mut choices, mut seen) = (Choices::at_random(), rustc_hash::FxHashSet::default());
        let draw = move |_| {
            let test_case = TestCase::of(self, &traits, &widths, lanes, &mut choices)?;
            if seen.insert(test_case.text.clone()) { Some(test_case) } else { None }
        };
        let test_cases = (0..count * DRAWS * DRAWS).filter_map(draw).take(count * DRAWS);
        test_cases.filter_map(|it| self.apply_to(it)).take(count)
    }

    fn apply_to(&self, test_case: TestCase) -> Option<Instance> {
        let module = Module::parse(test_case.text.into()).ok()?;
        let before = module.functions.first()?;
        let mut insts: Vec<_> = before.insts().collect();
        let root = insts.pop().and_then(|_return| insts.pop())?;
        let mut cx = Recorder::new(before.clone(), Detail::Rules, &[]);
        let plan = Matcher::alone(&cx, &module, |matcher| {
            let mut found = matcher.lay(self, root);
            found.search().ok()?;
            found.plan(&module, Folder::new(&module, before))
        })?;
        verify::ir::function(&module, before).ok()?;
        cx.run(Symbol::new("instcombine"), |cx| {
            _ = cx.step(self.rule, root, cx.why(""), |edit| {
                plan.replace(root, edit);
                for &inst in insts.iter().rev() {
                    if edit.users(Var::Result(inst)).is_empty() {
                        edit.erase(inst);
                    }
                }
            });
        });
        let walk::Function::Ir(after) = cx.finish().1 else { return None };
        Some(Instance { module, after })
    }
}
