//! Which line of a new dump is which line of the old one.
//!
//! Lines are paired in rounds, from the strongest evidence to the weakest. Strong evidence pairs
//! two lines wherever they stand. Weak evidence pairs only lines that keep their order among those
//! paired so far.

use std::cmp::Reverse;
use std::hash::{BuildHasher, Hash};

use imara_diff::{Algorithm, Diff, InternedInput};
use rustc_hash::{FxBuildHasher, FxHashMap};

use super::language::{Line, MODULE_WIDE, Matchable, without_numbers};
use crate::body::{Body, Var};

/// A key for each line. Lines with equal keys look alike.
type Keys = Vec<Option<u64>>;

#[derive(Clone, Copy, PartialEq, Eq)]
enum Evidence {
    Sure,
    /// Two labels stand above the same instructions. This needs no keys.
    Company,
    Weak,
}

pub fn lines<L: Matchable>(body: &Body<L>) -> Vec<Line> {
    let of_block =
        |block| [Line::Label(block)].into_iter().chain(body.insts_of(block).map(Line::Inst));
    body.blocks().flat_map(of_block).collect()
}

/// For each new line that has one, its old line.
pub fn pair<L: Matchable>(old: &Body<L>, new: &Body<L>) -> FxHashMap<Line, Line> {
    let (old_lines, new_lines) = (lines(old), lines(new));
    let mut pairs =
        Pairs { new_of: vec![None; old_lines.len()], old_of: vec![None; new_lines.len()] };
    if !old_lines.is_empty() && !new_lines.is_empty() {
        // The entry is the entry, whatever it is called.
        pairs.join(0, 0);
    }
    let rounds = rounds(old, &old_lines).into_iter().zip(rounds(new, &new_lines));
    for ((sign, old_keys), (_, new_keys)) in rounds {
        match sign {
            Evidence::Sure => pairs.pair_unique(&old_keys, &new_keys),
            Evidence::Company => pairs.pair_labels(&old_lines, &new_lines),
            Evidence::Weak => pairs.pair_in_order(&old_keys, &new_keys),
        }
    }
    let paired = new_lines.into_iter().zip(pairs.old_of);
    paired.filter_map(|(line, old)| Some((line, old_lines[old?]))).collect()
}

/// A label never looks like an instruction.
fn key(line: Line, looks: impl Hash) -> u64 {
    FxBuildHasher.hash_one((matches!(line, Line::Label(_)), looks))
}

fn rounds<L: Matchable>(body: &Body<L>, lines: &[Line]) -> Vec<(Evidence, Keys)> {
    let each =
        |of: &dyn Fn(Line) -> Option<u64>| lines.iter().map(|&line| of(line)).collect::<Keys>();
    let names = each(&|line| L::lasting_name(body, line).map(|name| key(line, name.get())));
    let shapes = each(&|line| {
        let Line::Inst(inst) = line else { return None };
        let text = without_numbers(&L::inst_text(body, inst), MODULE_WIDE);
        Some(key(line, without_numbers(&text, L::POSITIONAL)))
    });
    let opcodes = each(&|line| match line {
        Line::Inst(inst) => Some(key(line, L::opcode(&body[inst]))),
        Line::Label(_) => Some(key(line, ())),
    });
    let near = with_operands(body, lines, &shapes);
    let far = with_operands(body, lines, &with_operands(body, lines, &near));
    vec![
        (Evidence::Sure, names),
        (Evidence::Sure, far.clone()),
        (Evidence::Weak, far),
        (Evidence::Sure, near.clone()),
        (Evidence::Weak, near),
        (Evidence::Company, Keys::new()),
        (Evidence::Weak, shapes),
        (Evidence::Company, Keys::new()),
        (Evidence::Weak, opcodes),
    ]
}

/// Tells lines apart by what they read, and labels by what their blocks hold.
fn with_operands<L: Matchable>(body: &Body<L>, lines: &[Line], keys: &Keys) -> Keys {
    let known: FxHashMap<Line, Option<u64>> =
        lines.iter().copied().zip(keys.iter().copied()).collect();
    let of = |inst| known.get(&Line::Inst(inst)).copied().flatten();
    let deeper = |&line: &Line| match line {
        Line::Label(block) => key(line, Vec::from_iter(body.insts_of(block).map(of))),
        Line::Inst(inst) => {
            let mut parts = vec![of(inst)];
            L::reads(&body[inst], |var, _| match var {
                Var::Result(def) => parts.push(of(def)),
                Var::Param(index) => parts.push(Some(index.into())),
                Var::Virtual(_) | Var::Physical(_) => {}
            });
            key(line, parts)
        }
    };
    lines.iter().map(deeper).map(Some).collect()
}

