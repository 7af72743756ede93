//! `ppc-bool-ret-to-int`: carries an `i1` to a return or a call at register width.
//!
//! PowerPC keeps an `i1` in a condition register, but passes and returns it in an integer one.
//! Where a value comes only from calls, arguments and constants, by way of phis, the pass gives
//! each of those a wide twin, so that it never has to visit a condition register. It deletes
//! nothing: the narrow phis stay behind, dead.

use rustc_hash::FxHashMap;

use super::Env;
use crate::body::{InstId, Place, Symbol, Var};
use crate::ir::{
    CastOp, Const, ConstKind, Function, Inst, Int, Ir, Namer, Op, Signedness, Type, Value,
};
use crate::walk::{Attempt, Counter, Editor, Item, List, Order, Recorder, Rule, Worklist};

const WIDEN_RETURN: Rule = Rule { name: "widen-return", family: "bool-to-int" };
const WIDEN_ARGUMENT: Rule = Rule { name: "widen-argument", family: "bool-to-int" };

pub const RULES: &[(Rule, &str)] = &[
    (WIDEN_RETURN, "rebuilds a returned i1 at register width"),
    (WIDEN_ARGUMENT, "rebuilds an i1 operand of a call at register width"),
];

static RETURNS: Counter =
    Counter { name: "NumBoolRetPromotion", counts: "returned i1 values widened" };
static CALLS: Counter =
    Counter { name: "NumBoolCallPromotion", counts: "i1 operands of calls widened" };
static ALL: Counter = Counter { name: "NumBoolToIntPromotion", counts: "i1 values widened in all" };

static PROMOTABLE: List = List { name: "promotable phis", order: Order::Set };
static DROPPED: List = List { name: "dropped phis", order: Order::Queue };
static DEFINITIONS: List = List { name: "definitions", order: Order::Set };
static UNEXPANDED: List = List { name: "to look into", order: Order::Stack };

pub fn run(cx: &mut Recorder<Ir>, env: &Env) {
    let promotable = promotable_phis(cx);
    let mut widened =
        WidenedValues { wide: wide_type(cx.body(), env), of: FxHashMap::default(), namer: None };
    for site in sites(cx.body()) {
        _ = widen(cx, site, &promotable, &mut widened);
    }
}

/// The width of a register. As in LLVM 22, the function's `64bit` feature overrides the target.
fn wide_type(function: &Function, env: &Env) -> Type {
    let features = env.module.string_attr(function.header().attrs, "target-features");
    let chosen = features.iter().flat_map(|it| it.rsplit(',')).find_map(|feature| match feature {
        "+64bit" => Some(64),
        "-64bit" => Some(32),
        _ => None,
    });
    Type::int(chosen.or(env.target.arch.map(|arch| arch.word_width())).unwrap_or(64))
}

/// The `i1` phis that could be widened without leaving anything that still needs them narrow.
/// Phis that are connected stand or fall together.
fn promotable_phis(cx: &Recorder<Ir>) -> Worklist<InstId> {
    let f = cx.body();
    let phis: Vec<_> =
        f.insts().filter(|&id| f[id].op == Op::Phi && f[id].ty == Type::I1).collect();
    let mut promotable = Worklist::open(cx, &PROMOTABLE, "promotable phis");
    let mut dropped = Worklist::open(cx, &DROPPED, "dropped, with neighbours still to drop");
    for &phi in &phis {
        promotable.push(cx, phi, "every i1 phi starts as a candidate");
    }
    for &phi in &phis {
        if check_neighbours(cx, phi).is_err() {
            promotable.remove(cx, phi, "a neighbour needs it narrow");
            dropped.push(cx, phi, "the phis next to it must go too");
        }
    }
    while let Some(phi) = dropped.visit_next(cx) {
        let operands = f[phi].incoming().filter_map(|(value, _)| value.inst());
        for neighbour in operands.chain(cx.users(Var::Result(phi)).iter().copied()) {
            if promotable.remove(cx, neighbour, "it is next to a dropped phi") {
                dropped.push(cx, neighbour, "the phis next to it must go too");
            }
        }
    }
    promotable
}

