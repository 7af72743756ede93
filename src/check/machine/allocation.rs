//! Does a step of register allocation keep every value?
//!
//! An allocator adds and removes moves: copies, spills, reloads and constants that it makes again.
//! The other instructions stay, in their order. So both sides are followed together, with the places
//! of both sorted into classes that are known to hold one value. Each instruction that stays has to
//! read its operands from places of the same class as before.
//!
//! A place is a whole register, so a move of too few bits is not noticed. That is why success is no proof.

use std::cell::RefCell;
use std::collections::BTreeMap;

use indexmap::IndexSet;
use rustc_hash::{FxBuildHasher, FxHashMap, FxHashSet};

use crate::arch::RegisterFile;
use crate::body::{BlockId, Code, InstId, Symbol, Var};
use crate::mir::{Function, Inst, Operand, Register, RegisterFlags, register_name};

/// Each block has a state of its own, so the work grows faster than the function.
const MAX_INSTRUCTIONS: usize = 2500;

/// Whether a step of register allocation still brings each value to its users.
#[derive(Clone, PartialEq, Debug)]
pub enum Allocation {
    KeepsEveryValue,
    /// With a sentence that names the value, and the instruction that no longer gets it.
    Loses(String),
}

#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
enum Side {
    Before,
    After,
}

#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
enum Place {
    /// A virtual register or a spill slot.
    Named(Side, NameId),
    Physical {
        side: Side,
        name: NameId,
        is_kept_by_calls: bool,
    },
    /// What an instruction with this text always gives.
    Constant(NameId),
}

/// A name, by its place among those of the step. States are compared often, and names slowly.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
struct NameId(u32);

/// The class of each place whose value is known.
#[derive(Clone, Default, PartialEq)]
struct Classes(BTreeMap<Place, usize>);

/// The instructions of a block on both sides, in an order that suits both.
enum Action {
    Move {
        to: Place,
        from: Place,
    },
    Stay {
        inst: InstId,
        reads: Vec<([Place; 2], [Var; 2])>,
        is_call: bool,
        writes: Vec<[Place; 2]>,
    },
}

struct Reader<'a> {
    file: RegisterFile,
    sides: [&'a Function; 2],
    /// The stack slots that the code before has. Any other is a spill slot.
    slots: FxHashSet<Symbol>,
    names: RefCell<IndexSet<String, FxBuildHasher>>,
}

/// Follows each value through the registers and spill slots of both sides. `None` if the step does
/// more than add and remove moves, as when it folds a reload into its user.
pub fn check_allocation(
    before: &Function,
    after: &Function,
    file: RegisterFile,
) -> Option<Allocation> {
    if after.insts().count() > MAX_INSTRUCTIONS || !before.blocks().eq(after.blocks()) {
        return None;
    }
    let slots = before.insts().filter_map(|it| before[it].stack_slot()).collect();
    let reader = Reader { file, sides: [before, after], slots, names: RefCell::default() };
    let actions = after.blocks().map(|block| Some((block, reader.actions(block)?)));
    let actions = actions.collect::<Option<FxHashMap<BlockId, _>>>()?;
    let mut states = FxHashMap::from_iter([(after.entry()?, Classes::default())]);
    let mut worklist = IndexSet::from([after.entry()?]);
    while let Some(block) = worklist.shift_remove_index(0) {
        let mut classes = states[&block].clone();
        if let Some((inst, [old, new])) = classes.follow(&actions[&block]) {
            let (old, new) = (register_name(old), register_name(new));
            return Some(Allocation::Loses(format!(
                "`{}` reads {new}, which may not hold {old}",
                after.inst_text(inst)
            )));
        }
        for next in after.successors(block) {
            let met = classes.meet(states.get(&next).unwrap_or(&classes));
            if states.insert(next, met.clone()).is_none_or(|old| old != met) {
                worklist.insert(next);
            }
        }
    }
    Some(Allocation::KeepsEveryValue)
}

fn registers_of(inst: &Inst) -> impl Iterator<Item = (&Register, Var)> {
    inst.registers().filter_map(|it| Some((it, it.var?)))
}

