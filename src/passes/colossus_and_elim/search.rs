//! Breadth-first searches from an instruction, backwards for writers and forwards for readers.

use std::collections::BTreeSet;
use std::fmt::Display;

use rustc_hash::FxHashMap;

use super::{Mask, kills};
use crate::analysis::Cfg;
use crate::arch::Arch;
use crate::body::{BlockId, InstId, Var};
use crate::mir::{Inst, Mir, overlap, register_name};
use crate::walk::{Direction, List, Order, Recorder, Worklist};

static QUEUE: List = List { name: "blocks to search", order: Order::Queue };
static VISITED: List = List { name: "visited", order: Order::Set };
static FOUND: List = List { name: "found", order: Order::Set };
static READERS: List = List { name: "readers", order: Order::Set };

/// A search through the blocks of one machine function.
pub struct Search<'a> {
    pub cx: &'a Recorder<Mir>,
    pub cfg: &'a Cfg,
}

/// What a search has met, and where it has been.
pub struct Found {
    pub insts: BTreeSet<InstId>,
    /// Whether some path ran into the function's entry. The original never asks.
    pub reaches_entry: bool,
    visited: Vec<BlockId>,
}

/// What a search makes of one instruction.
struct Finding {
    is_wanted: bool,
    ends_path: bool,
}

pub fn writes(inst: &Inst, var: Var) -> bool {
    inst.clobbers(Some(Arch::Colossus), var)
}

pub fn touches(operand: Option<Var>, var: Var) -> bool {
    operand.is_some_and(|operand| overlap(Some(Arch::Colossus), operand, var))
}

/// Fills the lists again with what justifies removing `mask`, since later searches have reused them.
pub fn recall(cx: &Recorder<Mir>, mask: Mask, writers: &Found, readers: &[InstId]) {
    let mut found =
        Worklist::open(cx, &FOUND, format_args!("writers of {}", register_name(mask.src)));
    writers.insts.iter().for_each(|&it| _ = found.push(cx, it, "it zero-extends"));
    let mut visited = Worklist::open(cx, &VISITED, "visited");
    writers.visited.iter().for_each(|&it| _ = visited.push(cx, it, "searched for writers"));
    let mut found =
        Worklist::open(cx, &READERS, format_args!("readers of {}", register_name(mask.dst)));
    readers.iter().for_each(|&it| _ = found.push(cx, it, "it has those writers"));
}

impl Search<'_> {
    /// The nearest write of any of `vars` on each path that leads to `from`.
    pub fn writers(&self, from: InstId, vars: &[Var]) -> Found {
        let names = vars.iter().map(|&var| register_name(var)).collect::<Vec<_>>().join(" or ");
        self.run(from, Direction::Backward, format_args!("writers of {names}"), |inst| {
            let is_wanted = vars.iter().any(|&var| writes(inst, var));
            Finding { is_wanted, ends_path: is_wanted }
        })
    }

    /// The readers of `var` as the original finds them: only a `killed` flag ends a path, and a new
    /// write does not.
    pub fn readers(&self, from: InstId, var: Var) -> Vec<InstId> {
        self.readers_by(from, var, |inst| Finding {
            is_wanted: inst.registers().any(|it| it.reads(var)),
            ends_path: kills(inst, var),
        })
    }

    /// Everything that can see any part of the value that `var` has after `from`.
    pub fn true_readers(&self, from: InstId, var: Var) -> Vec<InstId> {
        self.readers_by(from, var, |inst| Finding {
            is_wanted: inst.registers().any(|it| !it.is_def() && touches(it.var, var)),
            ends_path: writes(inst, var),
        })
    }

    fn readers_by(&self, from: InstId, var: Var, look: impl Fn(&Inst) -> Finding) -> Vec<InstId> {
        let title = format_args!("readers of {}", register_name(var));
        self.run(from, Direction::Forward, title, look).insts.into_iter().collect()
    }

    /// The block that the search starts in is not marked as visited, so a loop can bring the search
    /// back to look at all of it, `from` included.
    fn run(
        &self,
        from: InstId,
        direction: Direction,
        title: impl Display,
        look: impl Fn(&Inst) -> Finding,
    ) -> Found {
        let (cx, f) = (self.cx, self.cx.body());
        let mut found = Worklist::open(cx, &FOUND, &title);
        let mut queue = Worklist::open(cx, &QUEUE, "blocks to search");
        let mut visited = Worklist::open(cx, &VISITED, "visited");
        let (mut came_from, mut reaches_entry) = (FxHashMap::default(), false);
        let (mut next, mut start) = (f.block_of(from), Some(from));

        while let Some(block) = next {
            cx.enter(block, came_from.get(&block).copied(), format_args!("looking for {title}"));
            let step = |&inst: &InstId| match direction {
                Direction::Forward => f.next(inst),
                Direction::Backward => f.prev(inst),
            };
            let first = match (start.take(), direction) {
                (Some(start), _) => step(&start),
                (None, Direction::Forward) => f.first_inst(block),
                (None, Direction::Backward) => f.last_inst(block),
            };
            let path_ends = std::iter::successors(first, step).any(|inst| {
                let finding = look(&f[inst]);
                if finding.is_wanted {
                    found.push(cx, inst, "the search found it");
                }
                finding.ends_path
            });
            if !path_ends {
                reaches_entry |= Some(block) == f.entry();
                let (onward, why) = match direction {
                    Direction::Forward => {
                        (self.cfg.successors(block), "the value is still live there")
                    }
                    Direction::Backward => {
                        (self.cfg.predecessors(block), "the value arrives from there")
                    }
                };
                for &neighbour in onward {
                    if visited.push(cx, neighbour, "a block is searched only once") {
                        queue.push(cx, neighbour, why);
                        came_from.insert(neighbour, block);
                    }
                }
            }
            next = queue.pop(cx);
        }
        Found { insts: found.iter().collect(), reaches_entry, visited: visited.iter().collect() }
    }
}
