//! Functions: their headers and labels, and how they look to the code that both IRs share.

use std::fmt;
use std::sync::Arc;

use super::print::Printer;
use super::{
    Attachment, Attrs, Const, Dialect, Inst, Name, Op, Type, Value, highlight, partial, plain_name,
};
use crate::body::{
    BlockId, Body, InstId, Language, PartialInst, Place, Read, Snippet, Spelling, Successors,
    Symbol, Token, Var, Vars, for_screen,
};

/// LLVM IR, as a language of bodies.
#[derive(Clone, Copy, Debug)]
pub struct Ir;

/// A function of LLVM IR that has a body.
pub type Function = Body<Ir>;

/// A function's `define` or `declare` line.
#[derive(Clone, Debug)]
pub struct Signature {
    /// The spelling after `@`.
    pub name: Symbol,
    pub ty: Type,
    pub result: Type,
    /// Linkage and calling convention are among these.
    pub result_attrs: Attrs,
    pub params: Vec<Param>,
    pub attrs: Attrs,
    /// `prefix`, `prologue` and `personality`, each with its constant.
    pub clauses: Vec<(Symbol, Const)>,
    pub attachments: Vec<Attachment>,
    /// The text of the header, up to and including the `{`.
    pub text: Snippet,
    /// The text after the last instruction, up to and including the `}`.
    pub closing: Snippet,
    /// Added to the id of a [`Name::Fresh`] value, it gives the number to show.
    pub fresh_offset: i64,
    pub dialect: Dialect,
}

impl Signature {
    pub fn has_personality(&self) -> bool {
        self.clauses.iter().any(|(keyword, _)| &**keyword == "personality")
    }
}

/// One parameter of a function.
#[derive(Clone, Debug)]
pub struct Param {
    pub ty: Type,
    pub attrs: Attrs,
    pub name: Name,
}

/// The name of a block, and the text that gave it.
#[derive(Clone, Debug)]
pub struct Label {
    pub name: Name,
    /// Its text is empty for a block that has no label in the input.
    pub spelling: Option<Spelling>,
}

impl Function {
    pub fn type_of(&self, value: Value) -> Type {
        match value {
            Value::Inst(inst) => self[inst].ty,
            Value::Param(index) => self.header().params[index as usize].ty,
            Value::Block(_) => Type::LABEL,
            Value::Const(constant) => constant.ty,
        }
    }

    pub(super) fn set_dialect(&mut self, dialect: Dialect) {
        if dialect != self.header().dialect {
            self.set_header(Arc::new(Signature { dialect, ..Signature::clone(self.header()) }));
        }
    }

    /// The instruction that computes `value`.
    pub fn def(&self, value: Value) -> Option<&Inst> {
        value.inst().map(|inst| &self[inst])
    }

    /// The name that a local value or a block has on screen.
    pub fn name_of(&self, value: Value) -> Name {
        match value {
            Value::Inst(inst) => match self[inst].name {
                Name::Fresh => {
                    Name::Number((self.header().fresh_offset + i64::from(inst.as_u32())) as u32)
                }
                name => name,
            },
            Value::Param(index) => self.header().params[index as usize].name,
            Value::Block(block) => self.label(block).name,
            Value::Const(_) => Name::Fresh,
        }
    }

    /// `value` as an operand spells it, without its type. Nothing is formatted until it is used.
    pub fn show(&self, value: impl Into<Value>) -> impl fmt::Display + Copy {
        Printer::on_screen(self).value(value.into())
    }

    pub fn phis(&self, block: BlockId) -> impl Iterator<Item = InstId> + '_ {
        self.insts_of(block).take_while(|&inst| self[inst].op == Op::Phi)
    }

    /// The first place in `block` where an ordinary instruction may go, if there is any.
    pub fn place_after_phis(&self, block: BlockId) -> Option<Place> {
        let leads = |op: Op| op == Op::Phi || op.is_pad();
        self.insts_of(block).find(|&inst| !leads(self[inst].op)).map(Place::Before)
    }
}

impl Language for Ir {
    type Header = Signature;
    type Label = Label;
    type Inst = Inst;

    fn defs(id: InstId, inst: &Inst) -> Vars {
        let mut defs = Vars::new();
        if inst.has_result() {
            defs.push(Var::Result(id));
        }
        defs
    }

    fn reads(inst: &Inst, mut visit: impl FnMut(Var, Read)) {
        inst.operands.iter().filter_map(|it| it.var()).for_each(|var| visit(var, Read::Operand));
        inst.described.iter().filter_map(|it| it.var()).for_each(|var| visit(var, Read::Debug));
    }

    fn successors(body: &Function, block: BlockId) -> Successors {
        body.last_inst(block).into_iter().flat_map(|last| body[last].destinations()).collect()
    }

    fn edge_labels(body: &Function, block: BlockId) -> Vec<String> {
        let Some(last) = body.last_inst(block).map(|it| &body[it]) else { return Vec::new() };
        match last.op {
            Op::Br if last.destinations().count() == 2 => vec!["T".into(), "F".into()],
            Op::Switch => {
                let cases = last.cases().map(|(value, _)| body.show(value).to_string());
                std::iter::once("default".into()).chain(cases).collect()
            }
            Op::Invoke(_) => vec![String::new(), "unwind".into()],
            Op::CleanupRet => vec!["unwind".into()],
            Op::CatchSwitch { to_caller: false } => {
                let handlers = last.destinations().skip(1).map(|_| String::new());
                handlers.chain(["unwind".into()]).collect()
            }
            _ => Vec::new(),
        }
    }

    fn is_debug(inst: &Inst) -> bool {
        inst.is_debug_info()
    }

    fn inputs(body: &Function) -> Vars {
        (0..body.header().params.len() as u32).map(Var::Param).collect()
    }

    fn difference(old: &Inst, new: &Inst) -> Option<[PartialInst<Ir>; 2]> {
        partial::difference(old, new)
    }

    fn replace_part(inst: &mut Inst, old: &PartialInst<Ir>, new: &PartialInst<Ir>) {
        partial::apply(inst, old, new);
    }

    fn spelling(inst: &Inst) -> Option<&Spelling> {
        inst.spelling.as_ref()
    }

    fn forget_spelling(inst: &mut Inst) {
        inst.spelling.iter_mut().for_each(|spelling| spelling.is_current = false);
    }

    fn name(header: &Signature) -> Symbol {
        Symbol::new(&plain_name(&header.name))
    }

    fn block_name(body: &Function, block: BlockId) -> String {
        body.label(block).name.to_string()
    }

    fn var_name(body: &Function, var: Var) -> String {
        match var {
            Var::Result(inst) => body.show(inst).to_string(),
            Var::Param(index) => body.show(Value::Param(index)).to_string(),
            Var::Virtual(name) | Var::Physical(name) => name.to_string(),
        }
    }

    fn header_text(body: &Function) -> String {
        for_screen(&body.header().text)
    }

    fn label_text(body: &Function, block: BlockId) -> String {
        format!("{}:", body.label(block).name)
    }

    fn inst_text(body: &Function, inst: InstId) -> String {
        let code = match body[inst].spelling.as_ref().and_then(Spelling::text) {
            // An unnamed result may go without its number in the input, but its uses show it.
            Some(text) if !body[inst].has_result() || text.starts_with('%') => for_screen(text),
            _ => Printer::on_screen(body).inst(inst).to_string(),
        };
        body[inst].bale.into_iter().fold(code, |code, note| format!("{code}  ; {note}"))
    }

    fn tokens(line: &str) -> Vec<Token> {
        highlight::tokens(line)
    }
}