impl Reader<'_> {
    fn name(&self, text: &str) -> NameId {
        NameId(self.names.borrow_mut().insert_full(text.to_owned()).0 as u32)
    }

    fn place(&self, side: Side, var: Var) -> Option<Place> {
        Some(match var {
            Var::Physical(name) => {
                let whole = self.file.whole(&name)?;
                Place::Physical {
                    side,
                    name: self.name(&whole),
                    is_kept_by_calls: self.file.is_kept_by_calls(&whole),
                }
            }
            _ => Place::Named(side, self.name(register_name(var))),
        })
    }

    /// The outer `None` is for a register that cannot be followed, and the inner one for no move.
    fn as_move(&self, side: Side, inst: &Inst) -> Option<Option<Action>> {
        let is_value = |(it, var): &(&Register, Var)| {
            !it.is_def()
                && !it.is_implicit()
                && !it.flags.contains(RegisterFlags::UNDEF)
                && register_name(*var) != "$rip"
        };
        let sources = Vec::from_iter(registers_of(inst).filter(is_value).map(|it| it.1));
        let result = if inst.results == 1 { inst.var(0) } else { None };
        let spill_slot = inst
            .stack_slot()
            .filter(|it| !self.slots.contains(it))
            .map(|it| Place::Named(side, self.name(&it)));
        let has_no_other_effect = || {
            let mut implicit = registers_of(inst).filter(|it| it.0.is_implicit());
            !inst.trailer.contains("::")
                && implicit.all(|it| {
                    it.0.is_def()
                        && (it.0.flags.contains(RegisterFlags::DEAD)
                            || self.is_part_of(it.1, result))
                })
        };
        let (to, from) = match (result, &sources[..], spill_slot) {
            (Some(to), &[from], None) if inst.is("COPY") || inst.is("KILL") => {
                (self.place(side, to)?, self.place(side, from)?)
            }
            (Some(to), [], Some(slot)) => (self.place(side, to)?, slot),
            (None, &[from], Some(slot)) if !inst.trailer.contains("load") => {
                (slot, self.place(side, from)?)
            }
            (Some(to), [], None) if has_no_other_effect() => {
                let operands = Vec::from_iter(
                    inst.explicit().filter(|it| !matches!(it, Operand::Register(_))),
                );
                let opcode =
                    if inst.is("COPY") || inst.is("KILL") { "IMPLICIT_DEF" } else { &inst.opcode };
                (
                    self.place(side, to)?,
                    Place::Constant(self.name(&format!("{opcode} {operands:?}"))),
                )
            }
            _ => return Some(None),
        };
        Some(Some(Action::Move { to, from }))
    }

    fn is_part_of(&self, var: Var, other: Option<Var>) -> bool {
        other.is_some_and(|it| self.place(Side::After, it) == self.place(Side::After, var))
    }

    fn actions(&self, block: BlockId) -> Option<Vec<Action>> {
        let mut insts = self
            .sides
            .map(|function| function.insts_of(block).filter(move |&it| !function[it].is_debug()));
        let mut actions = Vec::new();
        loop {
            let mut staying = [None; 2];
            for side in [Side::Before, Side::After] {
                for id in &mut insts[side as usize] {
                    match self.as_move(side, &self.sides[side as usize][id])? {
                        Some(action) => actions.push(action),
                        None => {
                            staying[side as usize] = Some(id);
                            break;
                        }
                    }
                }
            }
            match staying {
                [None, None] => return Some(actions),
                [Some(old), Some(new)] => actions.push(self.stay(&self.sides[0][old], new)?),
                _ => return None,
            }
        }
    }

    fn stay(&self, old: &Inst, id: InstId) -> Option<Action> {
        let new = &self.sides[1][id];
        // The rewriter adds implicit operands for the whole of a register whose part is named.
        if old.opcode != new.opcode || registers_of(old).count() > registers_of(new).count() {
            return None;
        }
        let (mut reads, mut writes) = (Vec::new(), Vec::new());
        for ((register, a), (_, b)) in registers_of(old).zip(registers_of(new)) {
            let places = [self.place(Side::Before, a)?, self.place(Side::After, b)?];
            if register.is_def() {
                writes.push(places);
            } else if !register.flags.contains(RegisterFlags::UNDEF) {
                reads.push((places, [a, b]));
            }
        }
        let is_call = new.operands.iter().any(|it| matches!(it, Operand::Mask(_)));
        Some(Action::Stay { inst: id, reads, is_call, writes })
    }
}

