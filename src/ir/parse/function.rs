//! Parsing a function's header and body, and resolving its local names.

use std::sync::Arc;

use cranelift_entity::PrimaryMap;
use rustc_hash::FxHashMap;

use super::{Kind, Parse, Parser};
use crate::body::{BlockId, InstId, Place, SourceError, Span, Spelling, Symbol};
use crate::ir::name::canonical;
use crate::ir::{Attrs, Function, Inst, Label, Name, Param, Signature, Type, Value};

/// The names of one function. A value gets its id when it is first mentioned, which for a phi's
/// operand or a branch's target may be before it is defined.
#[derive(Default)]
pub struct Locals {
    names: FxHashMap<Name, Local>,
    insts: PrimaryMap<InstId, Option<Arc<Inst>>>,
    blocks: PrimaryMap<BlockId, Option<Label>>,
    next_number: u32,
    /// In a dump, where a type may be unknown, a value is taken at any type.
    is_lenient: bool,
    /// The values inside the metadata operands of the instruction that is being read.
    pub described: Vec<Value>,
}

#[derive(Clone, Copy)]
struct Local {
    value: Value,
    ty: Type,
    /// The place of the value's first use, for as long as it has no definition.
    forward_use: Option<Span>,
}

impl Locals {
    pub fn lenient() -> Locals {
        Locals { is_lenient: true, ..Locals::default() }
    }

    /// Makes `name` stand for a value that is not read here.
    pub fn bind(&mut self, name: Name, value: Value) {
        self.names.insert(name, Local { value, ty: Type::VOID, forward_use: None });
    }

    fn fresh(&mut self, ty: Type) -> Value {
        match ty == Type::LABEL {
            true => Value::Block(self.blocks.push(None)),
            false => Value::Inst(self.insts.push(None)),
        }
    }

    /// The value that `name` stands for, used at type `ty`, or at any pointer type if `None`.
    pub fn lookup(&mut self, name: Name, ty: Option<Type>, span: Span) -> Parse<Value> {
        match self.names.get(&name) {
            Some(known)
                if self.is_lenient
                    || ty.map_or(known.ty.is_pointer(), |ty| known.ty.agrees_with(ty)) =>
            {
                Ok(known.value)
            }
            Some(known) => Err(mismatch(name, known.ty, ty.unwrap_or(Type::PTR), span)),
            None => {
                let ty = ty.unwrap_or(Type::PTR);
                let value = self.fresh(ty);
                self.names.insert(name, Local { value, ty, forward_use: Some(span) });
                Ok(value)
            }
        }
    }

    /// Gives an unnamed value the next number, and checks the order of written numbers. LLVM 18 and
    /// later allow gaps.
    fn assign_name(&mut self, written: Option<Name>, span: Span) -> Parse<Name> {
        let next = self.next_number;
        let name = written.filter(|name| !matches!(name, Name::Text(it) if &**it == "\"\""));
        let name = name.unwrap_or(Name::Number(next));
        if let Name::Number(number) = name {
            if number < next {
                let message = format!("%{number} is out of order: the next free number is {next}");
                return Err(SourceError::new(span, message));
            }
            self.next_number = number.saturating_add(1);
        }
        Ok(name)
    }

    fn define(&mut self, name: Name, ty: Type, span: Span) -> Parse<Value> {
        let value = match self.names.get(&name).copied() {
            None => self.fresh(ty),
            Some(Local { forward_use: None, .. }) => {
                return Err(SourceError::new(span, format!("%{name} is defined twice")));
            }
            Some(Local { ty: used, forward_use: Some(at), .. })
                if !self.is_lenient && !used.agrees_with(ty) =>
            {
                return Err(mismatch(name, ty, used, at));
            }
            Some(forward_use) => forward_use.value,
        };
        self.names.insert(name, Local { value, ty, forward_use: None });
        Ok(value)
    }

