//! The definitions and uses that belong together.
//!
//! In SSA form that is all of a variable's. After register allocation one register holds many
//! values, so the answer depends on where the question is asked.

use cranelift_entity::EntitySet;
use indexmap::IndexSet;

use super::Cfg;
use crate::body::{BlockId, Code, InstId, Var};

/// One value's definitions and uses, in layout order.
#[derive(Clone, Default, PartialEq, Debug)]
pub struct DefUse {
    /// Whether the value can be the one that the function was entered with.
    pub from_entry: bool,
    pub defs: Vec<InstId>,
    pub uses: Vec<InstId>,
}

impl DefUse {
    /// The value of `var` that `inst` writes.
    pub fn of_def(code: &dyn Code, cfg: &Cfg, inst: InstId, var: Var) -> Self {
        Flow { code, cfg, var }.web(false, IndexSet::from([inst]))
    }

    /// The value of `var` that `inst` reads.
    pub fn of_use(code: &dyn Code, cfg: &Cfg, inst: InstId, var: Var) -> Self {
        let flow = Flow { code, cfg, var };
        let (from_entry, defs) = flow.reaching(inst);
        flow.web(from_entry, defs)
    }

    /// The value of `var` that the function is entered with.
    pub fn of_input(code: &dyn Code, cfg: &Cfg, var: Var) -> Self {
        Flow { code, cfg, var }.web(true, IndexSet::new())
    }
}

struct Flow<'a> {
    code: &'a dyn Code,
    cfg: &'a Cfg,
    var: Var,
}

impl Flow<'_> {
    fn all(&self) -> impl Iterator<Item = InstId> {
        self.cfg.blocks().iter().flat_map(|&block| self.code.inst_list(block))
    }

    fn reads(&self, inst: InstId) -> bool {
        self.code.uses(inst).into_iter().any(|var| self.code.overlap(var, self.var))
    }

    fn writes(&self, inst: InstId) -> bool {
        self.code.clobbers(inst, self.var)
    }

    /// The instructions of `inst`'s block that come before it, and those that come after it.
    fn split_at(&self, inst: InstId) -> Option<(BlockId, Vec<InstId>, Vec<InstId>)> {
        let block = self.code.parent(inst)?;
        let mut before = self.code.inst_list(block);
        let after = before.split_off(before.iter().position(|&other| other == inst)? + 1);
        before.pop();
        Some((block, before, after))
    }

    /// The one definition of a variable in SSA form, or none for a parameter.
    fn ssa_def(&self) -> Option<Option<InstId>> {
        match self.var {
            Var::Result(def) => Some(Some(def)),
            Var::Param(_) => Some(None),
            Var::Physical(_) => None,
            Var::Virtual(_) => {
                let mut defs = self.all().filter(|&inst| self.writes(inst));
                match (defs.next(), defs.next()) {
                    (Some(only), None) => Some(Some(only)),
                    _ => None,
                }
            }
        }
    }

    fn reaching(&self, inst: InstId) -> (bool, IndexSet<InstId>) {
        if let Some(def) = self.ssa_def() {
            return (def.is_none(), def.into_iter().collect());
        }
        let (mut from_entry, mut defs, mut seen) = (false, IndexSet::new(), EntitySet::new());
        let mut stack = Vec::from_iter(self.split_at(inst).map(|(block, head, _)| (block, head)));
        while let Some((block, insts)) = stack.pop() {
            if let Some(def) = insts.into_iter().rfind(|&inst| self.writes(inst)) {
                defs.insert(def);
                continue;
            }
            from_entry |= Some(block) == self.cfg.entry();
            let unseen = self.cfg.predecessors(block).iter().filter(|&&from| seen.insert(from));
            stack.extend(unseen.map(|&from| (from, self.code.inst_list(from))));
        }
        (from_entry, defs)
    }

    /// The readers that the value is live at, going forwards from its definitions.
    fn live_readers(&self, from_entry: bool, defs: &IndexSet<InstId>) -> EntitySet<InstId> {
        let (mut readers, mut seen) = (EntitySet::new(), EntitySet::new());
        let entry = if from_entry { self.cfg.entry() } else { None };
        let mut stack = Vec::from_iter(entry.map(|block| (block, self.code.inst_list(block))));
        stack.extend(
            defs.iter().filter_map(|&def| self.split_at(def)).map(|(b, _, tail)| (b, tail)),
        );
        while let Some((block, insts)) = stack.pop() {
            let end = insts.iter().position(|&inst| self.writes(inst));
            let live = &insts[..end.map_or(insts.len(), |end| end + 1)];
            readers.extend(live.iter().copied().filter(|&inst| self.reads(inst)));
            if end.is_none() {
                let unseen = self.cfg.successors(block).iter().filter(|&&to| seen.insert(to));
                stack.extend(unseen.map(|&to| (to, self.code.inst_list(to))));
            }
        }
        readers
    }

    fn web(&self, from_entry: bool, defs: IndexSet<InstId>) -> DefUse {
        let uses = if self.ssa_def().is_some() {
            self.all().filter(|&inst| self.reads(inst)).collect()
        } else {
            let readers = self.live_readers(from_entry, &defs);
            self.all().filter(|&inst| readers.contains(inst)).collect()
        };
        DefUse { from_entry, defs: self.all().filter(|inst| defs.contains(inst)).collect(), uses }
    }
}
