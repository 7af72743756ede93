//! Every fold in plain Rust, in the order that they are tried.

use std::cell::RefCell;
use std::rc::Rc;

use rustc_hash::FxHashMap;

use super::change::Fold;
use super::{bits, choice, folds, library, phi, structure, target, vector};
use crate::ir::Op;

/// The folds that are tried before the written rules, in order.
const EARLY: &[&[Fold]] = &[
    structure::control::SINK,
    folds::FOLDS,
    phi::FOLDS,
    structure::gep::FOLDS,
    structure::offsets::FOLDS,
    choice::equivalence::EQUAL_ARMS,
];
/// The folds that are tried when no written rule applies.
const LATE: &[&[Fold]] = &[
    structure::undefined::FOLDS,
    structure::memory::FOLDS,
    structure::table::FOLDS,
    structure::pointers::FOLDS,
    structure::through_phi::FOLDS,
    phi::LATE_FOLDS,
    structure::control::FOLDS,
    structure::aggregate::FOLDS,
    structure::freeze::FOLDS,
    library::allocation::FOLDS,
    library::search::FOLDS,
    library::compare::FOLDS,
    library::copy::FOLDS,
    library::output::FOLDS,
    library::numbers::FOLDS,
    library::intrinsics::FOLDS,
    bits::compare::DECISIONS,
    choice::junction::FOLDS,
    choice::outcomes::FOLDS,
    choice::equivalence::FOLDS,
    choice::arms::FOLDS,
    target::FOLDS,
    bits::known::FOLDS,
    bits::resize::FOLDS,
    bits::demanded::FOLDS,
    bits::narrow::FOLDS,
    bits::invert::FOLDS,
    bits::compare::FOLDS,
    vector::extract::FOLDS,
    vector::shuffle::CANONICAL,
    vector::insert::FOLDS,
    vector::bitcast::FOLDS,
    vector::demanded::FOLDS,
    vector::shuffle::FOLDS,
    vector::operate::FOLDS,
    vector::shuffled_operation::FOLDS,
    bits::flags::FOLDS,
    structure::calls::FOLDS,
];

pub fn all() -> impl Iterator<Item = &'static Fold> {
    EARLY.iter().chain(LATE).copied().flatten()
}

/// The folds that are tried on one operation, before and after the written rules.
pub struct Candidates {
    pub early: Vec<&'static Fold>,
    pub late: Vec<&'static Fold>,
}

impl Candidates {
    /// Remembered, since asking every fold at each visit would be a tenth of the pass's time.
    pub fn of(op: Op) -> Rc<Candidates> {
        thread_local!(static KNOWN: RefCell<FxHashMap<Op, Rc<Candidates>>> = RefCell::default());
        let among = |families: &[&'static [Fold]]| {
            families.iter().copied().flatten().filter(|fold| (fold.on)(op)).collect()
        };
        let find = || Rc::new(Candidates { early: among(EARLY), late: among(LATE) });
        KNOWN.with_borrow_mut(|known| known.entry(op).or_insert_with(find).clone())
    }
}
