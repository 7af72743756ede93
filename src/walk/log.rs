//! Moves: what a pass thought between its steps.

use std::borrow::Cow;
use std::cell::RefCell;
use std::fmt::Display;

use super::List;
use crate::body::{BlockId, InstId, Symbol, Var};

/// How much of a run to keep. Each level keeps what the one before it does.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord, Debug)]
pub enum Detail {
    /// Which rules fired, but not what they changed or why.
    Rules,
    Steps,
    Moves,
}

/// What a move is about.
#[derive(Clone, Copy, PartialEq, Eq, Hash, Debug)]
pub enum Item {
    Inst(InstId),
    Block(BlockId),
    Var(Var),
    /// Something that has no identity in the function, such as a constant.
    Text(Symbol),
}

impl From<InstId> for Item {
    fn from(inst: InstId) -> Self {
        Item::Inst(inst)
    }
}

impl From<BlockId> for Item {
    fn from(block: BlockId) -> Self {
        Item::Block(block)
    }
}

/// What a pass did in a move.
#[derive(Clone, Copy, PartialEq, Eq, Debug)]
pub enum MoveKind {
    /// The pass starts a visit of the item, taking it off a list if one is given. The moves up to
    /// the next visit belong to this one.
    Visit(Option<&'static List>),
    /// A search enters the item, a block, along the edge from this block.
    Enter(Option<BlockId>),
    /// The list starts again, empty, with the move's text as its title.
    Open(&'static List),
    Push(&'static List),
    Pop(&'static List),
    /// The item is removed from the list without being visited.
    Drop(&'static List),
    /// From now on, this run holds the move's text to be true of the item. An empty one takes
    /// that back.
    Fact,
    /// From now on, this run knows that control can reach the item, a block, from this block.
    Reach(Option<BlockId>),
    Note,
    Passed,
    Failed,
    /// The pass gives up on what it is visiting.
    Refused,
}

/// Something that a pass did which changed no code.
#[derive(Clone, Debug)]
pub struct Move {
    pub kind: MoveKind,
    pub item: Option<Item>,
    /// The reason, test or remark. It may be empty.
    pub text: Cow<'static, str>,
}

/// A transformation did not happen. The log has the reason.
#[derive(Clone, Copy, PartialEq, Eq, Debug)]
pub struct Refused;

/// A result that a pass gets, unless one of its tests has refused.
pub type Attempt<T = ()> = Result<T, Refused>;

/// The sentence that explains a step.
pub struct Why(pub(super) String);

/// Collects moves. Texts are `Display`, so one built with `format_args!` costs nothing in a run
/// that nobody watches, and methods take `&self`, so code that only inspects can still report.
pub struct Log {
    detail: Detail,
    moves: RefCell<Vec<Move>>,
}

impl Log {
    pub fn new(detail: Detail) -> Self {
        Log { detail, moves: RefCell::default() }
    }

    pub fn detail(&self) -> Detail {
        self.detail
    }

    /// How many moves there have been.
    pub fn len(&self) -> usize {
        self.moves.borrow().len()
    }

    pub(super) fn into_moves(self) -> Vec<Move> {
        self.moves.into_inner()
    }

    pub(super) fn add(&self, make: impl FnOnce() -> Move) {
        if self.detail == Detail::Moves {
            let made = make();
            self.moves.borrow_mut().push(made);
        }
    }

    pub(super) fn say(&self, kind: MoveKind, item: Option<Item>, text: impl Display) {
        self.add(|| Move { kind, item, text: text.to_string().into() });
    }

    pub fn why(&self, sentence: impl Display) -> Why {
        Why(if self.detail >= Detail::Steps { sentence.to_string() } else { String::new() })
    }

    pub fn visit(&self, item: impl Into<Item>, purpose: impl Display) {
        self.say(MoveKind::Visit(None), Some(item.into()), purpose);
    }

    pub fn enter(&self, block: BlockId, from: Option<BlockId>, purpose: impl Display) {
        self.say(MoveKind::Enter(from), Some(block.into()), purpose);
    }

    /// Logs a fact, which is shown beside its instruction or block until the next fact about it, or
    /// the end of the run.
    pub fn fact(&self, item: impl Into<Item>, fact: impl Display) {
        self.say(MoveKind::Fact, Some(item.into()), fact);
    }

    /// Logs that a block is reachable. It and the edge stay highlighted until the end of the run.
    pub fn reach(&self, block: BlockId, from: Option<BlockId>, reason: impl Display) {
        self.say(MoveKind::Reach(from), Some(block.into()), reason);
    }

    pub fn note(&self, remark: impl Display) {
        self.say(MoveKind::Note, None, remark);
    }

    /// Logs a test and hands its outcome back.
    pub fn test(&self, claim: impl Display, holds: bool) -> bool {
        self.say(if holds { MoveKind::Passed } else { MoveKind::Failed }, None, claim);
        holds
    }

    pub fn require(&self, claim: impl Display, holds: bool) -> Attempt {
        self.require_some(claim, if holds { Some(()) } else { None })
    }

    pub fn require_some<T>(&self, claim: impl Display, found: Option<T>) -> Attempt<T> {
        self.test(claim, found.is_some());
        found.ok_or(Refused)
    }

    /// Repeats the tests that passed among earlier moves, for a pass that acts long after it decides.
    pub fn recall(&self, moves: std::ops::Range<usize>) {
        let mut all = self.moves.borrow_mut();
        let passed: Vec<_> =
            all[moves].iter().filter(|it| it.kind == MoveKind::Passed).cloned().collect();
        all.extend(passed);
    }

    /// A refusal that concerns one value, about which the user can ask later.
    pub fn refuse_for(&self, var: Var, reason: impl Display) {
        self.say(MoveKind::Refused, Some(Item::Var(var)), reason);
    }

    pub fn refuse(&self, reason: impl Display) -> Refused {
        self.say(MoveKind::Refused, None, reason);
        Refused
    }
}
