//! What is worked out once about each side: the kind of each instruction, and an order of its blocks.

use cranelift_entity::{EntitySet, SecondaryMap};

use super::state::Role;
use super::{Obstacle, Proving};
use crate::analysis::{Cfg, Dominators, Loops};
use crate::body::{BlockId, InstId, Uses, Var};
use crate::check::claim::Step;
use crate::check::prove::slices::chooses;
use crate::check::semantics::{self, Meaning, Position, attrs_at, meaningful, must_stay};
use crate::ir::{AttrWord, CastOp, Flags, Function, Inst, Intrinsic, Module, Op};

const MUST_PROGRESS: &str = "llvm.loop.mustprogress";

/// How an instruction is run.
#[derive(Clone, Copy, PartialEq, Eq, Default)]
pub enum Kind {
    /// Debug information, and what cannot be reached.
    #[default]
    Nothing,
    Phi,
    /// Its result is a function of its operands. A division may also be undefined.
    Pure,
    /// Pure, but for a choice that all its users then share.
    Choice,
    /// An `alloca` that runs once, and has a fixed size.
    Slot,
    /// Neither volatile nor atomic.
    Load,
    Store,
    Assume,
    Jump,
    Branch,
    Unreachable,
    Event,
}

/// One side of the step.
pub struct Code<'a> {
    pub function: &'a Function,
    pub kinds: SecondaryMap<InstId, Kind>,
    /// Each instruction comes before those that it leads to, except round a loop, and a whole loop
    /// comes before its exits.
    pub order: SecondaryMap<InstId, usize>,
    dominators: Dominators,
    in_cycles: EntitySet<BlockId>,
    /// The blocks in which it is undefined to stay for ever. In doubt, those of the code before are
    /// left out, and those of the code after are not.
    pub must_progress: EntitySet<BlockId>,
}

impl<'a> Code<'a> {
    pub fn of(step: &Step<'a>, role: Role) -> Proving<Code<'a>> {
        let function = if role == Role::Before { step.before } else { step.after };
        let cfg = Cfg::of(function);
        let dominators = Dominators::of(&cfg);
        let (loops, mut blocks) = (Loops::of(&cfg, &dominators), cfg.reverse_postorder());
        let mut rank = SecondaryMap::<BlockId, usize>::new();
        blocks.iter().enumerate().for_each(|(at, &block)| rank[block] = at);
        blocks.sort_by_cached_key(|&block| {
            let headers = loops.around(block).map(|it| rank[loops.header(it)]);
            let mut nest = Vec::from_iter([rank[block]].into_iter().chain(headers));
            nest.reverse();
            nest
        });

        let (mut kinds, mut order) = (SecondaryMap::new(), SecondaryMap::new());
        for (at, id) in blocks.iter().flat_map(|&it| function.insts_of(it)).enumerate() {
            kinds[id] = kind_of(step, function, id, role).ok_or(Obstacle::NotModelled)?;
            order[id] = at;
        }
        if function.blocks().any(|it| step.module.is_address_taken(function, it)) {
            return Err(Obstacle::NotModelled);
        }

        let promises = |&latch: &BlockId| {
            let all = function
                .last_inst(latch)
                .map(|it| semantics::attachments(step.module, &function[it]));
            all.is_some_and(|all| all.iter().any(|it| &*it.kind == MUST_PROGRESS))
        };
        let must_end = |header: BlockId| {
            let mut latches =
                cfg.predecessors(header).iter().filter(|&&it| dominators.dominates(header, it));
            if role == Role::Before { latches.all(promises) } else { latches.any(promises) }
        };
        let headers =
            blocks.iter().filter(|&&it| loops.around(it).any(|id| loops.header(id) == it));
        let mut ending = EntitySet::new();
        // Under the attribute, the promise of a loop adds nothing.
        if !step.module.has(function.header().attrs, AttrWord::MustProgress) {
            ending.extend(headers.copied().filter(|&it| must_end(it)));
        }
        let mut must_progress = EntitySet::new();
        must_progress.extend(
            blocks
                .iter()
                .copied()
                .filter(|&it| loops.around(it).any(|id| ending.contains(loops.header(id)))),
        );
        let in_cycles = cfg.blocks_in_cycles();
        Ok(Code { function, kinds, order, dominators, in_cycles, must_progress })
    }

    pub fn is_in_cycle(&self, id: InstId) -> bool {
        self.function.block_of(id).is_some_and(|it| self.in_cycles.contains(it))
    }

    /// The instructions with a result that every path to `at` has run, the nearest first.
    pub fn available_at(&self, at: InstId) -> impl Iterator<Item = InstId> + '_ {
        let function = self.function;
        let above =
            function.block_of(at).into_iter().flat_map(|it| self.dominators.chain(it).skip(1));
        let above = above.filter_map(|it| function.last_inst(it));
        let above = above.flat_map(|last| [last].into_iter().chain(function.insts_before(last)));
        function.insts_before(at).chain(above).filter(|&it| function[it].has_result())
    }

