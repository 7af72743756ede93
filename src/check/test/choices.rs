//! Witnesses against code that has more choices than a run can tell apart.
//!
//! A run of the code before takes `urem undef, 3` for any number, and so never finds that 3 is none of
//! them. Here the interpreter runs the code after, and a solver shows that the code before is defined
//! on the same arguments and cannot give the same result.

use rustc_hash::FxHashSet;

use super::Search;
use super::suggestion::suggest;
use super::trial::rounds_correctly;
use crate::check::claim::Context;
use crate::check::interpret::{
    Distribution, InputKey, Outcome, Rigour, Settings, Stop, Val, member_types,
};
use crate::check::prove::smt::Counterexample;
use crate::ir::{Const, Float, Int, Module, Type, plain_name};
use crate::walk::{MismatchKind, Verdict, Witness};

/// How often the code after makes its own choices, and how many of its results the solver is asked about.
const SEEDS: u64 = 16;
const MAX_QUESTIONS: usize = 6;

/// Whether the code before is defined on these arguments and cannot give this result, if there is one.
type RulesOut<'a> = &'a dyn Fn(&[Const], Option<Const>) -> bool;

impl Search<'_> {
    pub fn replay_against_choices(
        &mut self,
        counterexample: &Counterexample,
        rules_out: RulesOut,
    ) -> Option<Verdict> {
        let (before, after) = (self.claim.pair.before, self.claim.pair.after);
        let header = before.function.header();
        if self.claim.context != Context::Same || !rounds_correctly(before) {
            return None;
        }
        let mut world = self.steering.fresh_world(Distribution::Tame);
        suggest(&mut world, before.module, counterexample);
        let mut asked = FxHashSet::default();
        for seed in 0..SEEDS {
            let settings = Settings {
                fuel: super::FIRST_SHARE,
                seed,
                rigour: Rigour::Witness,
                ..Settings::default()
            };
            let new = self.programs.run_alone(false, &mut world, settings);
            if world.asked.len() != header.params.len()
                || new.notes.unmodelled.is_some()
                || new.notes.library.is_some()
            {
                return None;
            }
            let arg = |index| {
                let (ty, value) = world.answers.get(&InputKey::Argument(index))?;
                constant(before.module, value, *ty, None)
            };
            let args = (0..header.params.len()).map(arg).collect::<Option<Vec<_>>>()?;
            let result = match &new.result {
                Ok(value) => Some(constant(before.module, value, header.result, Some(seed))?),
                Err(Stop::Undefined(_)) => None,
                Err(_) => return None,
            };
            if !asked.insert(result) || asked.len() > MAX_QUESTIONS || !rules_out(&args, result) {
                continue;
            }
            let old = self.programs.run_alone(true, &mut world, settings);
            let kind = match (&old.result, &new.result) {
                (Err(_), _) => return None,
                (_, Err(_)) => MismatchKind::Ub,
                (Ok(old), Ok(new))
                    if [old, new].map(|it| it.any(&|it| *it == Val::Poison)) == [false, true] =>
                {
                    MismatchKind::Poison
                }
                _ => MismatchKind::Value,
            };
            let show = |module, it: &Outcome| {
                it.notes.execution(world.outcome(module, &it.memory, &it.result, header.result))
            };
            return Some(Verdict::Wrong(Box::new(Witness {
                entry: plain_name(&header.name).into_owned(),
                inputs: world.inputs(before.module, before.function, &[]),
                kind,
                before: show(before.module, &old),
                after: show(after.module, &new),
                suspects: Vec::new(),
            })));
        }
        None
    }
}

/// The constant for a value without pointers. With a `seed`, its undef bits are all clear or all set.
fn constant(module: &Module, value: &Val, ty: Type, seed: Option<u64>) -> Option<Const> {
    if let Some(types) = member_types(module, ty).ok()? {
        let members =
            value.lanes().iter().zip(types).map(|(it, ty)| constant(module, it, ty, seed));
        return Some(Const::aggregate(module, ty, members.collect::<Option<_>>()?));
    }
    let bits: Int = match (value, seed) {
        _ if ty.int_width().is_none() && ty.float_kind().is_none() => return None,
        (Val::Poison, _) => return Some(Const::poison(ty)),
        (Val::Bits(bits), _) => bits.clone(),
        (Val::Undef(it), None) if it.free.is_all_ones() => return Some(Const::undef(ty)),
        (Val::Undef(it), Some(seed)) if seed.is_multiple_of(2) => it.fixed.clone(),
        (Val::Undef(it), Some(_)) => &it.fixed | &it.free,
        _ => return None,
    };
    Some(match ty.float_kind() {
        Some(kind) => Const::float(Float { kind, bits: bits.to_u128()? }),
        None => Const::int(bits),
    })
}
