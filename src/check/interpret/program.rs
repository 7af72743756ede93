//! One side of a step, with what its many runs would otherwise each work out again.

use std::cell::{OnceCell, RefCell};
use std::rc::Rc;

use rustc_hash::{FxHashMap, FxHashSet};

use super::Choices;
use super::calls::facts::CallFacts;
use super::calls::function::FunctionFacts;
use super::calls::promise::Promises;
use super::memory::aliasing::AliasMetadata;
use crate::body::Symbol;
use crate::check::Side;
use crate::ir::{Function, Inst, Module};

/// An instruction, by its address. The code does not move while a [`Program`] borrows it.
type InstKey = usize;

/// A call, and the name of the function that it reaches.
type CallKey = (InstKey, Option<Symbol>);

/// A function that is ready to be run many times.
pub struct Program<'a> {
    pub side: Side<'a>,
    /// The module on the other side of the step, or this one again.
    pub other: &'a Module,
    pub choices: Choices,
    /// The callees that run even in a world that has stubs for the others.
    pub never_stubbed: Option<&'a FxHashSet<Symbol>>,
    /// Whether the step keeps each instruction where it is, with the values that it uses.
    pub is_changed_in_place: bool,
    /// Whether the step makes the same calls in the same places, with arguments that may differ.
    pub keeps_calls: bool,
    /// Whether it runs as a whole program, in which a declared function is the real library's.
    pub(super) is_linked: bool,
    /// Whether it is one side of a step that is held against the other. Only then may a run count on
    /// what no real machine is made to do here, such as having memory at null.
    pub is_trial: bool,
    /// Whether to round as badly as `arcp` and `!fpmath` allow.
    pub is_sloppy: bool,
    functions: RefCell<FxHashMap<Symbol, Rc<FunctionFacts>>>,
    calls: RefCell<FxHashMap<CallKey, Rc<CallFacts>>>,
    loads: RefCell<FxHashMap<InstKey, Rc<Promises>>>,
    pub(super) alias_metadata: RefCell<AliasMetadata>,
    pub(super) has_wide_characters_of_four_bytes: OnceCell<bool>,
}

fn key(inst: &Inst) -> InstKey {
    std::ptr::from_ref(inst).addr()
}

impl<'a> Program<'a> {
    pub fn new(side: Side<'a>, other: &'a Module, choices: Choices) -> Self {
        let (functions, calls, loads, alias_metadata) = Default::default();
        Program {
            side,
            other,
            choices,
            never_stubbed: None,
            is_changed_in_place: false,
            keeps_calls: false,
            is_linked: false,
            is_trial: false,
            is_sloppy: false,
            functions,
            calls,
            loads,
            alias_metadata,
            has_wide_characters_of_four_bytes: OnceCell::new(),
        }
    }

    pub(super) fn function_facts(&self, function: &Function) -> Rc<FunctionFacts> {
        let mut known = self.functions.borrow_mut();
        let facts = known.entry(function.header().name);
        facts.or_insert_with(|| Rc::new(FunctionFacts::of(self.side.module, function))).clone()
    }

    /// `callee` is the function that the call turns out to reach, if that has a name.
    pub(super) fn call_facts(&self, call: &'a Inst, callee: Option<Symbol>) -> Rc<CallFacts> {
        let mut known = self.calls.borrow_mut();
        let facts = known.entry((key(call), callee));
        facts.or_insert_with(|| Rc::new(CallFacts::of(self, call, callee))).clone()
    }

    pub(super) fn load_promises(&self, load: &'a Inst) -> Rc<Promises> {
        let mut known = self.loads.borrow_mut();
        let promises = known.entry(key(load));
        promises.or_insert_with(|| Rc::new(Promises::of_metadata(self.side.module, load))).clone()
    }
}
