//! A function, and a change to it, in whichever IR the walk has reached.

use crate::body::{BlockId, Body, Code, Edit, InstId, Language};
use crate::ir::Ir;

#[derive(Clone, Debug)]
pub enum Function {
    Ir(Body<Ir>),
}

/// The edits of one step, in the order they were made.
#[derive(Clone, Debug)]
pub enum Change {
    Ir(Vec<Edit<Ir>>),
}

/// A language whose functions can be walked.
pub trait Recordable: Language {
    fn function(body: Body<Self>) -> Function;
    fn change(edits: Vec<Edit<Self>>) -> Change;
    /// The function, if it is in this language.
    fn body(function: &Function) -> Option<&Body<Self>>;
}

impl Recordable for Ir {
    fn function(body: Body<Ir>) -> Function {
        Function::Ir(body)
    }

    fn change(edits: Vec<Edit<Ir>>) -> Change {
        Change::Ir(edits)
    }

    fn body(function: &Function) -> Option<&Body<Ir>> {
        let Function::Ir(body) = function;
        Some(body)
    }
}

impl Function {
    pub fn code(&self) -> &dyn Code {
        match self {
            Function::Ir(body) => body,
        }
    }

    pub fn apply(&mut self, change: &Change) {
        match (self, change) {
            (Function::Ir(body), Change::Ir(edits)) => body.apply_all(edits),
        }
    }

    pub fn revert(&mut self, change: &Change) {
        match (self, change) {
            (Function::Ir(body), Change::Ir(edits)) => body.revert_all(edits),
        }
    }
}

impl Change {
    /// The instructions that were inserted, erased, moved or replaced, with repeats.
    pub fn insts(&self) -> Vec<InstId> {
        match self {
            Change::Ir(edits) => edits.iter().filter_map(Edit::inst).collect(),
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
        }
    }

    /// The blocks that were inserted, erased or relabelled, with repeats.
    pub fn blocks(&self) -> Vec<BlockId> {
        match self {
            Change::Ir(edits) => edits.iter().filter_map(Edit::block).collect(),
        }
    }
}
