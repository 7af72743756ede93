//! What the encodings of the two sides of a step have in common.

use super::Encoded;
use super::choice::{Choices, Input};
use super::event::Events;
use super::memory::{Access, Observation};
use super::pointer::Globals;
use super::search::Outcome;
use super::term::{Term, Terms};
use crate::check::Pair;
use crate::check::effort::Budget;
use crate::ir::{Const, Flags};

/// Each use of an undef value copies its terms, which can double them at every instruction.
const MAX_TERMS: usize = 50_000;

/// What loads and stores mean.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum MemoryModel {
    /// They are [events](super::event), and a load gives any value.
    Events,
    /// They read and write [bytes](super::memory).
    Contents,
    /// They read and write bytes, but only the inputs of a [search](super::search) are allowed.
    Concrete,
}

/// The inputs, events and objects that the encodings of both sides share. The before side runs
/// first.
pub struct Shared<'a, 't> {
    pub pair: Pair<'a>,
    pub terms: &'t Terms,
    pub choices: Choices<'t>,
    pub params: Vec<Vec<Input<'t>>>,
    /// The arguments, if the function is run on just these.
    pub given: Vec<Const>,
    pub globals: Globals<'t>,
    /// What holds wherever globals and stack slots are placed.
    pub facts: Vec<Term<'t>>,
    pub events: Events<'t>,
    pub model: MemoryModel,
    /// How often a run may go back round a loop. With none, a loop is refused.
    pub iterations: u32,
    max_terms: usize,
    /// How many objects have a number.
    pub objects: u32,
    pub accesses: Vec<Access<'t>>,
    pub observations: Vec<Observation<'t>>,
    /// For a search: what makes an input likelier to replay, and what it has to say.
    pub preferences: Vec<Term<'t>>,
    pub outcomes: Vec<Outcome<'t>>,
    /// The flags that every float operation of the before side has, if it has any.
    pub float_flags: Option<Flags>,
}

impl<'a, 't> Shared<'a, 't> {
    pub fn new(pair: Pair<'a>, terms: &'t Terms, model: MemoryModel, budget: Budget) -> Self {
        Shared {
            pair,
            terms,
            choices: Choices::new(terms),
            params: Vec::new(),
            given: Vec::new(),
            globals: Globals::default(),
            facts: Vec::new(),
            events: Events::default(),
            model,
            iterations: 0,
            max_terms: if model == MemoryModel::Events { MAX_TERMS } else { budget.memory_terms },
            objects: 0,
            accesses: Vec::new(),
            observations: Vec::new(),
            preferences: Vec::new(),
            outcomes: Vec::new(),
            float_flags: None,
        }
    }

    pub fn check_size(&self) -> Encoded<()> {
        if self.terms.count() > self.max_terms {
            return Err("the function is too large".into());
        }
        Ok(())
    }
}