    /// The instructions available at `at` whose values cannot be computed again from their
    /// operands.
    pub fn leaves_at(&self, at: InstId) -> impl Iterator<Item = InstId> + '_ {
        self.available_at(at).filter(|&it| self.kinds[it] != Kind::Pure)
    }

    /// Whether the address of a slot goes only to accesses of it.
    pub fn keeps_private(&self, uses: &Uses, slot: InstId) -> bool {
        use Intrinsic::*;
        let mut pending = vec![slot];
        while let Some(pointer) = pending.pop() {
            for &id in uses.users(Var::Result(pointer)).iter() {
                let user = &self.function[id];
                match (self.kinds[id], user.op) {
                    (Kind::Nothing | Kind::Load, _) => {}
                    (Kind::Store, _) if user.operands[0] != pointer.into() => {}
                    (Kind::Pure, Op::GetElementPtr(_) | Op::Cast(CastOp::BitCast))
                        if user.ty.is_pointer() =>
                    {
                        pending.push(id);
                    }
                    (_, Op::Call(site))
                        if site.bundles.is_empty()
                            && let Some(
                                LifetimeStart | LifetimeEnd | Memcpy | Memmove | Memset,
                            ) = user.intrinsic() => {}
                    _ => return false,
                }
            }
        }
        true
    }
}

/// How an instruction is run, or `None` if this prover cannot model it.
fn kind_of(step: &Step, function: &Function, id: InstId, role: Role) -> Option<Kind> {
    let (module, inst) = (step.module, &function[id]);
    // The code before may promise more than is used here. The code after may not.
    let is_bare = || {
        let mut all = semantics::attachments(module, inst).into_iter();
        all.all(|it| &*it.kind == MUST_PROGRESS || role == Role::Before && !must_stay(&it))
    };
    let is_plain = |ty| {
        !inst.flags.contains(Flags::VOLATILE)
            && !meaningful(inst).any(must_stay)
            && module.layout_of(ty).is_some_and(|it| it.stored > 0)
    };
    Some(match inst.op {
        _ if inst.is_debug_info() => Kind::Nothing,
        Op::Phi if is_bare() && (role == Role::Before || inst.flags.is_empty()) => Kind::Phi,
        Op::Br if is_bare() && inst.operands.len() == 1 => Kind::Jump,
        Op::Br | Op::Switch if is_bare() => Kind::Branch,
        Op::Unreachable => Kind::Unreachable,
        Op::Phi | Op::Br | Op::Switch | Op::IndirectBr | Op::CallBr(_) => return None,
        Op::CatchSwitch { .. } | Op::CatchPad | Op::CleanupPad => return None,
        Op::Alloca { ty, align: Some(_) }
            if inst.operands.is_empty()
                && inst.flags.is_empty()
                && function.block_of(id) == function.entry()
                && is_plain(ty) =>
        {
            Kind::Slot
        }
        Op::Load(access) if access.atomic.is_none() && is_plain(inst.ty) => Kind::Load,
        Op::Store(access)
            if access.atomic.is_none() && is_plain(function.type_of(inst.operands[0])) =>
        {
            Kind::Store
        }
        Op::Call(_) | Op::Invoke(_) if depends_on_the_path(module, inst) => return None,
        Op::Call(site) if inst.intrinsic() == Some(Intrinsic::Assume) => {
            let is_usual = inst.args().len() == 1 && site.bundles.is_empty();
            if is_usual && has_usual_attrs(module, inst) { Kind::Assume } else { Kind::Event }
        }
        Op::Binary(op) if op.is_division() && inst.ty.is_vector() => Kind::Event,
        Op::Call(_) if !step.is_pure(inst) || !has_usual_attrs(module, inst) => Kind::Event,
        _ if !step.is_pure(inst) => Kind::Event,
        _ if chooses(inst) => Kind::Choice,
        _ => Kind::Pure,
    })
}

/// Whether it matters to a call how control got to it.
fn depends_on_the_path(module: &Module, call: &Inst) -> bool {
    let lists = attrs_at(module, call, Position::Function);
    semantics::is_convergent(module, call)
        || lists.into_iter().any(|it| module.has(it, AttrWord::ReturnsTwice))
}

/// Whether the attributes of an intrinsic speak only of values, or of what it is known to do.
fn has_usual_attrs(module: &Module, call: &Inst) -> bool {
    semantics::site_contract(module, call).0.iter().all(|it| match it.position {
        Position::Function => matches!(it.meaning, Meaning::Promise | Meaning::Unobservable),
        _ => it.meaning == Meaning::Value,
    })
}
