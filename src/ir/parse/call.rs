//! Parsing calls, and debug records, which take metadata as calls do.

use super::function::Locals;
use super::{Kind, Parse, Parser};
use crate::body::Symbol;
use crate::ir::{
    Bundle, CallSite, Const, ConstKind, Inst, MetadataOperand, Name, Op, Operands, TailCall, Type,
    Value,
};

impl Parser<'_> {
    /// A `call`, `invoke` or `callbr`, from after its flags.
    pub fn call(
        &mut self,
        locals: &mut Locals,
        opcode: &str,
        tail: Option<TailCall>,
    ) -> Parse<Inst> {
        let (result_attrs, written_type) = (self.attrs()?, self.any_type()?);
        let callee = self.callee(locals)?;
        self.expect("(")?;
        let (args, _) = self.variadic_list(|parser| {
            let (ty, attrs) = (parser.ty()?, parser.attrs()?);
            let value = match ty == Type::METADATA {
                true => parser.metadata_operand(locals)?,
                false => parser.value(locals, ty)?,
            };
            Ok((ty, attrs, value))
        })?;
        let (ty, result) = match written_type.signature() {
            Some((result, ..)) => (written_type, result),
            None => (Type::function(written_type, args.iter().map(|it| it.0), false), written_type),
        };
        let attrs = self.trailing_attrs()?;
        let mut operands: Operands = args.iter().map(|&(.., value)| value).collect();
        let bundles =
            if self.eat("[") { self.bundles(locals, &mut operands)? } else { Box::default() };
        let arg_attrs = args.iter().map(|&(_, attrs, _)| attrs).collect();
        let site = CallSite { ty, tail, result_attrs, arg_attrs, attrs, bundles }.intern();

        if opcode != "call" {
            self.expect("to")?;
            operands.push(self.destination(locals)?);
        }
        let op = match opcode {
            "call" => Op::Call(site),
            "invoke" => {
                self.expect("unwind")?;
                operands.push(self.destination(locals)?);
                Op::Invoke(site)
            }
            _ => {
                operands.extend(self.destinations(locals)?);
                Op::CallBr(site)
            }
        };
        operands.push(callee);
        Ok(Inst::new(op, result, operands))
    }

    /// A callee's own type is not written, so any pointer will do.
    fn callee(&mut self, locals: &mut Locals) -> Parse<Value> {
        let span = self.span;
        match self.kind {
            Kind::Local => locals.lookup(Name::parse(&self.advance()[1..]), None, span),
            Kind::Word if super::is_opcode(self.text) => self.expression().map(Value::Const),
            _ => self.constant(Type::PTR).map(Value::Const),
        }
    }

    fn bundles(&mut self, locals: &mut Locals, operands: &mut Operands) -> Parse<Box<[Bundle]>> {
        let bundles = self.list("]", |parser| {
            let tag = Symbol::new(parser.take(Kind::String, "the tag of an operand bundle")?);
            parser.expect("(")?;
            let values = parser.list(")", |parser| match parser.eat("metadata") {
                true => parser.metadata_operand(locals),
                false => Ok(parser.typed_value(locals)?.0),
            })?;
            operands.extend_from_slice(&values);
            Ok(Bundle { tag, operands: values.len() })
        });
        Ok(bundles?.into())
    }

    pub fn debug_record(&mut self, locals: &mut Locals) -> Parse<Inst> {
        let record = self.require("a debug record such as `#dbg_value`")?;
        self.expect("(")?;
        let operands = self.list(")", |parser| parser.metadata_operand(locals))?;
        Ok(Inst::new(Op::DebugRecord(record), Type::VOID, operands))
    }

    fn metadata_operand(&mut self, locals: &mut Locals) -> Parse<Value> {
        let mut describe = |parser: &mut Self| {
            parser.typed_value(locals).map(|(value, _)| locals.described.push(value))
        };
        let operand = if self.eat("!DIArgList") {
            self.expect("(")?;
            MetadataOperand::ArgList(self.list(")", describe)?.len())
        } else if self.is_at_node() {
            MetadataOperand::Node(self.node_ref()?)
        } else {
            describe(self).map(|()| MetadataOperand::Value)?
        };
        Ok(Const::of(Type::METADATA, ConstKind::Metadata(operand)).into())
    }
}