fn check_neighbours(cx: &Recorder<Ir>, phi: InstId) -> Attempt {
    let f = cx.body();
    cx.visit(phi, format_args!("can {} be widened?", f.show(phi)));
    let mut users = cx.users(Var::Result(phi)).iter().map(|&user| f[user].op);
    let other_user = users.find(|op| !matches!(op, Op::Ret | Op::Call(_) | Op::Phi));
    cx.test("every user is a ret, a call or a phi", other_user.is_none());
    if let Some(user) = other_user {
        return Err(cx.refuse(format_args!("`{}` uses {} as an i1", user.mnemonic(), f.show(phi))));
    }
    require_plain_sources(cx, "incoming value", f[phi].incoming().map(|(value, _)| value))
}

fn require_plain_sources(
    cx: &Recorder<Ir>,
    role: &str,
    values: impl Iterator<Item = Value>,
) -> Attempt {
    let f = cx.body();
    let mut insts = values.filter_map(Value::inst);
    let computed = insts.find(|&inst| !matches!(f[inst].op, Op::Phi | Op::Call(_)));
    cx.test(
        format_args!("every {role} is a constant, an argument, a call or a phi"),
        computed.is_none(),
    );
    computed.map_or(Ok(()), |inst| {
        Err(cx.refuse(format_args!("{} comes from `{}`", f.show(inst), f[inst].op.mnemonic())))
    })
}

/// An `i1` operand that the calling convention puts in an integer register.
#[derive(Clone, Copy)]
struct Site {
    user: InstId,
    operand: usize,
}

fn sites(f: &Function) -> Vec<Site> {
    let users = f.insts().filter(|&user| matches!(f[user].op, Op::Ret | Op::Call(_)));
    let operands = users
        .flat_map(|user| (0..f[user].operands.len()).map(move |operand| Site { user, operand }));
    operands.filter(|site| f.type_of(f[site.user].operands[site.operand]) == Type::I1).collect()
}

fn widen(
    cx: &mut Recorder<Ir>,
    site: Site,
    promotable: &Worklist<InstId>,
    widened: &mut WidenedValues,
) -> Attempt {
    let f = cx.body();
    let value = f[site.user].operands[site.operand];
    let (rule, counter, fate) = match f[site.user].op {
        Op::Ret => (WIDEN_RETURN, &RETURNS, "returned"),
        _ => (WIDEN_ARGUMENT, &CALLS, "passed"),
    };
    cx.visit(
        site.user,
        format_args!("the i1 {} is {fate} here: where does it come from?", f.show(value)),
    );
    let definitions = definitions(cx, value);

    if !cx.test("some definition is an instruction", value.inst().is_some()) {
        return Err(cx.refuse(format_args!("{} never needs a condition register", f.show(value))));
    }
    require_plain_sources(cx, "definition", definitions.iter().copied())?;
    let mut phis = definitions.iter().filter_map(|it| it.inst()).filter(|&it| f[it].op == Op::Phi);
    let dropped = phis.find(|&phi| !promotable.contains(phi));
    cx.test("every phi among them is promotable", dropped.is_none());
    if let Some(phi) = dropped {
        return Err(cx.refuse(format_args!("{} was dropped from the promotable phis", f.show(phi))));
    }

    let why = cx.why(format_args!(
        "{} is {fate} in a register and comes only from calls, arguments and constants, so it can \
         travel as an {} and become an i1 at the last moment.",
        f.show(value),
        widened.wide,
    ));
    cx.step(rule, site.user, why, |edit| {
        widened.make(edit, &definitions);
        let name = widened.namer(edit.body()).unique("backToBool");
        let narrow = Inst::new(Op::Cast(CastOp::Trunc), Type::I1, [widened.of[&value]]).named(name);
        let narrow = edit.insert(narrow, Place::Before(site.user));
        edit.modify(site.user, |user| user.operands[site.operand] = narrow.into());
    })?;
    cx.count(counter);
    cx.count(&ALL);
    Ok(())
}

