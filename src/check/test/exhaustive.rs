//! Trying every input, where there are few.

use super::trial::Finding;
use super::{Search, Searching};
use crate::body::{Uses, Var};
use crate::check::Side;
use crate::check::interpret::{Distribution, InputKey, Stop, Val, member_types};
use crate::check::semantics::{self, Contract, Meaning, Position};
use crate::ir::{AttrWord, Function, Int, Module, Op, Type};

impl Search<'_> {
    /// Says whether there are at most `limit` inputs, and trying them showed refinement for all.
    pub(super) fn every_input(&mut self, limit: usize) -> Searching<bool> {
        let Side { module, function } = self.claim.pair.before;
        let params = &function.header().params;
        let choices = params
            .iter()
            .map(|it| every_value(module, it.ty, !it.attrs.has(AttrWord::NoUndef), limit));
        let Some(choices) = choices.collect::<Option<Vec<_>>>() else { return Ok(false) };
        let Some(mut inputs) = combinations(&choices, limit) else { return Ok(false) };
        if std::mem::replace(&mut self.is_exhausted, true) {
            return Ok(false);
        }
        inputs.sort_by_key(|args| args.iter().any(Val::is_ill_defined));

        let mut is_proof = self.may_exhaust && self.is_decided_by_arguments();
        // Half of the fuel is kept for inputs with undef, memory and the like.
        let reserve = self.fuel / 2;
        for args in inputs {
            let mut world = self.steering.fresh_world(Distribution::Plain);
            let answers = args.into_iter().zip(params).map(|(arg, param)| (param.ty, arg));
            world.answers.extend((0..).map(InputKey::Argument).zip(answers));
            let (trial, _) = self.attempt(&mut world, false)?;
            let is_vacuous = trial.after.is_none()
                && matches!(trial.finding, Finding::Useless(Stop::Undefined(_)));
            is_proof &=
                !trial.met_choice() && (is_vacuous || matches!(trial.finding, Finding::Agrees));
            is_proof &= world.asked.len() <= params.len() && trial.before.notes.library.is_none();
            if self.is_over() || self.fuel < reserve {
                return Ok(false);
            }
        }
        Ok(is_proof)
    }

    /// Whether plain and poison arguments are all that needs trying.
    fn is_decided_by_arguments(&self) -> bool {
        let pair = self.claim.in_one_module();
        let (module, before, after) =
            (pair.before.module, pair.before.function, pair.after.function);
        let [old, new] =
            [before, after].map(|it| Contract(semantics::of_header(module, it.header())));
        let is_defined = |f: &Function| f.header().result_attrs.has(AttrWord::NoUndef);
        let takes_undef = before.header().params.iter().any(|it| !it.attrs.has(AttrWord::NoUndef));
        // A frozen undef is one value, which an undef does not refine.
        let freezes = before.insts().any(|id| before[id].op == Op::Freeze);
        old.beyond_values(&new).is_none()
            && old.0.iter().all(|it| it.meaning != Meaning::Unmodelled)
            && is_arithmetic(module, before)
            && is_arithmetic(module, after)
            && (!takes_undef
                || !freezes
                    && uses_each_value_once(after)
                    && is_defined(after) <= is_defined(before))
    }
}

/// Whether a function has nothing to do with memory, threads or other functions, and carries nothing
/// that a run does not hold it to in full.
fn is_arithmetic(module: &Module, f: &Function) -> bool {
    f.insts().map(|inst| &f[inst]).filter(|it| !it.is_debug_info()).all(|inst| {
        let operands = if inst.callee().is_some() { inst.args() } else { &inst.operands };
        let mut types = operands.iter().map(|&it| f.type_of(it)).chain([inst.ty]);
        // What an intrinsic is, is known, so a promise about it as a whole says nothing more.
        let is_held = |it: &semantics::Property| {
            it.meaning == Meaning::Value
                || it.is_attribute() && it.position == Position::Function && !it.meaning.must_stay()
        };
        let effects = module.effects(inst);
        types.all(|it| it.address_space().is_none())
            && effects.memory.is_empty()
            && effects.falls_through()
            && (inst.callee().is_none() || inst.intrinsic().is_some())
            && semantics::of_inst(module, inst).iter().all(is_held)
    })
}

/// Whether the function is one block in which no value has a second use or is promised to be
/// defined. Such code sees one value of an undef argument, just as if it had been given that value,
/// and the code before may choose the same one at every use.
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
    let poison = if with_poison { Some(Val::Poison) } else { None };
    Some(plain.chain(poison).collect())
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
