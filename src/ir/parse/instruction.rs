//! Parsing one instruction, and working out its type.

use smallvec::{SmallVec, smallvec};

use super::function::Locals;
use super::{Kind, Parse, Parser};
use crate::body::{SourceError, Span, Symbol};
use crate::ir::{
    Access, Atomic, CastOp, Flags, FloatPredicate, Indices, Inst, IntPredicate, Op, Operands,
    RmwOp, Type, TypeKind, Value, VersionEvidence,
};

/// An operation that has no effects, and so may also be a constant expression. Whatever follows
/// its opcode, such as a predicate, is still to be filled in.
#[derive(Clone, Copy)]
pub struct Shape(Op);

impl Shape {
    pub fn of(opcode: &str) -> Option<Shape> {
        Some(Shape(match opcode {
            "getelementptr" => Op::GetElementPtr(Type::VOID),
            "icmp" => Op::ICmp(IntPredicate::Eq),
            "fcmp" => Op::FCmp(FloatPredicate::False),
            "select" => Op::Select,
            "fneg" => Op::FNeg,
            "freeze" => Op::Freeze,
            "extractelement" => Op::ExtractElement,
            "insertelement" => Op::InsertElement,
            "shufflevector" => Op::ShuffleVector,
            "extractvalue" => Op::ExtractValue(Indices::path(&[])),
            "insertvalue" => Op::InsertValue(Indices::path(&[])),
            _ => opcode.parse().map(Op::Binary).or(opcode.parse().map(Op::Cast)).ok()?,
        }))
    }
}

#[rustfmt::skip]
pub fn is_opcode(word: &str) -> bool {
    Shape::of(word).is_some() || matches!(
        word,
        "phi" | "alloca" | "load" | "store" | "fence" | "cmpxchg" | "atomicrmw" | "va_arg" | "call"
            | "tail" | "musttail" | "notail" | "invoke" | "callbr" | "ret" | "br" | "switch"
            | "indirectbr" | "resume" | "unreachable" | "landingpad" | "catchswitch" | "catchpad"
            | "cleanuppad" | "catchret" | "cleanupret"
    )
}

type Typed = SmallVec<[(Value, Type); 4]>;

fn values(typed: Typed) -> impl Iterator<Item = Value> {
    typed.into_iter().map(|(value, _)| value)
}

fn needs_llvm_23(inst: &Inst) -> bool {
    match inst.op {
        Op::Cast(CastOp::UiToFp | CastOp::SiToFp) => inst.flags.intersects(Flags::FAST),
        Op::AtomicRmw(RmwOp::FMaximumNum | RmwOp::FMinimumNum, _) => true,
        _ => inst.flags.contains(Flags::ELEMENTWISE),
    }
}

