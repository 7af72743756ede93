//! The two traits between a function's shape and its language.

use std::fmt::Debug;

use smallvec::SmallVec;

use super::{BlockId, Body, InstId, PartialInst, Spelling, Symbol, Token, TokenClass, Var};

/// The few variables that one instruction reads or writes.
pub type Vars = SmallVec<[Var; 4]>;
/// The blocks that one block can go to.
pub type Successors = SmallVec<[BlockId; 2]>;

/// How an instruction reads a variable.
#[derive(Clone, Copy, PartialEq, Eq, Hash, Debug)]
pub enum Read {
    Operand,
    /// A debug use, which only describes the variable to a debugger.
    Debug,
}

/// What instructions, labels and function headers are in one IR, and what they mean.
///
/// The methods that [`Code`] repeats are documented there.
pub trait Language: Sized + Clone + Debug + Send + Sync + 'static {
    type Header: Clone + Debug + Send + Sync;
    type Label: Clone + Debug + Send + Sync;
    type Inst: Clone + Debug + Send + Sync;

    fn defs(id: InstId, inst: &Self::Inst) -> Vars;
    /// Calls `visit` once for each operand that reads a variable.
    fn reads(inst: &Self::Inst, visit: impl FnMut(Var, Read));
    fn successors(body: &Body<Self>, block: BlockId) -> Successors;
    fn edge_labels(body: &Body<Self>, block: BlockId) -> Vec<String>;
    fn inputs(body: &Body<Self>) -> Vars;
    fn is_debug(inst: &Self::Inst) -> bool;

    fn overlap(_body: &Body<Self>, a: Var, b: Var) -> bool {
        a == b
    }

    fn clobbers(body: &Body<Self>, inst: InstId, var: Var) -> bool {
        Self::defs(inst, &body[inst]).into_iter().any(|def| Self::overlap(body, def, var))
    }

    /// The parts in which two versions of an instruction differ, where those are far smaller than it.
    fn difference(_old: &Self::Inst, _new: &Self::Inst) -> Option<[PartialInst<Self>; 2]> {
        None
    }

    /// Takes `inst` from one side of a [`Language::difference`] to the other.
    fn replace_part(_inst: &mut Self::Inst, _old: &PartialInst<Self>, _new: &PartialInst<Self>) {}

    fn spelling(inst: &Self::Inst) -> Option<&Spelling>;
    /// Drops the text that `inst` was read from, once that no longer says what it is.
    fn forget_spelling(inst: &mut Self::Inst);

    fn name(header: &Self::Header) -> Symbol;
    fn block_name(body: &Body<Self>, block: BlockId) -> String;
    fn var_name(body: &Body<Self>, var: Var) -> String;
    fn header_text(body: &Body<Self>) -> String;
    fn label_text(body: &Body<Self>, block: BlockId) -> String;
    fn inst_text(body: &Body<Self>, inst: InstId) -> String;

    fn assembly_text(_body: &Body<Self>, _inst: InstId) -> Option<String> {
        None
    }

    fn tokens(line: &str) -> Vec<Token>;
}

/// A function in either IR, as analyses and panes see it.
///
/// Names and texts can be asked of erased instructions and blocks too. Texts have no indentation
/// on their first line and no final line break, and they come straight from the user's file, so
/// they may hold control characters.
pub trait Code {
    /// The function's name, without `@`.
    fn name(&self) -> Symbol;
    /// The blocks in layout order. The first is the entry.
    fn block_list(&self) -> Vec<BlockId>;
    /// False where `block` is erased or not made yet.
    fn has_block(&self, block: BlockId) -> bool;
    fn inst_list(&self, block: BlockId) -> Vec<InstId>;
    /// The instructions of every block, in layout order.
    fn all_insts(&self) -> Vec<InstId> {
        self.block_list().into_iter().flat_map(|block| self.inst_list(block)).collect()
    }
    /// The block that holds `inst`, or `None` where it is erased or not made yet.
    fn parent(&self, inst: InstId) -> Option<BlockId>;
    /// The successors in branch order, with a repeat for each further edge to the same block.
    fn successors(&self, block: BlockId) -> Successors;
    /// When each of the successors is taken, such as `T`, `F`, a case's value or `unwind`. The list
    /// may stop short, and a label is empty where there is nothing to say.
    fn edge_labels(&self, block: BlockId) -> Vec<String>;
    /// Whether `inst` only describes the program to a debugger.
    fn is_debug(&self, inst: InstId) -> bool;
    /// The variables that hold a value on entry.
    fn inputs(&self) -> Vars;
    fn defs(&self, inst: InstId) -> Vars;
    /// The variables that `inst` reads, debug uses included.
    fn uses(&self, inst: InstId) -> Vars;
    /// Whether two variables share storage, as a register and its pair do.
    fn overlap(&self, a: Var, b: Var) -> bool;
    /// Whether `inst` may write any part of `var`.
    fn clobbers(&self, inst: InstId, var: Var) -> bool;

