//! What matching needs to know of each IR.

use std::fmt::Write;

use rustc_hash::FxHashMap;

use crate::body::{BlockId, Body, InstId, Language, Spelling, Symbol};
use crate::ir::{self, Ir, Name, Value};
use crate::mir::{self, Mir, Operand};

/// What stands before the numbers of metadata and of attribute groups.
pub const MODULE_WIDE: &[&str] = &["!", "#"];

/// A label or an instruction.
#[derive(Clone, Copy, PartialEq, Eq, Hash, Debug)]
pub enum Line {
    Label(BlockId),
    Inst(InstId),
}

/// From the ids and numbers of a new dump to those that the walk uses.
#[derive(Default)]
pub struct Renaming {
    pub insts: FxHashMap<InstId, InstId>,
    pub blocks: FxHashMap<BlockId, BlockId>,
    pub numbers: FxHashMap<u32, u32>,
}

/// An IR whose dumps can be matched line by line.
pub trait Matchable: Language {
    /// What stands before the numbers that LLVM gives out by position.
    const POSITIONAL: &[&str];

    /// A name that LLVM keeps from one dump to the next.
    fn lasting_name(body: &Body<Self>, line: Line) -> Option<Symbol>;
    fn number(body: &Body<Self>, line: Line) -> Option<u32>;
    /// How many numbers the header takes.
    fn reserved_numbers(body: &Body<Self>) -> u32;
    fn opcode(inst: &Self::Inst) -> String;
    fn renamed_inst(inst: &Self::Inst, renaming: &Renaming) -> Self::Inst;
    fn renamed_label(label: &Self::Label, renaming: &Renaming) -> Self::Label;
}

impl Matchable for Ir {
    const POSITIONAL: &[&str] = &["%"];

    fn lasting_name(body: &ir::Function, line: Line) -> Option<Symbol> {
        if let Name::Text(text) = ir_name(body, line) { Some(text) } else { None }
    }

    fn number(body: &ir::Function, line: Line) -> Option<u32> {
        if let Name::Number(number) = ir_name(body, line) { Some(number) } else { None }
    }

    fn reserved_numbers(body: &ir::Function) -> u32 {
        body.header().params.len() as u32
    }

    fn opcode(inst: &ir::Inst) -> String {
        inst.op.mnemonic().to_string()
    }

    fn renamed_inst(inst: &ir::Inst, renaming: &Renaming) -> ir::Inst {
        let mut inst = ir::Inst {
            name: renaming.name(inst.name),
            spelling: inst.spelling.as_ref().map(|it| renaming.spelling::<Ir>(it)),
            ..inst.clone()
        };
        for value in inst.operands.iter_mut().chain(&mut inst.described) {
            match value {
                Value::Inst(id) => *id = renaming.inst(*id),
                Value::Block(id) => *id = renaming.block(*id),
                Value::Param(_) | Value::Const(_) => {}
            }
        }
        inst
    }

    fn renamed_label(label: &ir::Label, renaming: &Renaming) -> ir::Label {
        ir::Label { name: renaming.name(label.name), spelling: None }
    }
}

fn ir_name(body: &ir::Function, line: Line) -> Name {
    match line {
        Line::Label(block) => body.label(block).name,
        Line::Inst(inst) => body[inst].name,
    }
}

impl Matchable for Mir {
    const POSITIONAL: &[&str] = &["bb."];

    /// A block's IR block, or an instruction's virtual register.
    fn lasting_name(body: &mir::Function, line: Line) -> Option<Symbol> {
        match line {
            Line::Label(block) => {
                let label = body.label(block);
                let rest = label.spelling.text()?.strip_prefix(&*label.name)?;
                rest.split([':', ',', ')']).next().filter(|it| !it.is_empty()).map(Symbol::new)
            }
            Line::Inst(inst) => match Mir::defs(inst, &body[inst]).first()? {
                crate::body::Var::Virtual(name) => Some(*name),
                _ => None,
            },
        }
    }

    fn number(body: &mir::Function, line: Line) -> Option<u32> {
        let Line::Label(block) = line else { return None };
        body.label(block).name.strip_prefix("bb.")?.parse().ok()
    }

    fn reserved_numbers(_: &mir::Function) -> u32 {
        0
    }

    fn opcode(inst: &mir::Inst) -> String {
        inst.opcode.to_string()
    }

    fn renamed_inst(inst: &mir::Inst, renaming: &Renaming) -> mir::Inst {
        let spelling = inst.spelling.as_ref().map(|it| renaming.spelling::<Mir>(it));
        let mut inst = mir::Inst { spelling, ..inst.clone() };
        for operand in &mut inst.operands {
            if let Operand::Block(id) = operand {
                *id = renaming.block(*id);
            }
        }
        inst
    }

    fn renamed_label(label: &mir::Label, renaming: &Renaming) -> mir::Label {
        mir::Label {
            name: Symbol::new(&renaming.text::<Mir>(&label.name)),
            successors: label.successors.iter().map(|&it| renaming.block(it)).collect(),
            live_ins: label.live_ins.clone(),
            spelling: renaming.spelling::<Mir>(&label.spelling),
        }
    }
}

impl Renaming {
    pub fn inst(&self, id: InstId) -> InstId {
        *self.insts.get(&id).unwrap_or(&id)
    }

    pub fn block(&self, id: BlockId) -> BlockId {
        *self.blocks.get(&id).unwrap_or(&id)
    }

    fn number(&self, number: u32) -> u32 {
        *self.numbers.get(&number).unwrap_or(&number)
    }

    fn name(&self, name: Name) -> Name {
        if let Name::Number(number) = name { Name::Number(self.number(number)) } else { name }
    }

    pub fn text<L: Matchable>(&self, text: &str) -> String {
        rewrite_numbers(text, L::POSITIONAL, |number| Some(self.number(number)))
    }

    fn spelling<L: Matchable>(&self, spelling: &Spelling) -> Spelling {
        Spelling::alone(&self.text::<L>(spelling.text().unwrap_or_default()))
    }
}

pub fn without_numbers(text: &str, sigils: &[&str]) -> String {
    rewrite_numbers(text, sigils, |_| None)
}

/// Replaces each number that follows one of `sigils` and is not in quotes.
fn rewrite_numbers(text: &str, sigils: &[&str], new: impl Fn(u32) -> Option<u32>) -> String {
    let (bytes, mut result) = (text.as_bytes(), String::with_capacity(text.len()));
    let (mut at, mut copied) = (0, 0);
    while let Some(&byte) = bytes.get(at) {
        let start = at;
        at += 1;
        if byte == b'"' {
            at = memchr::memchr(b'"', &bytes[at..]).map_or(bytes.len(), |end| at + end + 1);
        } else if byte.is_ascii_digit() {
            at += bytes[at..].iter().take_while(|it| it.is_ascii_digit()).count();
            let follows = |sigil: &&str| {
                bytes[..start].iter().rev().take(sigil.len()).eq(sigil.as_bytes().iter().rev())
            };
            if sigils.iter().any(follows)
                && let Ok(number) = text[start..at].parse()
            {
                result += &text[copied..start];
                if let Some(number) = new(number) {
                    _ = write!(result, "{number}");
                }
                copied = at;
            }
        }
    }
    result + &text[copied..]
}