    pub fn check_all_defined(&self) -> Parse<()> {
        if self.insts.is_empty() && self.blocks.is_empty() {
            return Ok(());
        }
        let missing =
            self.names.iter().filter_map(|(name, it)| Some((it.forward_use?, name, it.ty)));
        missing.min_by_key(|(span, ..)| span.start).map_or(Ok(()), |(span, name, ty)| {
            let what = if ty == Type::LABEL { "block" } else { "value" };
            Err(SourceError::new(span, format!("this function has no {what} %{name}")))
        })
    }
}

fn mismatch(name: Name, defined: Type, used: Type, span: Span) -> SourceError {
    SourceError::new(span, format!("%{name} has type `{defined}`, but is used here as `{used}`"))
}

impl Parser<'_> {
    /// Parses from `define` to the `{`, or a whole `declare`.
    pub fn signature(&mut self) -> Parse<Signature> {
        let start = self.span;
        let is_definition = self.advance() == "define";
        let mut attachments = Vec::new();
        while self.kind == Kind::MetadataName {
            attachments.push(self.attachment()?);
        }
        let (result_attrs, result) = (self.attrs()?, self.any_type()?);
        let name = canonical(&self.take(Kind::Global, "the function's name")?[1..]);
        self.expect("(")?;
        let mut numbering = Locals::default();
        let (params, variadic) = self.variadic_list(|parser| parser.param(&mut numbering))?;

        let (mut attrs, mut clauses) = (self.attrs()?.list().to_vec(), Vec::new());
        while matches!(self.text, "prefix" | "prologue" | "personality") {
            clauses.push((Symbol::new(self.advance()), self.typed_constant()?));
            attrs.extend(self.attrs()?.list());
        }
        if is_definition {
            while self.kind == Kind::MetadataName {
                attachments.push(self.attachment()?);
            }
            self.expect("{")?;
        }
        Ok(Signature {
            name,
            ty: Type::function(result, params.iter().map(|param| param.ty), variadic),
            result,
            result_attrs,
            params,
            attrs: Attrs::new(&attrs),
            clauses,
            attachments,
            text: self.snippet(self.since(start)),
            closing: self.snippet(Span::default()),
            fresh_offset: 0,
            dialect: self.module.dialect,
        })
    }

    fn param(&mut self, locals: &mut Locals) -> Parse<Param> {
        let (ty, attrs, span) = (self.ty()?, self.attrs()?, self.span);
        let written =
            if self.kind == Kind::Local { Some(Name::parse(&self.advance()[1..])) } else { None };
        let name = locals.assign_name(written, span)?;
        locals.define(name, ty, span)?;
        Ok(Param { ty, attrs, name })
    }

    /// Parses a body, from after the `{` to the `}`.
    pub fn body(&mut self, signature: &Signature) -> Parse<Function> {
        let mut locals = Locals { is_lenient: self.excerpt.is_some(), ..Locals::default() };
        for (index, param) in (0..).zip(&signature.params) {
            let local = Local { value: Value::Param(index), ty: param.ty, forward_use: None };
            locals.assign_name(Some(param.name), self.span)?;
            locals.names.insert(param.name, local);
        }
        // Every byte of the body belongs to one spelling, so each starts where the last one ended.
        let mut spelled = signature.text.span.end;
        let mut layout = Vec::new();
        while layout.is_empty() || !matches!(self.text, "}" | "uselistorder") {
            layout.push(self.block(&mut locals, &mut spelled)?);
        }
        while self.eat("uselistorder") {
            self.typed_value(&mut locals)?;
            self.expect(",")?;
            self.skip_brackets()?;
        }
        self.expect("}")?;
        locals.check_all_defined()?;

        let closing = Span { start: spelled, end: self.consumed };
        let mut function = Function::new(Arc::new(Signature {
            closing: self.snippet(closing),
            fresh_offset: i64::from(locals.next_number) - locals.insts.len() as i64,
            ..signature.clone()
        }));
        function.reserve(locals.insts.len(), locals.blocks.len());
        // All are defined by now, so the ids come out as they were given.
        locals.insts.into_iter().filter_map(|it| it.1).for_each(|it| _ = function.declare_inst(it));
        for label in locals.blocks.into_iter().filter_map(|(_, label)| label) {
            function.declare_block(Arc::new(label));
        }
        for (block, insts) in layout {
            function.link_block(block, None);
            insts.into_iter().for_each(|inst| function.link_inst(inst, Place::End(block)));
        }
        Ok(function)
    }

    fn block(&mut self, locals: &mut Locals, spelled: &mut u32) -> Parse<(BlockId, Vec<InstId>)> {
        let start = self.span;
        let label = if self.kind == Kind::Label { Some(self.advance()) } else { None };
        let written = label.and_then(|label| label.strip_suffix(':')).map(Name::parse);
        let name = locals.assign_name(written, start)?;
        let block = locals.define(name, Type::LABEL, start)?.block();
        let block = block.ok_or_else(|| SourceError::new(start, "this name is not a block's"))?;
        let span = if label.is_some() { start } else { Span { start: *spelled, end: *spelled } };
        locals.blocks[block] = Some(Label { name, spelling: Some(self.spelling(span, spelled)) });

        let mut insts = Vec::new();
        loop {
            if self.text == "}" || self.kind == Kind::Label {
                let message = format!("block %{name} has no terminator, such as `br` or `ret`");
                return Err(self.error(message));
            }
            let (id, is_terminator) = self.statement(locals, spelled)?;
            insts.push(id);
            if is_terminator {
                return Ok((block, insts));
            }
        }
    }

    /// One instruction with its metadata, and the name that stands before it.
    pub fn named_instruction(&mut self, locals: &mut Locals) -> Parse<(Option<Name>, Inst)> {
        let written =
            if self.kind == Kind::Local { Some(Name::parse(&self.advance()[1..])) } else { None };
        if written.is_some() {
            self.expect("=")?;
        }
        let mut inst = self.instruction(locals)?;
        let mut attachments = Vec::new();
        while self.eat(",") {
            attachments.push(self.attachment()?);
        }
        inst.attachments = attachments.into();
        inst.described = std::mem::take(&mut locals.described).into();
        Ok((written, inst))
    }

    /// Defines the next instruction. Also says whether it ends its block.
    fn statement(&mut self, locals: &mut Locals, spelled: &mut u32) -> Parse<(InstId, bool)> {
        let start = self.span;
        let (written, mut inst) = self.named_instruction(locals)?;
        inst.spelling = Some(self.spelling(self.since(start), spelled));

        let value = if inst.has_result() {
            inst.name = locals.assign_name(written, start)?;
            locals.define(inst.name, inst.ty, start)?
        } else if written.is_some() {
            return Err(SourceError::new(start, "this instruction has no result to name"));
        } else {
            locals.fresh(inst.ty)
        };
        let id =
            value.inst().ok_or_else(|| SourceError::new(start, "no instruction gives a label"))?;
        let is_terminator = inst.op.is_terminator();
        locals.insts[id] = Some(Arc::new(inst));
        Ok((id, is_terminator))
    }

    /// The spelling of the item at `span`, which takes the comment on the rest of its line.
    fn spelling(&self, span: Span, spelled: &mut u32) -> Spelling {
        let gap = Span { start: span.end, end: self.span.start }.of(self.source);
        let rest_of_line = &gap[..gap.find(['\r', '\n']).unwrap_or(gap.len())];
        let is_comment = rest_of_line.trim_start().starts_with(';');
        let end = span.end + if is_comment { rest_of_line.len() as u32 } else { 0 };
        let whole = Span { start: std::mem::replace(spelled, end), end };
        Spelling { whole: self.snippet(whole), span, is_current: true }
    }

    pub fn value(&mut self, locals: &mut Locals, ty: Type) -> Parse<Value> {
        if self.kind != Kind::Local {
            return self.constant(ty).map(Value::Const);
        }
        let span = self.span;
        locals.lookup(Name::parse(&self.advance()[1..]), Some(ty), span)
    }

    pub fn typed_value(&mut self, locals: &mut Locals) -> Parse<(Value, Type)> {
        let ty = self.ty()?;
        Ok((self.value(locals, ty)?, ty))
    }

    /// `label %name`.
    pub fn destination(&mut self, locals: &mut Locals) -> Parse<Value> {
        self.expect("label")?;
        self.value(locals, Type::LABEL)
    }
}
