//! What a guess at the next step has to name.

use indexmap::IndexSet;

use super::{Item, Step};
use crate::body::{BlockId, Code, Var};

impl Step {
    /// The lines of `before` that the step is about, which are known before it is made. The most
    /// telling one is first.
    pub fn subjects(&self, before: &dyn Code) -> Vec<Item> {
        // A step that is about a whole block is about each of its lines.
        if let Some(block) = self.block {
            let insts = before.inst_list(block).into_iter().map(Item::Inst);
            return [Item::Block(block)].into_iter().chain(insts).collect();
        }
        let Some(inst) = self.subject else { return Vec::new() };
        let ended = before.parent(inst).filter(|&it| before.inst_list(it).last() == Some(&inst));
        [Item::Inst(inst)].into_iter().chain(ended.map(Item::Block)).collect()
    }

    /// The lines of `before` that the step is about or changes. A label stands for lines that come.
    pub fn lines(&self, before: &dyn Code, after: &dyn Code) -> IndexSet<Item> {
        let mut lines = IndexSet::from_iter(self.subjects(before));
        lines.extend(self.change.insts().into_iter().map(Item::Inst));
        lines.extend(self.change.blocks().into_iter().map(Item::Block));
        lines.extend(self.receiving_blocks(before, after).map(Item::Block));
        lines.retain(|&line| match line {
            Item::Inst(inst) => before.parent(inst).is_some(),
            Item::Block(block) => before.has_block(block),
            Item::Var(_) | Item::Text(_) => false,
        });
        lines
    }

    /// The blocks of `before` that the step puts an instruction into.
    pub fn receiving_blocks(
        &self,
        before: &dyn Code,
        after: &dyn Code,
    ) -> impl Iterator<Item = BlockId> {
        let arrivals = self.change.insts().into_iter();
        let arrivals = arrivals.filter(|&it| before.parent(it) != after.parent(it));
        arrivals.filter_map(|it| after.parent(it)).filter(|&it| before.has_block(it))
    }
}

/// What a student would call a line: by its result, or else by its text and its block.
pub fn line_name(code: &dyn Code, line: Item) -> String {
    match line {
        Item::Inst(inst) => match code.defs(inst).first() {
            Some(&result @ Var::Result(_)) => code.var_name(result),
            _ => {
                let text = code.inst_text(inst);
                let text = text.split(['\n', '!']).next().unwrap_or_default();
                let block = code.parent(inst).map(|it| code.block_name(it)).unwrap_or_default();
                format!("{} in {block}", text.trim_matches([' ', ',']))
            }
        },
        Item::Block(block) => code.block_name(block),
        Item::Var(var) => code.var_name(var),
        Item::Text(text) => text.to_string(),
    }
}