/// `value` and all that flows into it through phis, in the order found. LLVM also looks into other
/// instructions, but finding one of those already settles the matter.
fn definitions(cx: &Recorder<Ir>, value: Value) -> Vec<Value> {
    let f = cx.body();
    let mut found =
        Worklist::open(cx, &DEFINITIONS, format_args!("definitions of {}", f.show(value)));
    let mut unexpanded = Worklist::open(cx, &UNEXPANDED, "phis to look into");
    let mut definitions = Vec::new();
    let mut arrivals = vec![value];
    loop {
        for value in arrivals {
            let item = match value {
                Value::Inst(inst) => Item::Inst(inst),
                Value::Param(index) => Item::Var(Var::Param(index)),
                _ => Item::Text(Symbol::new(&f.show(value).to_string())),
            };
            if found.push(cx, item, "it flows to the site") {
                definitions.push(value);
                if let Some(phi) = value.inst().filter(|&inst| f[inst].op == Op::Phi) {
                    unexpanded.push(cx, phi, "its incoming values are definitions too");
                }
            }
        }
        let Some(phi) = unexpanded.pop(cx) else { return definitions };
        arrivals = f[phi].incoming().map(|(value, _)| value).collect();
    }
}

/// The wide version of each definition. All of a function's sites share them.
struct WidenedValues {
    wide: Type,
    of: FxHashMap<Value, Value>,
    /// Made on first use, since most functions have nothing to widen.
    namer: Option<Namer>,
}

impl WidenedValues {
    fn namer(&mut self, function: &Function) -> &mut Namer {
        self.namer.get_or_insert_with(|| Namer::of(function))
    }

    fn make(&mut self, edit: &mut Editor<Ir>, definitions: &[Value]) {
        let mut new_phis = Vec::new();
        for &narrow in definitions {
            if self.of.contains_key(&narrow) {
                continue;
            }
            let twin = match narrow {
                Value::Inst(phi) if edit.body()[phi].op == Op::Phi => {
                    let old = edit.body()[phi].clone();
                    let name = self.namer(edit.body()).like(old.name, "");
                    let new = Inst::new(Op::Phi, self.wide, old.operands).named(name);
                    let twin = edit.insert(new, Place::Before(phi));
                    new_phis.push(twin);
                    twin.into()
                }
                _ => self.extend(edit, narrow),
            };
            self.of.insert(narrow, twin);
        }
        // Phis can form a cycle, so their operands have to wait until every twin exists.
        for phi in new_phis {
            edit.modify(phi, |phi| {
                phi.operands
                    .iter_mut()
                    .for_each(|it| *it = self.of.get(it).copied().unwrap_or(*it));
            });
        }
    }

    /// Extends a call's result right after it, and anything else at the top of the function.
    fn extend(&self, edit: &mut Editor<Ir>, narrow: Value) -> Value {
        let wide = |bit: &Int| bit.resize(self.wide.int_width().unwrap_or(1), Signedness::Unsigned);
        match narrow.constant().map(|constant| &constant.get().kind) {
            Some(ConstKind::Int(bit)) => return Const::int(wide(bit)).into(),
            Some(ConstKind::Undef) => return Const::zero(self.wide).into(),
            Some(ConstKind::Poison) => return Const::poison(self.wide).into(),
            _ => {}
        }
        let f = edit.body();
        let first = narrow.inst().map_or_else(|| f.insts().next(), |call| f.next(call));
        let mut onwards =
            first.into_iter().flat_map(|it| [it].into_iter().chain(f.insts_after(it)));
        // Every block ends in a terminator, so there is always an instruction to go before.
        let Some((first, next)) = first.zip(onwards.find(|&it| !f[it].is_debug_info())) else {
            return Const::poison(self.wide).into();
        };
        drop(onwards);
        let zext = Inst::new(Op::Cast(CastOp::ZExt), self.wide, [narrow]).located_like(&f[next]);
        edit.insert(zext, Place::Before(if narrow.inst().is_some() { next } else { first })).into()
    }
}