impl Classes {
    /// Gives the first instruction that reads another value than before, and its two operands.
    fn follow(&mut self, actions: &[Action]) -> Option<(InstId, [Var; 2])> {
        let mut fresh = self.0.len()..;
        for action in actions {
            match action {
                &Action::Move { to, from } => {
                    let class = self.class_of(from, fresh.next()?);
                    self.0.insert(to, class);
                }
                Action::Stay { inst, reads, is_call, writes } => {
                    for &([old, new], vars) in reads {
                        if self.class_of(old, fresh.next()?) != self.class_of(new, fresh.next()?) {
                            return Some((*inst, vars));
                        }
                    }
                    if *is_call {
                        self.0.retain(|it, _| {
                            !matches!(it, Place::Physical { is_kept_by_calls: false, .. })
                        });
                    }
                    for (places, class) in writes.iter().zip(&mut fresh) {
                        self.0.extend(places.map(|it| (it, class)));
                    }
                }
            }
        }
        None
    }

    /// A place that neither side has written holds the same on both.
    fn class_of(&mut self, place: Place, fresh: usize) -> usize {
        let other = |side| if side == Side::Before { Side::After } else { Side::Before };
        let twin = match place {
            Place::Named(side, name) => Place::Named(other(side), name),
            Place::Physical { side, name, is_kept_by_calls } => {
                Place::Physical { side: other(side), name, is_kept_by_calls }
            }
            Place::Constant(_) => place,
        };
        if !self.0.contains_key(&place) {
            self.0.entry(twin).or_insert(fresh);
        }
        *self.0.entry(place).or_insert(fresh)
    }

    /// Two places stay in one class if they are so on both paths. Classes are numbered in order, so
    /// that equal states compare equal.
    fn meet(&self, other: &Classes) -> Classes {
        let (mut sides, mut numbers) = ([self.clone(), other.clone()], FxHashMap::default());
        for (side, (own, other)) in sides.iter_mut().zip([(self, other), (other, self)]) {
            let lacking = other.0.keys().filter(|it| !own.0.contains_key(it));
            lacking
                .zip(usize::MAX / 2..)
                .for_each(|(&place, fresh)| _ = side.class_of(place, fresh));
        }
        let class = |(&place, &class): (&Place, &usize)| {
            let next = numbers.len();
            (place, *numbers.entry((class, sides[1].0.get(&place).copied())).or_insert(next))
        };
        Classes(sides[0].0.iter().map(class).collect())
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    fn check(before: &str, after: &str) -> Option<Allocation> {
        let read = |body: &str| {
            let dump = format!("bb.0:\n  {}\n", body.replace("; ", "\n  "));
            Function::parse_dump(Symbol::new("f"), &dump, None).unwrap()
        };
        check_allocation(&read(before), &read(after), RegisterFile::RiscV)
    }

    const ACROSS_A_CALL: &str = "%0:gpr = COPY $x10; PseudoCALL @g, csr; %1:gpr = ADDI %0, 1; $x10 = COPY %1; PseudoRET implicit $x10";

    #[test]
    fn a_value_survives_a_call_in_a_saved_register_or_a_slot() {
        let saved =
            "$x9 = COPY $x10; PseudoCALL @g, csr; $x10 = ADDI $x9, 1; PseudoRET implicit $x10";
        assert_eq!(check(ACROSS_A_CALL, saved), Some(Allocation::KeepsEveryValue));
        let spilled = "SD $x10, %stack.0, 0; PseudoCALL @g, csr; $x11 = LD %stack.0, 0; $x10 = ADDI $x11, 1; PseudoRET implicit $x10";
        assert_eq!(check(ACROSS_A_CALL, spilled), Some(Allocation::KeepsEveryValue));
    }

    #[test]
    fn a_value_in_a_scratch_register_is_lost_in_a_call() {
        let lost =
            "$x11 = COPY $x10; PseudoCALL @g, csr; $x10 = ADDI $x11, 1; PseudoRET implicit $x10";
        let message = "`$x10 = ADDI $x11, 1` reads $x11, which may not hold %0";
        assert_eq!(check(ACROSS_A_CALL, lost), Some(Allocation::Loses(message.into())));
    }

    #[test]
    fn two_live_values_cannot_share_a_register() {
        let before = "%0:gpr = ADDI $x10, 1; %1:gpr = ADDI $x11, 2; $x10 = ADD %0, %1";
        let shared =
            check(before, "$x12 = ADDI $x10, 1; $x12 = ADDI $x11, 2; $x10 = ADD $x12, $x12");
        assert!(matches!(shared, Some(Allocation::Loses(_))));
    }
}
