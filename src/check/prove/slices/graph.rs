//! A slice: one graph of expressions that both sides draw on, and the two functions that it spells.

use std::sync::Arc;

use smallvec::SmallVec;

use crate::body::{BlockId, Place, Snippet, Span, Symbol};
use crate::ir::{
    AttrWord, Attrs, Const, ConstKind, Flags, Function, Inst, Int, Label, Module, Name, Op, Param,
    Signature, Type, Value,
};

/// An operand in a slice.
#[derive(Clone, Copy, PartialEq, Eq, Hash, Debug)]
pub enum Term {
    Leaf(usize),
    Const(Const),
    Node(usize),
    /// One of the places that a branch can go to.
    Exit(usize),
}

/// The operands of one node.
pub type Terms = SmallVec<[Term; 3]>;

/// One operation of a slice.
#[derive(Clone, PartialEq, Eq, Hash, Debug)]
pub struct Node {
    pub op: Op,
    pub ty: Type,
    pub flags: Flags,
    pub operands: Terms,
    /// Tells apart operations that look alike but each make a choice of their own.
    pub choice: Option<usize>,
}

/// One side of a slice, before the step or after it.
#[derive(Clone, PartialEq, Eq, Hash, Debug)]
pub struct Half {
    /// Computed only for the undefined behaviour that they may have.
    pub runs: Vec<Term>,
    /// `ret`, `br` or `switch`.
    pub end: Op,
    pub operands: Terms,
    /// Those of the result.
    pub attrs: Attrs,
}

/// The code around one change, as two small functions without loops. It holds no names or ids, so
/// the same change in two places gives equal slices.
#[derive(Clone, PartialEq, Eq, Hash, Debug)]
pub struct Slice {
    pub(in crate::check::prove) leaves: Vec<(Type, Attrs)>,
    /// Each after its operands, and no two alike.
    pub(in crate::check::prove) nodes: Vec<Node>,
    /// Conditions, with the value that each is known to have.
    pub(in crate::check::prove) facts: Vec<(Term, bool)>,
    pub(in crate::check::prove) before: Half,
    pub(in crate::check::prove) after: Half,
    pub(in crate::check::prove) null_is_valid: bool,
}

impl Slice {
    /// Whether refinement can be read off the graph.
    pub(super) fn is_evident(&self) -> bool {
        let (before, after) = (&self.before, &self.after);
        let is_poison =
            |term: &Term| matches!(term, Term::Const(it) if it.kind == ConstKind::Poison);
        let known = match after.operands[..] {
            [Term::Leaf(leaf)] => self.leaves[leaf].1,
            _ => Attrs::default(),
        };
        let is_kept = |attr| before.attrs.list().contains(attr) || known.list().contains(attr);
        // With `noundef`, another attribute is no longer poison but undefined behaviour.
        let is_harmless = !after.attrs.has(AttrWord::NoUndef)
            || before.attrs.has(AttrWord::NoUndef)
            || after.attrs.list().iter().all(|attr| known.list().contains(attr));
        let is_same = (before.end, &before.operands) == (after.end, &after.operands)
            && after.attrs.list().iter().all(is_kept)
            && is_harmless;
        let was_poison =
            before.operands.first().is_some_and(is_poison) && after.attrs.list().is_empty();
        (is_same || was_poison) && after.runs.iter().all(|it| before.runs.contains(it))
    }

    /// The side before, and the side after.
    pub fn functions(&self, module: &Module) -> (Function, Function) {
        (self.function(module, &self.before, &self.facts), self.function(module, &self.after, &[]))
    }

    fn function(&self, module: &Module, half: &Half, facts: &[(Term, bool)]) -> Function {
        let mut writer = Writer::new(self, Function::new(Arc::new(self.signature(module, half))));
        for &(condition, holds) in facts {
            writer.assume(condition, holds);
        }
        half.runs.iter().for_each(|&term| _ = writer.value(term));
        let operands: Vec<Value> = half.operands.iter().map(|&it| writer.value(it)).collect();
        writer.append(writer.block, Inst::new(half.end, Type::VOID, operands));
        writer.function
    }

