//! Machine functions, and how they look to the code that both IRs share.

use rustc_hash::{FxHashMap, FxHashSet};

use super::{Inst, StackSlot, assembly, highlight, overlap, print};
use crate::arch::Arch;
use crate::body::{
    BlockId, Body, InstId, Language, Read, Snippet, Span, Spelling, Successors, Symbol, Token, Var,
    Vars, for_screen,
};

/// Machine IR, as a language of bodies.
#[derive(Clone, Copy, Debug)]
pub struct Mir;

/// A machine function.
pub type Function = Body<Mir>;

/// What a function's YAML document says besides its body.
#[derive(Clone, Debug)]
pub struct Header {
    pub name: Symbol,
    pub arch: Option<Arch>,
    pub tracks_liveness: bool,
    /// The virtual registers that the input reads and never writes. llc allows those where liveness
    /// is not tracked, and its own tests use them to stand for any value.
    pub undefined: FxHashSet<Var>,
    /// The class that `registers:` gives each virtual register, and where it does so.
    pub classes: FxHashMap<Var, (Symbol, Span)>,
    /// For a function that the built-in back end has made: the slots of its `alloca`s.
    pub allocas: Option<Vec<StackSlot>>,
    /// The whole document.
    pub document: Snippet,
    /// The part of the document that the blocks' spellings cover.
    pub body: Span,
}

/// The head of a machine block, with its successors and its live-in registers.
#[derive(Clone, Debug)]
pub struct Label {
    /// `bb.3`.
    pub name: Symbol,
    /// The successors that the block lists, or else those that LLVM infers from its branches.
    pub successors: Successors,
    pub live_ins: Vec<Var>,
    /// From `bb.3:` to the end of its lists. It stops being current when the live-ins change.
    pub spelling: Spelling,
}

impl Label {
    /// The name of the IR block that this one was made from, as in `bb.3.loop` or `bb.3 (%ir-block.7)`.
    pub fn ir_block(&self) -> Option<&str> {
        let rest = self.spelling.text()?.trim_start().strip_prefix(self.name.get())?;
        let name = rest.strip_prefix('.').or_else(|| rest.strip_prefix(" (%ir-block."))?;
        name.split([':', ' ', ',', ')']).next()
    }

    pub fn set_live_ins(&mut self, live_ins: Vec<Var>) {
        self.live_ins = live_ins;
        self.spelling.is_current = false;
    }
}

/// A register as MIR spells it.
pub fn register_name(var: Var) -> &'static str {
    match var {
        Var::Virtual(name) | Var::Physical(name) => name.get(),
        Var::Result(_) | Var::Param(_) => "$noreg",
    }
}

impl Function {
    /// The class of the virtual register that `def` gives as its first result.
    pub fn result_class(&self, def: InstId) -> Option<Symbol> {
        let result = self[def].registers().next()?;
        result.class.or_else(|| Some(self.header().classes.get(&result.var?)?.0))
    }
}

impl Language for Mir {
    type Header = Header;
    type Label = Label;
    type Inst = Inst;

    fn defs(_: InstId, inst: &Inst) -> Vars {
        inst.registers().filter(|it| it.is_def()).filter_map(|it| it.var).collect()
    }

    fn reads(inst: &Inst, mut visit: impl FnMut(Var, Read)) {
        let how = if inst.is_debug() { Read::Debug } else { Read::Operand };
        inst.registers()
            .filter(|it| !it.is_def())
            .filter_map(|it| it.var)
            .for_each(|var| visit(var, how));
    }

    fn successors(body: &Function, block: BlockId) -> Successors {
        body.label(block).successors.clone()
    }

    /// Where a block has two successors, its first branch goes to one of them when the condition
    /// holds.
    fn edge_labels(body: &Function, block: BlockId) -> Vec<String> {
        let successors = &body.label(block).successors;
        let is_pad =
            |it| body.label(it).spelling.text().is_some_and(|it| it.contains("landing-pad"));
        let branches = body.insts_of(block).filter(|&it| !body[it].opcode.ends_with("PHI"));
        let taken = branches.flat_map(|it| body[it].destinations()).next();
        let is_choice = successors.len() == 2
            && !successors.iter().any(|&it| is_pad(it))
            && taken.is_some_and(|it| successors.contains(&it));
        let label = |&to: &BlockId| match to {
            _ if is_pad(to) => "unwind",
            _ if !is_choice => "",
            _ if Some(to) == taken => "T",
            _ => "F",
        };
        successors.iter().map(label).map(String::from).collect()
    }

    fn is_debug(inst: &Inst) -> bool {
        inst.is_debug()
    }

    fn inputs(body: &Function) -> Vars {
        body.entry().into_iter().flat_map(|entry| body.label(entry).live_ins.clone()).collect()
    }

    fn overlap(body: &Function, a: Var, b: Var) -> bool {
        overlap(body.header().arch, a, b)
    }

    fn clobbers(body: &Function, inst: InstId, var: Var) -> bool {
        body[inst].clobbers(body.header().arch, var)
    }

    fn spelling(inst: &Inst) -> Option<&Spelling> {
        inst.spelling.as_ref()
    }

    fn forget_spelling(inst: &mut Inst) {
        inst.spelling.iter_mut().for_each(|spelling| spelling.is_current = false);
    }

    fn name(header: &Header) -> Symbol {
        header.name
    }

    fn block_name(body: &Function, block: BlockId) -> String {
        body.label(block).name.to_string()
    }

    fn var_name(_: &Function, var: Var) -> String {
        register_name(var).to_owned()
    }

    fn header_text(body: &Function) -> String {
        format!("name: {}{}", body.header().name, body.header().frame_text())
    }

    fn label_text(body: &Function, block: BlockId) -> String {
        let text = print::label(body.label(block), "\n");
        text.lines().map(str::trim).filter(|line| !line.is_empty()).collect::<Vec<_>>().join("\n  ")
    }

    fn inst_text(body: &Function, inst: InstId) -> String {
        for_screen(&print::inst(body, inst))
    }

    fn assembly_text(body: &Function, inst: InstId) -> Option<String> {
        assembly::text(body, &body[inst])
    }

    fn tokens(line: &str) -> Vec<Token> {
        highlight::tokens(line)
    }
}