/// Pairs of an old line and a new one, each by its index.
struct Pairs {
    new_of: Vec<Option<usize>>,
    old_of: Vec<Option<usize>>,
}

impl Pairs {
    fn join(&mut self, old: usize, new: usize) {
        (self.new_of[old], self.old_of[new]) = (Some(new), Some(old));
    }

    fn pair_unique(&mut self, old_keys: &Keys, new_keys: &Keys) {
        let (old, new) = (unique(old_keys, &self.new_of), unique(new_keys, &self.old_of));
        for (key, old) in old {
            if let Some((old, new)) = old.zip(new.get(&key).copied().flatten()) {
                self.join(old, new);
            }
        }
    }

    fn pair_labels(&mut self, old_lines: &[Line], new_lines: &[Line]) {
        let (old_labels, new_labels) = (labels_above(old_lines), labels_above(new_lines));
        let mut shared = FxHashMap::<(usize, usize), usize>::default();
        for (new, old) in self.old_of.iter().enumerate() {
            if let Some(old) = *old {
                *shared.entry((old_labels[old], new_labels[new])).or_default() += 1;
            }
        }
        let mut shared = Vec::from_iter(shared);
        shared.sort_unstable_by_key(|&(labels, count)| (Reverse(count), labels));
        for ((old, new), _) in shared {
            if self.new_of[old].is_none() && self.old_of[new].is_none() {
                self.join(old, new);
            }
        }
    }

    fn pair_in_order(&mut self, old_keys: &Keys, new_keys: &Keys) {
        #[derive(Clone, Copy, PartialEq, Eq, Hash)]
        enum Mark {
            Paired { old: usize },
            Looks(u64),
        }
        let marks =
            |keys: &Keys, old_of: &dyn Fn(usize) -> Option<usize>| -> (Vec<usize>, Vec<Mark>) {
                let mark = |at: usize| {
                    old_of(at).map(|old| Mark::Paired { old }).or(keys[at].map(Mark::Looks))
                };
                (0..keys.len()).filter_map(|at| Some((at, mark(at)?))).unzip()
            };
        let (old_places, old) = marks(old_keys, &|at| self.new_of[at].map(|_| at));
        let (new_places, new) = marks(new_keys, &|at| self.old_of[at]);
        for (old, new) in in_common(&old, &new) {
            self.join(old_places[old], new_places[new]);
        }
    }
}

/// For each line, the index of its block's label.
fn labels_above(lines: &[Line]) -> Vec<usize> {
    let follow = |label: &mut usize, (at, line): (usize, &Line)| {
        *label = if matches!(line, Line::Label(_)) { at } else { *label };
        Some(*label)
    };
    lines.iter().enumerate().scan(0, follow).collect()
}

/// The place of each key among the lines without a partner, or `None` where it has several.
fn unique(keys: &Keys, partners: &[Option<usize>]) -> FxHashMap<u64, Option<usize>> {
    let mut places = FxHashMap::default();
    for (at, key) in keys.iter().enumerate().filter(|&(at, _)| partners[at].is_none()) {
        if let Some(key) = *key {
            places.entry(key).and_modify(|place| *place = None).or_insert(Some(at));
        }
    }
    places
}

/// The indices of a long subsequence that both lists have.
pub fn in_common<T: Copy + Eq + Hash>(old: &[T], new: &[T]) -> Vec<(usize, usize)> {
    let mut input = InternedInput {
        before: Vec::new(),
        after: Vec::new(),
        interner: imara_diff::Interner::new(old.len()),
    };
    input.update_before(old.iter().copied());
    input.update_after(new.iter().copied());
    let diff = Diff::compute(Algorithm::Myers, &input);
    let kept = (0..old.len()).filter(|&at| !diff.is_removed(at as u32));
    kept.zip((0..new.len()).filter(|&at| !diff.is_added(at as u32))).collect()
}