    /// A block's name without a sigil, such as `entry`, `12` or `bb.3`.
    fn block_name(&self, block: BlockId) -> String;
    /// A variable as instructions spell it, such as `%x` or `$m2`.
    fn var_name(&self, var: Var) -> String;
    fn header_text(&self) -> String;
    /// The label, and any further lines that describe the block rather than run in it.
    fn label_text(&self, block: BlockId) -> String;
    /// One line, or several for an instruction such as `switch`.
    fn inst_text(&self, inst: InstId) -> String;
    /// The instruction as an assembler would write it, where the target is known.
    fn assembly_text(&self, inst: InstId) -> Option<String>;
    /// The word that says what `inst` does.
    fn opcode(&self, inst: InstId) -> Option<String> {
        let text = self.inst_text(inst);
        let line = text.lines().next()?;
        let words = self.tokens(line).into_iter().filter(|it| it.class == TokenClass::Opcode);
        let is_prefix = |word: &&str| matches!(*word, "tail" | "musttail" | "notail");
        words.map(|it| &line[it.range]).find(|it| !is_prefix(it)).map(str::to_owned)
    }
    /// Splits one line of any of these texts.
    fn tokens(&self, line: &str) -> Vec<Token>;
}

impl<L: Language> Code for Body<L> {
    fn name(&self) -> Symbol {
        L::name(self.header())
    }

    fn block_list(&self) -> Vec<BlockId> {
        self.blocks().collect()
    }

    fn has_block(&self, block: BlockId) -> bool {
        Body::has_block(self, block)
    }

    fn inst_list(&self, block: BlockId) -> Vec<InstId> {
        self.insts_of(block).collect()
    }

    fn parent(&self, inst: InstId) -> Option<BlockId> {
        self.block_of(inst)
    }

    fn successors(&self, block: BlockId) -> Successors {
        L::successors(self, block)
    }

    fn edge_labels(&self, block: BlockId) -> Vec<String> {
        L::edge_labels(self, block)
    }

    fn is_debug(&self, inst: InstId) -> bool {
        L::is_debug(&self[inst])
    }

    fn inputs(&self) -> Vars {
        L::inputs(self)
    }

    fn defs(&self, inst: InstId) -> Vars {
        L::defs(inst, &self[inst])
    }

    fn uses(&self, inst: InstId) -> Vars {
        let mut vars = Vars::new();
        L::reads(&self[inst], |var, _| vars.push(var));
        vars
    }

    fn overlap(&self, a: Var, b: Var) -> bool {
        L::overlap(self, a, b)
    }

    fn clobbers(&self, inst: InstId, var: Var) -> bool {
        L::clobbers(self, inst, var)
    }

    fn block_name(&self, block: BlockId) -> String {
        L::block_name(self, block)
    }

    fn var_name(&self, var: Var) -> String {
        L::var_name(self, var)
    }

    fn header_text(&self) -> String {
        L::header_text(self)
    }

    fn label_text(&self, block: BlockId) -> String {
        L::label_text(self, block)
    }

    fn inst_text(&self, inst: InstId) -> String {
        L::inst_text(self, inst)
    }

    fn assembly_text(&self, inst: InstId) -> Option<String> {
        L::assembly_text(self, inst)
    }

    fn tokens(&self, line: &str) -> Vec<Token> {
        L::tokens(line)
    }
}
