//! A function, and a change to it, in whichever IR the walk has reached.

use std::sync::Arc;

use indexmap::IndexSet;

use super::Step;
use crate::body::{BlockId, Body, Code, Edit, InstId, Language};
use crate::ir::Ir;
use crate::mir::Mir;

/// A function in either IR.
#[derive(Clone, Debug)]
pub enum Function {
    Ir(Body<Ir>),
    Mir(Body<Mir>),
}

/// The edits of one step, in the order they were made.
#[derive(Clone, Debug)]
pub enum Change {
    Ir(Vec<Edit<Ir>>),
    Mir(Vec<Edit<Mir>>),
    /// Nothing carries over, not even the meaning of an id. This is how IR becomes MIR.
    Whole {
        old: Arc<Function>,
        new: Arc<Function>,
    },
}

/// A language whose functions can be walked.
pub trait Recordable: Language {
    fn function(body: Body<Self>) -> Function;
    fn change(edits: Vec<Edit<Self>>) -> Change;
    /// The function, if it is in this language.
    fn body(function: &Function) -> Option<&Body<Self>>;
}

macro_rules! recordable {
    ($($language:ident),*) => {$(
        impl Recordable for $language {
            fn function(body: Body<Self>) -> Function {
                Function::$language(body)
            }

            fn change(edits: Vec<Edit<Self>>) -> Change {
                Change::$language(edits)
            }

            fn body(function: &Function) -> Option<&Body<Self>> {
                if let Function::$language(body) = function { Some(body) } else { None }
            }
        }
    )*};
}

recordable!(Ir, Mir);

impl Function {
    pub fn code(&self) -> &dyn Code {
        match self {
            Function::Ir(body) => body,
            Function::Mir(body) => body,
        }
    }

    /// The whole function as the screen shows it, with the same numbers.
    pub fn text(&self) -> String {
        let code = self.code();
        let mut text = code.header_text() + "\n";
        for block in code.block_list() {
            text.extend([&code.label_text(block), "\n"]);
            for inst in code.inst_list(block) {
                text.extend(["  ", &code.inst_text(inst), "\n"]);
            }
        }
        text + if let Function::Ir(_) = self { "}\n" } else { "" }
    }

    /// Makes the changes of `steps`, in order.
    pub fn replay(&mut self, steps: &[Step]) {
        steps.iter().for_each(|step| self.apply(&step.change));
    }

    /// Takes back the changes of `steps`, the last first.
    pub fn rewind(&mut self, steps: &[Step]) {
        steps.iter().rev().for_each(|step| self.revert(&step.change));
    }

    /// A change comes from the same timeline as the function, so their languages agree.
    pub fn apply(&mut self, change: &Change) {
        match (self, change) {
            (Function::Ir(body), Change::Ir(edits)) => body.apply_all(edits),
            (Function::Mir(body), Change::Mir(edits)) => body.apply_all(edits),
            (function, Change::Whole { new, .. }) => function.clone_from(new),
            _ => {}
        }
    }

    /// Makes a change, and gives the lines that it removed and added.
    pub fn apply_showing_lines(&mut self, change: &Change) -> (Vec<String>, Vec<String>) {
        let insts: IndexSet<InstId> = change.insts().into_iter().collect();
        let blocks: IndexSet<BlockId> = change.blocks().into_iter().collect();
        let lines = |code: &dyn Code| -> Vec<String> {
            let header = if change.replaces_header() { Some(code.header_text()) } else { None };
            let whole = if change.is_whole() { code.block_list() } else { Vec::new() };
            let whole = whole.into_iter().flat_map(|block| {
                let insts = code.inst_list(block).into_iter().map(|it| code.inst_text(it));
                [code.label_text(block)].into_iter().chain(insts)
            });
            let labels =
                blocks.iter().filter(|&&it| code.has_block(it)).map(|&it| code.label_text(it));
            let insts =
                insts.iter().filter(|&&it| code.parent(it).is_some()).map(|&it| code.inst_text(it));
            header
                .into_iter()
                .chain(whole)
                .chain(labels)
                .chain(insts)
                .flat_map(|text| text.lines().map(str::to_owned).collect::<Vec<_>>())
                .collect()
        };
        let removed = if change.is_creation() { Vec::new() } else { lines(self.code()) };
        self.apply(change);
        (removed, lines(self.code()))
    }

    pub fn revert(&mut self, change: &Change) {
        match (self, change) {
            (Function::Ir(body), Change::Ir(edits)) => body.revert_all(edits),
            (Function::Mir(body), Change::Mir(edits)) => body.revert_all(edits),
            (function, Change::Whole { old, .. }) => function.clone_from(old),
            _ => {}
        }
    }
}

impl Change {
    pub fn is_empty(&self) -> bool {
        self.insts().is_empty() && self.blocks().is_empty() && !self.replaces_header()
    }

    pub fn is_whole(&self) -> bool {
        matches!(self, Change::Whole { .. })
    }

    /// A function that a pass makes has no earlier version, so it stands on both sides.
    pub fn is_creation(&self) -> bool {
        matches!(self, Change::Whole { old, new } if Arc::ptr_eq(old, new))
    }

    /// Whether it turns LLVM IR into Machine IR.
    pub fn is_selection(&self) -> bool {
        let Change::Whole { old, new } = self else { return false };
        matches!((&**old, &**new), (Function::Ir(_), Function::Mir(_)))
    }

    pub fn replaces_header(&self) -> bool {
        match self {
            Change::Ir(edits) => edits.iter().any(|it| matches!(it, Edit::ReplaceHeader { .. })),
            Change::Mir(edits) => edits.iter().any(|it| matches!(it, Edit::ReplaceHeader { .. })),
            Change::Whole { .. } => true,
        }
    }

    /// The instructions that were inserted, erased, moved or replaced, with repeats.
    pub fn insts(&self) -> Vec<InstId> {
        match self {
            Change::Ir(edits) => edits.iter().filter_map(Edit::inst).collect(),
            Change::Mir(edits) => edits.iter().filter_map(Edit::inst).collect(),
            Change::Whole { .. } => Vec::new(),
        }
    }

    /// The instructions that were moved.
    pub fn moved(&self) -> Vec<InstId> {
        fn moved<L: Language>(edits: &[Edit<L>]) -> Vec<InstId> {
            let moves = edits.iter().filter(|edit| matches!(edit, Edit::Move { .. }));
            moves.filter_map(Edit::inst).collect()
        }
        match self {
            Change::Ir(edits) => moved(edits),
            Change::Mir(edits) => moved(edits),
            Change::Whole { .. } => Vec::new(),
        }
    }

    /// The blocks that were inserted, erased or relabelled, with repeats.
    pub fn blocks(&self) -> Vec<BlockId> {
        match self {
            Change::Ir(edits) => edits.iter().filter_map(Edit::block).collect(),
            Change::Mir(edits) => edits.iter().filter_map(Edit::block).collect(),
            Change::Whole { .. } => Vec::new(),
        }
    }
}