    fn signature(&self, module: &Module, half: &Half) -> Signature {
        let result = match (half.end, half.operands.first()) {
            (Op::Ret, Some(&term)) => type_of(&self.leaves, |at| &self.nodes[at], term),
            (Op::Ret, None) => Type::VOID,
            _ => Type::I32,
        };
        let param = |(at, &(ty, attrs)): (usize, &(Type, Attrs))| Param {
            ty,
            attrs,
            name: Name::Number(at as u32),
        };
        let params: Vec<Param> = self.leaves.iter().enumerate().map(param).collect();
        let attrs =
            if self.null_is_valid { Some(AttrWord::NullPointerIsValid.into()) } else { None };
        let (name, attrs) = (Symbol::new("passwalk.slice"), Attrs::new(attrs.as_slice()));
        let list: Vec<_> =
            params.iter().map(|it| format!("{}{} %{}", it.ty, it.attrs, it.name)).collect();
        let text = format!("define{} {result} @{name}({}){attrs} {{", half.attrs, list.join(", "));
        Signature {
            name,
            ty: Type::function(result, params.iter().map(|it| it.ty), false),
            result,
            result_attrs: half.attrs,
            fresh_offset: params.len() as i64,
            params,
            attrs,
            clauses: Vec::new(),
            attachments: Vec::new(),
            text: Snippet::new(&text.as_str().into(), Span::from(0..text.len())),
            closing: Snippet::default(),
            dialect: module.dialect,
        }
    }
}

pub fn type_of<'a>(leaves: &[(Type, Attrs)], node: impl Fn(usize) -> &'a Node, term: Term) -> Type {
    match term {
        Term::Leaf(leaf) => leaves[leaf].0,
        Term::Const(constant) => constant.ty,
        Term::Node(at) => node(at).ty,
        Term::Exit(_) => Type::LABEL,
    }
}

/// Writes out the part of the graph that one side needs.
struct Writer<'a> {
    slice: &'a Slice,
    function: Function,
    block: BlockId,
    written: Vec<(Term, Value)>,
}

impl<'a> Writer<'a> {
    fn new(slice: &'a Slice, mut function: Function) -> Self {
        let block = new_block(&mut function);
        Writer { slice, function, block, written: Vec::new() }
    }

    fn append(&mut self, block: BlockId, inst: Inst) -> Value {
        let id = self.function.declare_inst(Arc::new(inst));
        self.function.link_inst(id, Place::End(block));
        id.into()
    }

    /// A branch, because unlike `llvm.assume` it needs no declaration.
    fn assume(&mut self, condition: Term, holds: bool) {
        let condition = self.value(condition);
        let (never, next) = (new_block(&mut self.function), new_block(&mut self.function));
        let targets = if holds { [next, never] } else { [never, next] };
        let operands = [condition].into_iter().chain(targets.map(Value::Block));
        self.append(self.block, Inst::new(Op::Br, Type::VOID, operands));
        self.append(never, Inst::new(Op::Unreachable, Type::VOID, []));
        self.block = next;
    }

    fn value(&mut self, term: Term) -> Value {
        if let Some(&(_, value)) = self.written.iter().find(|it| it.0 == term) {
            return value;
        }
        let value = match term {
            Term::Leaf(leaf) => return Value::Param(leaf as u32),
            Term::Const(constant) => return constant.into(),
            Term::Node(at) => {
                let node = &self.slice.nodes[at];
                let operands: Vec<Value> = node.operands.iter().map(|&it| self.value(it)).collect();
                let inst = Inst { flags: node.flags, ..Inst::new(node.op, node.ty, operands) };
                self.append(self.block, inst)
            }
            Term::Exit(number) => {
                let exit = new_block(&mut self.function);
                let number = Const::int(Int::new(32, number as u128));
                self.append(exit, Inst::new(Op::Ret, Type::VOID, [number.into()]));
                Value::Block(exit)
            }
        };
        self.written.push((term, value));
        value
    }
}

fn new_block(function: &mut Function) -> BlockId {
    let name = Name::Text(Symbol::new(&format!("b{}", function.block_ids())));
    let block = function.declare_block(Arc::new(Label { name, spelling: None }));
    function.link_block(block, None);
    block
}
