//! GenX baling: finds the trees of instructions that each become one instruction of an Intel GPU.
//!
//! One GPU instruction can read its operands from regions of larger vectors, negate or extend them,
//! saturate its result, and write that to a region under a predicate. In IR each of those is an
//! instruction of its own. The pass notes on each instruction its part in a bale, and which of its
//! operands belong to the same one.

mod build;
mod clean_up;
mod cloning;
mod folding;
mod forms;
mod globals;
mod hazards;
mod instruction;
mod legality;
mod rules;
mod select;
mod sends;
mod sources;
mod writes;

use std::cell::RefCell;
use std::fmt::Display;

use cranelift_entity::EntitySet;
use rustc_hash::FxHashMap;

use self::build::Names;
use self::cloning::CloneStack;
pub use self::rules::RULES;
use super::{Env, Params};
use crate::analysis::region::Region;
use crate::analysis::{Cfg, Dominators, bales};
use crate::arch::genx::{self, BaleInfo, BaleType, Genx};
use crate::body::{BlockId, InstId, Users, Var};
use crate::ir::{Function, Inst, Ir, Module, Value};
use crate::walk::{Attempt, Recorder, Refused, Rule};

pub const PARAMS: &[(&str, &str)] = &[
    ("analysis", "the kind that estimates register pressure"),
    ("grf=32", "registers of 32 bytes, whatever target-cpu says"),
    ("grf=64", "registers of 64 bytes"),
    ("XeLP", "as grf=32"),
    ("XeHPG", "as grf=32"),
    ("XeLPG", "as grf=32"),
    ("XeLPGPlus", "as grf=32"),
    ("XeHPC", "as grf=64"),
    ("XeHPCVG", "as grf=64"),
    ("Xe2", "as grf=64"),
    ("Xe3", "as grf=64"),
    ("Xe3P", "as grf=64"),
    ("Xe3PLPG", "as grf=64"),
    ("no-binary", "bales nothing into binary operators"),
    ("no-cmp", "bales nothing into compares"),
    ("no-cast", "bales nothing into casts"),
    ("no-select", "bales nothing into selects"),
    ("no-fneg", "bales nothing into fneg"),
];

#[derive(Clone, Copy, PartialEq, Eq)]
enum Kind {
    /// Legalization comes next, and splits what the hardware cannot do.
    Legalization,
    /// The bales are final.
    Codegen,
    /// Regions are held to their limits as in code generation, and the rest is as before it.
    Analysis,
}

pub fn run_before_legalization(cx: &mut Recorder<Ir>, env: &Env) {
    run(cx, env, Kind::Legalization);
}

pub fn run_for_codegen(cx: &mut Recorder<Ir>, env: &Env) {
    run(cx, env, Kind::Codegen);
}

fn run(cx: &mut Recorder<Ir>, env: &Env, kind: Kind) {
    let cfg = Cfg::of(cx.body());
    let mut baler = Baler {
        module: env.module,
        params: env.params,
        kind: if env.params.has("analysis") { Kind::Analysis } else { kind },
        register_bytes: register_bytes(cx.body(), env).into(),
        dominators: Dominators::of(&cfg),
        cfg,
        names: Names::of(cx.body()),
        clones: CloneStack::open(cx),
        sends: Vec::new(),
        warnings: Vec::new(),
        bitcast: RefCell::default(),
        cx,
    };
    baler.forget_bales();
    baler.clean_up();
    for block in baler.depth_first() {
        baler.each_in(block, Baler::visit);
    }
    for (send, operand) in std::mem::take(&mut baler.sends) {
        baler.bale_two_address_send(send, operand);
    }
    baler.clone_shared();
    if !baler.warnings.is_empty() {
        baler.cx.notice(baler.warnings.join("\n"));
    }
}

fn register_bytes(body: &Function, env: &Env) -> u32 {
    let chosen = env.params.words().rev().find_map(|word| match word.strip_prefix("grf=") {
        Some(bytes) => bytes.parse().ok(),
        None => {
            if word.starts_with("Xe") {
                Some(genx::register_bytes(word))
            } else {
                None
            }
        }
    });
    let cpu = env.module.string_attr(body.header().attrs, "target-cpu");
    chosen.unwrap_or_else(|| genx::register_bytes(cpu.as_deref().unwrap_or_default()))
}

struct Baler<'a> {
    cx: &'a mut Recorder<Ir>,
    module: &'a Module,
    params: &'a Params,
    kind: Kind,
    register_bytes: i64,
    /// The pass changes no edge, so these stay true.
    cfg: Cfg,
    dominators: Dominators,
    names: Names,
    clones: CloneStack,
    /// The sends, each with its two-address operand.
    sends: Vec<(InstId, usize)>,
    warnings: Vec<String>,
    /// Whether a value is bitcast, as of a revision of the code. Each of its users asks that.
    bitcast: RefCell<FxHashMap<InstId, (u64, bool)>>,
}

/// One operand of one instruction.
#[derive(Clone, Copy, PartialEq, Eq, Hash)]
struct Use {
    user: InstId,
    operand: usize,
}

/// A decision to bale an operand.
struct Baling {
    rule: Rule,
    why: String,
    /// The type that the operand gets in place of its own.
    becomes: Option<BaleType>,
}

impl Baling {
    fn new(rule: Rule, why: impl Display) -> Baling {
        Baling { rule, why: why.to_string(), becomes: None }
    }

    fn making(self, ty: BaleType) -> Baling {
        Baling { becomes: Some(ty), ..self }
    }
}

