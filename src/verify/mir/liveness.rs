//! Kill flags and live-in lists that the code contradicts. They change no value, but a later pass
//! may believe them.

use cranelift_entity::SecondaryMap;
use rustc_hash::{FxHashMap, FxHashSet};
use smallvec::{SmallVec, smallvec};

use crate::analysis::Cfg;
use crate::arch::Arch;
use crate::body::{BlockId, InstId, Symbol, Var};
use crate::mir::{Function, Operand, Register, RegisterFlags, register_name};

type Live = FxHashSet<Var>;
type Parts = SmallVec<[Var; 2]>;

/// One sentence for each stale flag or missing entry, in layout order.
pub fn warnings(f: &Function) -> Vec<String> {
    let Some(arch) = f.header().arch else {
        return Vec::new();
    };
    if !f.header().tracks_liveness {
        return Vec::new();
    }
    let mut flow = Flow { f, arch, parts: FxHashMap::default(), live_in: SecondaryMap::new() };
    flow.solve();
    let mut warnings = Vec::new();
    for block in f.blocks() {
        let name = f.label(block).name;
        let listed: Live = f.label(block).live_ins.iter().flat_map(|&it| flow.parts(it)).collect();
        let unlisted = flow.live_in[block].difference(&listed);
        let physical = unlisted.filter(|it| matches!(it, Var::Physical(_)));
        let mut missing: Vec<_> = physical.map(|&var| register_name(var)).collect();
        missing.sort_unstable();
        let lacks = |it| format!("{name} needs {it}, but its live-in list lacks it");
        warnings.extend(missing.into_iter().map(lacks));

        let mut kills = Vec::new();
        flow.walk_back(block, |id, var| {
            let (opcode, register) = (f[id].opcode, register_name(var));
            kills.push(format!("{opcode} in {name} kills {register}, which is read again"));
        });
        warnings.extend(kills.into_iter().rev());
    }
    warnings.dedup();
    warnings
}

struct Flow<'a> {
    f: &'a Function,
    arch: Arch,
    parts: FxHashMap<Symbol, Parts>,
    live_in: SecondaryMap<BlockId, Live>,
}

impl Flow<'_> {
    fn solve(&mut self) {
        let cfg = Cfg::of(self.f);
        let mut pending: indexmap::IndexSet<BlockId> = cfg.blocks().iter().copied().collect();
        while let Some(block) = pending.pop() {
            let live = self.walk_back(block, |_, _| {});
            if live != self.live_in[block] {
                self.live_in[block] = live;
                pending.extend(cfg.predecessors(block));
            }
        }
    }

    /// The pieces of a register whose liveness is tracked.
    fn parts(&mut self, var: Var) -> Parts {
        let (Var::Physical(name), arch) = (var, self.arch) else { return smallvec![var] };
        let split = || {
            let tracked = arch.parts(&name).into_iter().filter(|part| !arch.is_reserved(part));
            tracked.map(|part| Var::Physical(Symbol::new(&part))).collect()
        };
        self.parts.entry(name).or_insert_with(split).clone()
    }

    fn live_out(&self, block: BlockId) -> Live {
        let (f, mut live) = (self.f, Live::default());
        for &next in &f.label(block).successors {
            live.extend(&self.live_in[next]);
            for phi in f.insts_of(next).map(|id| &f[id]).take_while(|inst| inst.is("PHI")) {
                let edge = phi.operands.iter().position(|it| *it == Operand::Block(block));
                live.extend(edge.and_then(|at| phi.var(at.checked_sub(1)?)));
            }
        }
        live
    }

    /// The registers that are live into `block`. `stale` is called for each kill flag on a register
    /// that stays live.
    fn walk_back(&mut self, block: BlockId, mut stale: impl FnMut(InstId, Var)) -> Live {
        let (f, mut live) = (self.f, self.live_out(block));
        let last = f.last_inst(block);
        let backwards =
            last.into_iter().flat_map(|last| [last].into_iter().chain(f.insts_before(last)));
        for id in backwards.filter(|&id| !f[id].is_debug()) {
            let inst = &f[id];
            // A write to half of a pair names the whole pair twice, and neither reads nor writes it.
            let mut is_carried = |it: &Register| {
                let is_twin = |other: &Register| {
                    other.is_implicit() && other.var == it.var && other.is_def() != it.is_def()
                };
                it.is_implicit()
                    && it.var.is_some_and(|var| self.parts(var).len() > 1)
                    && inst.registers().any(is_twin)
            };
            let operands: SmallVec<[&Register; 4]> =
                inst.registers().filter(|it| !is_carried(it)).collect();
            for var in operands
                .iter()
                .filter(|it| it.is_def() && it.part.is_none())
                .filter_map(|it| it.var)
            {
                for part in self.parts(var) {
                    live.remove(&part);
                }
            }
            if inst.operands.iter().any(|it| matches!(it, Operand::Mask(_))) {
                live.retain(
                    |var| !matches!(var, Var::Physical(name) if !self.arch.call_preserves(name)),
                );
            }
            let is_read = |it: &&&Register| {
                !it.is_def() && !it.flags.contains(RegisterFlags::UNDEF) && !inst.is("PHI")
            };
            let mut read = SmallVec::<[Var; 4]>::new();
            for (register, var) in
                operands.iter().filter(is_read).filter_map(|it| Some((it, it.var?)))
            {
                let parts = self.parts(var);
                if register.flags.contains(RegisterFlags::KILLED)
                    && parts.iter().any(|it| live.contains(it))
                {
                    stale(id, var);
                }
                read.extend(parts);
            }
            live.extend(read);
        }
        live
    }
}