impl Parser<'_> {
    /// Parses an instruction, from the opcode up to any metadata attachments.
    pub fn instruction(&mut self, locals: &mut Locals) -> Parse<Inst> {
        if self.kind == Kind::DebugRecord {
            return self.debug_record(locals);
        }
        let (start, tail) = (self.span, self.read());
        if tail.is_some() && self.text != "call" {
            return Err(self.expected("`call`"));
        }
        if self.kind != Kind::Word || !is_opcode(self.text) {
            return Err(self.expected("an instruction"));
        }
        let opcode = self.advance();
        let is_atomic = matches!(opcode, "load" | "store") && self.eat("atomic");
        let flags = self.flags();
        let inst = match opcode {
            "load" | "store" | "cmpxchg" | "atomicrmw" => self.access(locals, opcode, is_atomic)?,
            "call" | "invoke" | "callbr" => self.call(locals, opcode, tail)?,
            "ret" | "br" | "switch" | "indirectbr" | "resume" => self.jump(locals, opcode)?,
            "phi" => self.phi(locals)?,
            "alloca" => self.alloca(locals)?,
            "fence" => Inst::new(Op::Fence(self.atomic()?), Type::VOID, []),
            "unreachable" => Inst::new(Op::Unreachable, Type::VOID, []),
            "va_arg" => {
                let (list, _) = self.typed_value(locals)?;
                self.expect(",")?;
                Inst::new(Op::VaArg, self.ty()?, [list])
            }
            _ if let Some(shape) = Shape::of(opcode) => self.operation(locals, shape, start)?,
            _ => self.exception(locals, opcode)?,
        };
        let misplaced = flags - Flags::allowed_on(inst.op);
        if !misplaced.is_empty() {
            let message = format!("`{opcode}` cannot be `{}`", misplaced.to_string().trim_start());
            return Err(SourceError::new(start, message));
        }
        let inst = Inst { flags, ..inst };
        if needs_llvm_23(&inst) {
            self.evidence |= VersionEvidence::LLVM_23_SYNTAX;
        }
        Ok(inst)
    }

    pub fn flags(&mut self) -> Flags {
        let mut flags = Flags::empty();
        while let Some(flag) = Flags::from_keyword(self.text) {
            flags |= flag;
            self.advance();
        }
        flags
    }

    pub fn predicate(&mut self, Shape(op): Shape) -> Parse<Op> {
        match op {
            Op::ICmp(_) => self.require("a predicate such as `eq` or `slt`").map(Op::ICmp),
            Op::FCmp(_) => self.require("a predicate such as `oeq` or `ult`").map(Op::FCmp),
            _ => Ok(op),
        }
    }

    /// A comma may instead lead to an index, an alignment or metadata.
    pub fn eat_comma_before_operand(&mut self) -> bool {
        let is_other = |next: &str| {
            matches!(next, "align" | "addrspace")
                || next.starts_with(|c: char| c == '!' || c.is_ascii_digit())
        };
        self.text == "," && !is_other(self.peek()) && self.eat(",")
    }

    fn operands(&mut self, locals: &mut Locals) -> Parse<Typed> {
        let mut operands: Typed = smallvec![self.typed_value(locals)?];
        while self.eat_comma_before_operand() {
            operands.push(self.typed_value(locals)?);
        }
        Ok(operands)
    }

    fn exactly(&mut self, locals: &mut Locals, count: usize) -> Parse<Typed> {
        let operand = |index| {
            if index > 0 {
                self.expect(",")?;
            }
            self.typed_value(locals)
        };
        (0..count).map(operand).collect()
    }

    fn operation(&mut self, locals: &mut Locals, shape: Shape, start: Span) -> Parse<Inst> {
        let mut op = self.predicate(shape)?;
        let operands = match &mut op {
            Op::Binary(_) | Op::ICmp(_) | Op::FCmp(_) => {
                let (left, ty) = self.typed_value(locals)?;
                self.expect(",")?;
                smallvec![(left, ty), (self.value(locals, ty)?, ty)]
            }
            Op::GetElementPtr(source) => {
                *source = self.ty()?;
                self.expect(",")?;
                self.operands(locals)?
            }
            _ => self.operands(locals)?,
        };
        let (op, ty) = self.finish_operation(op, &operands, start)?;
        Ok(Inst::new(op, ty, values(operands)))
    }

    /// Reads what follows the operands of a [`Shape`], and works out the result's type.
    pub fn finish_operation(
        &mut self,
        mut op: Op,
        operands: &[(Value, Type)],
        start: Span,
    ) -> Parse<(Op, Type)> {
        if let Op::ExtractValue(path) | Op::InsertValue(path) = &mut op {
            let mut indices = Vec::new();
            while indices.is_empty() || (self.text == "," && !self.peek().starts_with('!')) {
                self.expect(",")?;
                indices.push(self.require("an index")?);
            }
            *path = Indices::path(&indices);
        }
        let ty = match (op, operands) {
            (Op::Cast(_), [_]) => Some(self.expect("to").and_then(|()| self.ty())?),
            (Op::Binary(_) | Op::InsertValue(_), &[(_, ty), _])
            | (Op::FNeg | Op::Freeze, &[(_, ty)])
            | (Op::Select, &[_, (_, ty), _])
            | (Op::InsertElement, &[(_, ty), _, _]) => Some(ty),
            (Op::ICmp(_) | Op::FCmp(_), &[(_, ty), _]) => Some(ty.with_scalar(Type::I1)),
            (Op::ExtractElement, &[(_, ty), _]) => Some(ty.scalar()),
            (Op::ShuffleVector, &[(_, ty), _, (_, mask)]) => Some(mask.with_scalar(ty.scalar())),
            (Op::ExtractValue(path), &[(_, ty)]) => self.module.type_at(ty, &path),
            (Op::GetElementPtr(source), _) => self.address_type(source, operands),
            _ => None,
        };
        // A dump does not say what is in a named struct.
        let ty = ty.or(self.excerpt.map(|_| Type::PTR));
        let message = || match (op, operands) {
            (Op::ExtractValue(_), &[(_, ty)])
                if self.module.lacks_layouts && self.module.member_type(ty, 0).is_none() =>
            {
                format!("the layout of {ty} cannot be guessed: paste its line `{ty} = type …` too")
            }
            _ => format!("these operands do not fit `{}`", op.mnemonic()),
        };
        Ok((op, ty.ok_or_else(|| SourceError::new(self.since(start), message()))?))
    }

    fn address_type(&self, source: Type, operands: &[(Value, Type)]) -> Option<Type> {
        let mut inner = operands.iter().skip(2);
        let pointee = inner.try_fold(source, |ty, &(index, _)| self.module.indexed_type(ty, index));
        let pointee =
            if self.module.lacks_layouts { pointee.unwrap_or(Type::I8) } else { pointee? };
        let pointer = self.module.pointer_to(pointee, operands.first()?.1.address_space()?);
        let vector = operands.iter().map(|&(_, ty)| ty).find(|ty| ty.is_vector());
        Some(vector.map_or(pointer, |vector| vector.with_scalar(pointer)))
    }

    fn phi(&mut self, locals: &mut Locals) -> Parse<Inst> {
        let mut phi = Inst::new(Op::Phi, self.ty()?, []);
        let mut has_more = self.text == "[";
        while has_more {
            self.expect("[")?;
            phi.operands.push(self.value(locals, phi.ty)?);
            self.expect(",")?;
            phi.operands.push(self.value(locals, Type::LABEL)?);
            self.expect("]")?;
            has_more = self.eat_comma_before_operand();
        }
        Ok(phi)
    }

    fn jump(&mut self, locals: &mut Locals, opcode: &str) -> Parse<Inst> {
        if opcode == "ret" && self.text == "void" && self.peek() != "(" {
            self.advance();
            return Ok(Inst::new(Op::Ret, Type::VOID, []));
        }
        let (first, ty) = self.typed_value(locals)?;
        let mut operands: Operands = smallvec![first];
        let mut then_destination = |parser: &mut Self, locals: &mut Locals| {
            parser.expect(",")?;
            parser.destination(locals).map(|block| operands.push(block))
        };
        let op = match opcode {
            "ret" => Op::Ret,
            "resume" => Op::Resume,
            "br" if ty == Type::LABEL => Op::Br,
            "br" => (0..2).try_for_each(|_| then_destination(self, locals)).map(|()| Op::Br)?,
            "switch" => {
                then_destination(self, locals)?;
                self.expect("[")?;
                while !self.eat("]") {
                    operands.push(self.typed_constant()?.into());
                    self.expect(",")?;
                    operands.push(self.destination(locals)?);
                }
                Op::Switch
            }
            _ => {
                self.expect(",")?;
                operands.extend(self.destinations(locals)?);
                Op::IndirectBr
            }
        };
        Ok(Inst::new(op, Type::VOID, operands))
    }

    /// `[label %a, label %b]`.
    pub fn destinations(&mut self, locals: &mut Locals) -> Parse<Vec<Value>> {
        self.expect("[")?;
        self.list("]", |parser| parser.destination(locals))
    }

    fn alloca(&mut self, locals: &mut Locals) -> Parse<Inst> {
        let ty = self.ty()?;
        let count =
            if self.eat_comma_before_operand() { Some(self.typed_value(locals)?.0) } else { None };
        let align = self.align_clause()?;
        let has_space = self.text == "," && self.peek() == "addrspace" && self.eat(",");
        let space = if has_space { self.address_space()? } else { None };
        let pointer = self.module.pointer_to(ty, space.unwrap_or(0));
        Ok(Inst::new(Op::Alloca { ty, align }, pointer, count))
    }

    fn align_clause(&mut self) -> Parse<Option<u64>> {
        let is_present =
            self.text == "," && self.peek() == "align" && self.eat(",") && self.eat("align");
        if is_present { self.alignment().map(Some) } else { Ok(None) }
    }

    fn atomic(&mut self) -> Parse<Atomic> {
        let name = |parser: &mut Self| parser.take(Kind::String, "a scope").map(Symbol::new);
        let scope = if self.eat("syncscope") { Some(self.parenthesised(name)?) } else { None };
        Ok(Atomic { scope, ordering: self.require("an ordering such as `seq_cst`")? })
    }

    fn access(&mut self, locals: &mut Locals, opcode: &str, is_atomic: bool) -> Parse<Inst> {
        let tail = |parser: &mut Self, is_atomic: bool| {
            let atomic = if is_atomic { Some(parser.atomic()?) } else { None };
            parser.align_clause().map(|align| Access { align, atomic })
        };
        let (op, ty, operands) = match opcode {
            "load" => {
                let ty = self.ty()?;
                self.expect(",")?;
                let operands = self.exactly(locals, 1)?;
                (Op::Load(tail(self, is_atomic)?), ty, operands)
            }
            "store" => {
                let operands = self.exactly(locals, 2)?;
                (Op::Store(tail(self, is_atomic)?), Type::VOID, operands)
            }
            "atomicrmw" => {
                let op = self.require("an operation such as `add` or `xchg`")?;
                let operands = self.exactly(locals, 2)?;
                (Op::AtomicRmw(op, tail(self, true)?), operands[1].1, operands)
            }
            _ => {
                let (operands, success) = (self.exactly(locals, 3)?, self.atomic()?);
                let failure = self.require("the ordering on failure")?;
                let access = Access { atomic: Some(success), align: self.align_clause()? };
                let ty = Type::structure(&[operands[1].1, Type::I1]);
                (Op::CmpXchg { access, failure }, ty, operands)
            }
        };
        Ok(Inst::new(op, ty, values(operands)))
    }

    fn exception(&mut self, locals: &mut Locals, opcode: &str) -> Parse<Inst> {
        if opcode == "landingpad" {
            let (ty, cleanup) = (self.ty()?, self.eat("cleanup"));
            let mut pad = Inst::new(Op::LandingPad { cleanup }, ty, []);
            while matches!(self.text, "catch" | "filter") {
                let (start, is_filter) = (self.span, self.advance() == "filter");
                let clause = self.typed_constant()?;
                if is_filter != matches!(*clause.ty, TypeKind::Array { .. }) {
                    return Err(SourceError::new(
                        start,
                        "a filter takes an array, and a catch does not",
                    ));
                }
                pad.operands.push(clause.into());
            }
            return Ok(pad);
        }
        let leaves = opcode.ends_with("ret");
        self.expect(if leaves { "from" } else { "within" })?;
        let mut operands: Operands = smallvec![self.value(locals, Type::TOKEN)?];
        let op = match opcode {
            "catchret" => {
                self.expect("to")?;
                operands.push(self.destination(locals)?);
                Op::CatchRet
            }
            "cleanupret" => {
                operands.extend(self.unwind_destination(locals)?);
                Op::CleanupRet
            }
            "catchswitch" => {
                operands.extend(self.destinations(locals)?);
                let unwind = self.unwind_destination(locals)?;
                operands.extend(unwind);
                Op::CatchSwitch { to_caller: unwind.is_none() }
            }
            _ => {
                self.expect("[")?;
                operands.extend(self.list("]", |parser| Ok(parser.typed_value(locals)?.0))?);
                if opcode == "catchpad" { Op::CatchPad } else { Op::CleanupPad }
            }
        };
        Ok(Inst::new(op, if leaves { Type::VOID } else { Type::TOKEN }, operands))
    }

    fn unwind_destination(&mut self, locals: &mut Locals) -> Parse<Option<Value>> {
        self.expect("unwind")?;
        if self.eat("to") {
            self.expect("caller").map(|()| None)
        } else {
            self.destination(locals).map(Some)
        }
    }
}