impl Baler<'_> {
    fn forget_bales(&mut self) {
        let body = self.body();
        let noted: Vec<_> = body.insts().filter(|&id| body[id].bale.is_some()).collect();
        if !noted.is_empty() {
            let why = self.cx.why("Each baling starts afresh, so the earlier one's notes go.");
            _ = self.cx.step(rules::FORGET, None, why, |edit| {
                noted.into_iter().for_each(|id| edit.annotate(id, None));
            });
        }
    }

    /// The blocks that can run, so that a definition comes before its uses.
    fn depth_first(&self) -> Vec<BlockId> {
        let (mut order, mut seen) = (Vec::new(), EntitySet::new());
        let mut pending = Vec::from_iter(self.cfg.entry());
        while let Some(block) = pending.pop() {
            if seen.insert(block) {
                order.push(block);
                pending.extend(self.cfg.successors(block).iter().rev());
            }
        }
        order
    }

    /// Calls `action` on what is in the block now, unless an earlier call erases it.
    fn each_in(&mut self, block: BlockId, mut action: impl FnMut(&mut Self, InstId)) {
        for id in self.body().insts_of(block).collect::<Vec<_>>() {
            if self.body().block_of(id).is_some() {
                action(self, id);
            }
        }
    }

    /// Gives an instruction its type, with nothing baled in yet.
    fn classify(&mut self, id: InstId, ty: BaleType, reason: impl Display) {
        let why = self.cx.why(format_args!("{reason}, so its bale type is {ty}."));
        let info = BaleInfo::of(ty);
        _ = self.cx.step(rules::CLASSIFY, id, why, |edit| edit.annotate(id, Some(info)));
    }

    /// Bales an operand if `decide` finds a way, and otherwise says that it stays out.
    fn consider(
        &mut self,
        at: Use,
        decide: impl FnOnce(&Self, InstId) -> Attempt<Baling>,
    ) -> Attempt<InstId> {
        let operand = self.operand_in_question(at, decide)?;
        self.clone_later(at);
        Ok(operand)
    }

    /// Decides whether an operand can be baled, and leaves any cloning to the caller.
    fn operand_in_question(
        &mut self,
        at: Use,
        decide: impl FnOnce(&Self, InstId) -> Attempt<Baling>,
    ) -> Attempt<InstId> {
        let value = *self.inst(at.user).operands.get(at.operand).ok_or(Refused)?;
        let var = value.var().ok_or(Refused)?;
        let claim = format_args!("{} is an instruction", self.show(value));
        let decided = match value.inst() {
            Some(operand) => decide(self, operand).map(|baling| (operand, baling)),
            None => self.cx.require_some(claim, None),
        };
        let (operand, baling) = decided.inspect_err(|_| self.leave_out(at, var))?;
        self.bale(at, operand, baling).map(|()| operand).inspect_err(|_| {
            self.cx.test("its step is taken on this branch", false);
            self.leave_out(at, var);
        })
    }

    fn leave_out(&self, Use { user, operand }: Use, var: Var) {
        let (value, user) = (self.show(self.inst(user).operands[operand]), self.describe(user));
        self.cx
            .refuse_for(var, format_args!("{value} is not baled into operand {operand} of {user}"));
    }

    fn bale(&mut self, at: Use, operand: InstId, baling: Baling) -> Attempt {
        let (info, own) = (self.info(at.user), self.inst(operand).bale);
        let retyped = baling.becomes.filter(|&ty| own.is_none_or(|own| own.ty != ty));
        if info.has(at.operand) && retyped.is_none() {
            return Ok(());
        }
        let why = self.cx.why(baling.why);
        self.cx.step_on_operand(baling.rule, at.user, at.operand, why, |edit| {
            retyped.into_iter().for_each(|ty| edit.annotate(operand, Some(BaleInfo::of(ty))));
            edit.annotate(at.user, Some(info.with(at.operand)));
        })
    }

    /// Notes that the vector which a region reads or writes has to start at a register.
    fn mark_aligned(&mut self, region: InstId, vector: Value) {
        let info = self.info(region);
        if self.kind == Kind::Codegen && !info.is_aligned {
            let vector = self.show(vector);
            let why = self.cx.why(format_args!(
                "A message takes whole registers, so {vector} has to start at a register."
            ));
            let mut marked = info;
            marked.is_aligned = true;
            _ = self.cx.step(rules::ALIGN, region, why, |edit| edit.annotate(region, Some(marked)));
        }
    }

    fn body(&self) -> &Function {
        self.cx.body()
    }

    fn inst(&self, id: InstId) -> &Inst {
        &self.body()[id]
    }

    fn info(&self, id: InstId) -> BaleInfo {
        bales::info(self.body(), id)
    }

    fn is(&self, value: impl Into<Value>, genx: Genx) -> bool {
        self.body().def(value.into()).and_then(Inst::genx) == Some(genx)
    }

    fn region(&self, id: InstId) -> Option<Region> {
        Region::of(self.module, self.body(), self.inst(id))
    }

    fn users(&self, id: InstId) -> Users<'_> {
        self.cx.users(Var::Result(id))
    }

    fn has_one_use(&self, id: InstId) -> bool {
        self.users(id).len() == 1
    }

    fn show<V: Into<Value>>(&self, value: V) -> String {
        self.body().show(value).to_string()
    }

    /// An instruction's name, or what it is if it has none.
    fn describe(&self, id: InstId) -> String {
        match self.inst(id) {
            inst if inst.has_result() => self.show(id),
            inst => format!("the {}", inst.op.mnemonic()),
        }
    }
}
