//! The edits of a step, sorted by what became of each instruction and block.

use std::cell::OnceCell;

use rustc_hash::FxHashSet;

use crate::analysis::{Cfg, Dominators, Loops};
use crate::body::{BlockId, Code, InstId, demangle_path};
use crate::ir::{self, plain_name};
use crate::walk::{Change, Function};

/// The function on one side of the step.
pub struct Side<'a> {
    pub code: &'a dyn Code,
    pub ir: Option<&'a ir::Function>,
    cfg: OnceCell<Cfg>,
    loops: OnceCell<Loops>,
}

/// What a step did to a function's instructions and blocks. Each list is in the order of the
/// listing, and holds what no observer has claimed yet. Debug records are in none.
pub struct Difference<'a> {
    pub before: Side<'a>,
    pub after: Side<'a>,
    pub erased: Vec<InstId>,
    pub added: Vec<InstId>,
    pub moved: Vec<InstId>,
    pub rewritten: Vec<InstId>,
    pub erased_blocks: Vec<BlockId>,
    pub added_blocks: Vec<BlockId>,
    /// Those that stay, under another label or in another place.
    pub edited_blocks: Vec<BlockId>,
    pub replaces_header: bool,
}

impl<'a> Difference<'a> {
    pub fn new(before: &'a Function, after: &'a Function, change: &Change) -> Self {
        let (old, new) = (before.code(), after.code());
        let touched = FxHashSet::from_iter(change.insts());
        let (moved, blocks) =
            (FxHashSet::from_iter(change.moved()), FxHashSet::from_iter(change.blocks()));
        let insts = |code: &dyn Code, is_it: &dyn Fn(InstId) -> bool| {
            let all = code.all_insts().into_iter();
            all.filter(|&it| touched.contains(&it) && !code.is_debug(it) && is_it(it)).collect()
        };
        let blocks = |code: &dyn Code, is_it: &dyn Fn(BlockId) -> bool| {
            code.block_list().into_iter().filter(|&it| blocks.contains(&it) && is_it(it)).collect()
        };
        Difference {
            erased: insts(old, &|it| new.parent(it).is_none()),
            added: insts(new, &|it| old.parent(it).is_none()),
            moved: insts(new, &|it| old.parent(it).is_some() && moved.contains(&it)),
            rewritten: insts(new, &|it| old.parent(it).is_some() && !moved.contains(&it)),
            erased_blocks: blocks(old, &|it| !new.has_block(it)),
            added_blocks: blocks(new, &|it| !old.has_block(it)),
            edited_blocks: blocks(new, &|it| old.has_block(it)),
            replaces_header: change.replaces_header(),
            before: Side::new(before),
            after: Side::new(after),
        }
    }

    /// Empties the lists, for a transformation that accounts for the whole step.
    pub fn claim_all(&mut self) {
        (self.erased, self.added, self.moved, self.rewritten) = Default::default();
        (self.erased_blocks, self.added_blocks, self.edited_blocks) = Default::default();
    }

    /// How many instructions no clause accounts for.
    pub fn unclaimed(&self) -> usize {
        self.erased.len() + self.added.len() + self.moved.len() + self.rewritten.len()
    }
}

impl<'a> Side<'a> {
    fn new(function: &'a Function) -> Self {
        let ir = if let Function::Ir(body) = function { Some(body) } else { None };
        Side { code: function.code(), ir, cfg: OnceCell::new(), loops: OnceCell::new() }
    }

    pub fn cfg(&self) -> &Cfg {
        self.cfg.get_or_init(|| Cfg::of(self.code))
    }

    /// The headers of the loops that hold `block`, innermost first.
    pub fn headers_around(&self, block: BlockId) -> impl Iterator<Item = BlockId> {
        let loops = self.loops.get_or_init(|| Loops::of(self.cfg(), &Dominators::of(self.cfg())));
        loops.around(block).map(|it| loops.header(it))
    }

    pub fn is_header(&self, block: BlockId) -> bool {
        self.headers_around(block).next() == Some(block)
    }

    /// A block without a name is called as its branches spell it.
    pub fn block_name(&self, block: BlockId) -> String {
        let name = self.code.block_name(block);
        if name.starts_with(|it: char| it.is_ascii_digit()) { format!("%{name}") } else { name }
    }

    pub fn opcode(&self, inst: InstId) -> String {
        self.code.opcode(inst).unwrap_or_default()
    }

    /// The function that `inst` calls by name, as its author wrote it.
    pub fn callee(&self, inst: InstId) -> Option<String> {
        let symbol = self.ir?[inst].callee_name()?;
        let name = plain_name(&symbol);
        Some(demangle_path(&name).unwrap_or_else(|| format!("@{name}")))
    }

    /// What to call an instruction: its result, or else what it does.
    pub fn name(&self, inst: InstId) -> String {
        match self.code.defs(inst).first() {
            Some(&result) if self.ir.is_some() => self.code.var_name(result),
            _ => self.described(inst),
        }
    }

    /// An instruction in words, such as `the load %v`, `a store` or `the call of @f`.
    pub fn described(&self, inst: InstId) -> String {
        let opcode = self.opcode(inst);
        match (self.callee(inst), self.code.defs(inst).first()) {
            (Some(callee), _) => format!("the call of {callee}"),
            (None, Some(&result)) if self.ir.is_some() => {
                format!("the {opcode} {}", self.code.var_name(result))
            }
            (None, Some(&result)) => format!("the {opcode} into {}", self.code.var_name(result)),
            (None, None) if opcode.starts_with(['a', 'e', 'i', 'o', 'u']) => format!("an {opcode}"),
            (None, None) => format!("a {opcode}"),
        }
    }
}
