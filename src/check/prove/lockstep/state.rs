//! Where the two sides are, and what is known of them there.

use super::facts::Facts;
use super::graph::Node;
use super::memory::{Access, Memory};
use crate::body::InstId;

/// One side of the step. It indexes the arrays that have something for each.
#[derive(Clone, Copy, PartialEq, Eq, Hash)]
pub enum Role {
    Before,
    After,
}

/// The symbolic state of both sides. It stands for each pair of runs that some values of its leaves
/// describe.
#[derive(Clone)]
pub struct State {
    /// The next instruction of each side.
    pub at: [InstId; 2],
    /// By instruction. A pure one that has no entry is worked out again from its operands: in SSA
    /// form, none of those can have changed since it ran.
    pub values: [Vec<Option<Node>>; 2],
    pub facts: Facts,
    pub memory: Memory,
    /// What the code before has accessed since memory could last have been freed.
    pub accesses: Vec<Access>,
    /// Each with the instruction that ran it up.
    pub obligations: Vec<(InstId, Obligation)>,
    pub choices: Vec<Choice>,
    pub progress: Progress,
    /// The number of the latest checkpoint that all the paths to here have passed.
    pub checkpoint: Option<usize>,
}

/// A proof obligation: what has to hold for the code after to have been defined so far.
#[derive(Clone)]
pub enum Obligation {
    Holds(Node, bool),
    Defined(Node),
    Load(Access),
}

/// The result of a `freeze`, or of arithmetic that may make any of several NaNs.
#[derive(Clone, Copy, PartialEq)]
pub struct Choice {
    pub operation: Node,
    pub result: Node,
    /// Whether the code before made it, and is still free to make it as the code after will.
    pub is_open: bool,
}

/// Counts that tell what has happened since an earlier state on the same paths.
#[derive(Clone, Copy, Default)]
pub struct Progress {
    /// The fewest jumps that each side has made.
    pub jumps: [usize; 2],
    /// How many went to a block that is in no `mustprogress` loop: the most for the code before, and
    /// the fewest for the code after.
    pub free_jumps: [usize; 2],
}

impl Progress {
    pub fn merge(self, other: Progress) -> Progress {
        let ([a, b], [c, d]) = (self.free_jumps, other.free_jumps);
        Progress {
            jumps: [0, 1].map(|side| self.jumps[side].min(other.jumps[side])),
            free_jumps: [a.max(c), b.min(d)],
        }
    }

    /// Whether going from `earlier` to here for ever is an endless run on both sides, which is
    /// undefined after the step only if it was before.
    pub fn may_repeat_from(self, earlier: Progress) -> bool {
        let is_free = |side: usize| self.free_jumps[side] > earlier.free_jumps[side];
        (0..2).all(|side| self.jumps[side] > earlier.jumps[side]) && (!is_free(0) || is_free(1))
    }
}

impl State {
    /// A state that knows nothing, for functions with so many instruction ids.
    pub fn at(at: [InstId; 2], ids: [usize; 2]) -> State {
        State {
            at,
            values: ids.map(|count| vec![None; count]),
            facts: Facts::default(),
            memory: Memory::default(),
            accesses: Vec::new(),
            obligations: Vec::new(),
            choices: Vec::new(),
            progress: Progress::default(),
            checkpoint: None,
        }
    }

    /// Moves the state out, and leaves one that knows nothing.
    pub fn take(&mut self) -> State {
        std::mem::replace(self, State::at(self.at, [0, 0]))
    }

    /// About how much fuel a copy costs.
    pub fn size(&self) -> usize {
        1 + self.values[0].len() / 128 + self.facts.all.len() / 32
    }

    pub fn results(&self, role: Role) -> impl Iterator<Item = (InstId, Node)> + '_ {
        let values = self.values[role as usize].iter().zip(0..);
        values.filter_map(|(value, id)| Some((InstId::from_u32(id), (*value)?)))
    }

    pub fn get(&self, role: Role, id: InstId) -> Option<Node> {
        *self.values[role as usize].get(id.as_u32() as usize)?
    }

    pub fn set(&mut self, role: Role, id: InstId, value: Node) {
        self.values[role as usize][id.as_u32() as usize] = Some(value);
    }

    /// Whether neither side is ahead of the other in a way that a merge would lose.
    pub fn has_all_stores_paired(&self) -> bool {
        self.obligations.is_empty() && self.memory.has_all_stores_paired()
    }
}
