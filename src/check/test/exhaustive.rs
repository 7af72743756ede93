//! Trying every input, where there are few.

use super::trial::Finding;
use super::{Search, Searching, Steering};
use crate::body::{Uses, Var};
use crate::check::interpret::{Distribution, InputKey, Stop, Val, member_types};
use crate::ir::{AttrWord, Function, Int, Module, Op, Type};

impl Search<'_> {
    /// Says whether that was possible, and showed refinement for all inputs.
    pub(super) fn every_input(&mut self) -> Searching<bool> {
        let (module, before) = (self.pair.before.module, self.pair.before.function);
        let limit = 4 * self.options.effort.budget().0;
        let params = &before.header().params;
        let choices = params
            .iter()
            .map(|it| every_value(module, it.ty, !it.attrs.has(AttrWord::NoUndef), limit));
        let Some(choices) = choices.collect::<Option<Vec<_>>>() else { return Ok(false) };
        let Some(mut inputs) = combinations(&choices, limit) else { return Ok(false) };
        inputs.sort_by_key(|args| args.iter().any(Val::is_ill_defined));

        let (mut steering, mut is_proof) =
            (Steering::new(self.pair, self.options), self.is_decided_by_arguments());
        // Half of the fuel is kept for inputs with undef, memory and the like.
        let reserve = self.fuel / 2;
        for args in inputs {
            let mut world = steering.fresh_world(Distribution::Plain);
            let answers = args.into_iter().zip(params).map(|(arg, param)| (param.ty, arg));
            world.answers.extend((0..).map(InputKey::Argument).zip(answers));
            let trial = self.attempt(&mut world)?;
            is_proof &= !trial.met_choice()
                && matches!(trial.finding, Finding::Agrees | Finding::Useless(Stop::Undefined(_)));
            is_proof &= world.asked.len() <= params.len() && trial.before.notes.library.is_none();
            if self.is_over() || self.fuel < reserve {
                return Ok(false);
            }
        }
        Ok(is_proof)
    }

    /// Whether plain and poison arguments are all that needs trying.
    fn is_decided_by_arguments(&self) -> bool {
        let (before, after) = (self.pair.before.function, self.pair.after.function);
        let is_defined = |f: &Function| f.header().result_attrs.has(AttrWord::NoUndef);
        let takes_undef = before.header().params.iter().any(|it| !it.attrs.has(AttrWord::NoUndef));
        is_arithmetic(before)
            && is_arithmetic(after)
            && (!takes_undef
                || uses_each_value_once(after) && is_defined(after) <= is_defined(before))
    }
}

/// Whether a function has nothing to do with memory or other functions, whose attributes we do not
/// hold the code after a step to.
fn is_arithmetic(f: &Function) -> bool {
    f.insts().map(|inst| &f[inst]).all(|inst| {
        let has_pointer = inst
            .operands
            .iter()
            .rev()
            .skip(inst.callee().iter().len())
            .any(|&it| f.type_of(it).address_space().is_some());
        let is_plain_call = inst.intrinsic().is_some_and(|it| it.memory_effects().is_empty())
            || inst.is_debug_info();
        !has_pointer
            && inst.ty.address_space().is_none()
            && (inst.callee().is_none() || is_plain_call)
    })
}

/// Such code sees one value of an undef argument, just as if it had been given that value, and the
/// code before may choose the same one at every use.
fn uses_each_value_once(f: &Function) -> bool {
    let (uses, params) = (Uses::of(f), &f.header().params);
    let mut vars = (0..params.len() as u32).map(Var::Param).chain(f.insts().map(Var::Result));
    let promises_definedness = |inst| match f[inst].op {
        Op::Call(site) => {
            site.result_attrs.has(AttrWord::NoUndef)
                || site.arg_attrs.iter().any(|it| it.has(AttrWord::NoUndef))
                || !f[inst].attachments.iter().all(|it| &*it.kind == "dbg")
        }
        op => op == Op::ShuffleVector,
    };
    f.blocks().count() == 1
        && !f.insts().any(promises_definedness)
        && vars.all(|var| uses.users(var).len() <= 1)
}

fn every_value(module: &Module, ty: Type, with_poison: bool, limit: usize) -> Option<Vec<Val>> {
    if let Some(members) = member_types(module, ty).ok()? {
        let members =
            members.into_iter().map(|member| every_value(module, member, with_poison, limit));
        let all = combinations(&members.collect::<Option<Vec<_>>>()?, limit)?;
        return Some(all.into_iter().map(|members| Val::Members(members.into())).collect());
    }
    let width = ty
        .int_width()
        .or(ty.float_kind().map(|kind| kind.width()))
        .filter(|&it| it <= limit.ilog2())?;
    let plain = (0..1 << width).map(|bits| Val::Bits(Int::new(width, bits)));
    Some(plain.chain(with_poison.then_some(Val::Poison)).collect())
}

/// Every way to take one from each, unless there are more than `limit`.
fn combinations(choices: &[Vec<Val>], limit: usize) -> Option<Vec<Vec<Val>>> {
    choices
        .iter()
        .try_fold(1usize, |count, it| count.checked_mul(it.len()).filter(|&it| it <= limit))?;
    let extend = |so_far: Vec<Vec<Val>>, next: &Vec<Val>| {
        so_far
            .iter()
            .flat_map(|start| next.iter().map(|it| [&start[..], std::slice::from_ref(it)].concat()))
            .collect()
    };
    Some(choices.iter().fold(vec![Vec::new()], extend))
}
