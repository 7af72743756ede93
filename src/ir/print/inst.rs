//! Printing one instruction, as LLVM would.

use std::fmt::{self, Display, Formatter};

use rustc_hash::FxHashMap;

use super::separated;
use crate::body::InstId;
use crate::ir::{
    Access, Atomic, CallSite, ConstKind, Function, Inst, MetadataOperand, Name, Op, TypeKind, Value,
};

/// From the numbers on screen to the numbers in written output.
pub type Renumbering = FxHashMap<u32, u32>;

/// Spells the instructions and values of one function.
#[derive(Clone, Copy)]
pub struct Printer<'a> {
    function: &'a Function,
    renumbering: Option<&'a Renumbering>,
}

/// An operand without its type.
#[derive(Clone, Copy)]
pub struct Operand<'a>(Printer<'a>, Value);

impl Display for Operand<'_> {
    fn fmt(&self, f: &mut Formatter<'_>) -> fmt::Result {
        let Operand(printer, value) = *self;
        match value {
            Value::Const(it) => it.write(f, printer.function.header().dialect),
            local => write!(f, "%{}", printer.name(local)),
        }
    }
}

impl<'a> Printer<'a> {
    pub fn on_screen(function: &'a Function) -> Self {
        Printer { function, renumbering: None }
    }

    pub(super) fn renumbered(function: &'a Function, renumbering: &'a Renumbering) -> Self {
        Printer { function, renumbering: Some(renumbering) }
    }

    pub(super) fn name(self, value: Value) -> Name {
        match (self.function.name_of(value), self.renumbering) {
            (Name::Number(shown), Some(numbers)) => {
                Name::Number(*numbers.get(&shown).unwrap_or(&shown))
            }
            (name, _) => name,
        }
    }

    pub fn value(self, value: Value) -> Operand<'a> {
        Operand(self, value)
    }

    fn typed(self, value: Value) -> impl Display {
        fmt::from_fn(move |f| write!(f, "{} {}", self.function.type_of(value), self.value(value)))
    }

    fn all_typed(self, values: &[Value]) -> impl Display {
        separated(values.iter().map(move |&value| self.typed(value)))
    }

    pub fn inst(self, id: InstId) -> impl Display {
        self.inst_as(id, &self.function[id])
    }

    /// `inst`, under the name of instruction `id`.
    pub(super) fn inst_as(self, id: InstId, inst: &Inst) -> impl Display {
        fmt::from_fn(move |f| {
            if inst.has_result() {
                write!(f, "{} = ", self.value(id.into()))?;
            }
            if let Some(tail) = inst.op.call_site().and_then(|site| site.tail) {
                write!(f, "{tail} ")?;
            }
            f.write_str(inst.op.mnemonic())?;
            if let Op::Load(Access { atomic: Some(_), .. })
            | Op::Store(Access { atomic: Some(_), .. }) = inst.op
            {
                f.write_str(" atomic")?;
            }
            write!(f, "{}", inst.flags)?;
            self.operands(f, inst)?;
            inst.attachments.iter().try_for_each(|it| write!(f, ", !{} {}", it.kind, it.node))
        })
    }

    fn operands(self, f: &mut Formatter<'_>, inst: &Inst) -> fmt::Result {
        let (ty, all) = (inst.ty, self.all_typed(&inst.operands));
        let (typed, value) = (|it| self.typed(it), |it| self.value(it));
        match (inst.op, &inst.operands[..]) {
            (Op::Binary(_), &[a, b]) => write!(f, " {}, {}", typed(a), value(b)),
            (Op::ICmp(test), &[a, b]) => write!(f, " {test} {}, {}", typed(a), value(b)),
            (Op::FCmp(test), &[a, b]) => write!(f, " {test} {}, {}", typed(a), value(b)),
            (Op::Cast(_), _) => write!(f, " {all} to {ty}"),
            (Op::Phi, []) => write!(f, " {ty}"),
            (Op::Phi, _) => {
                let edge = |(v, from)| format!("[ {}, {} ]", value(v), value(Value::Block(from)));
                write!(f, " {ty} {}", separated(inst.incoming().map(edge)))
            }
            (Op::GetElementPtr(source), _) => write!(f, " {source}, {all}"),
            (Op::ExtractValue(path) | Op::InsertValue(path), _) => {
                write!(f, " {all}, {}", separated(path.iter()))
            }
            (Op::Alloca { ty: held, align }, count) => {
                write!(f, " {held}")?;
                count.iter().try_for_each(|&count| write!(f, ", {}", typed(count)))?;
                write!(f, "{}", Access { align, atomic: None })?;
                let space = ty.address_space().filter(|&space| space != 0);
                space.iter().try_for_each(|space| write!(f, ", addrspace({space})"))
            }
            (Op::Load(access), _) => write!(f, " {ty}, {all}{access}"),
            (Op::Store(access), _) => write!(f, " {all}{access}"),
            (Op::Fence(atomic), _) => write!(f, "{atomic}"),
            (Op::CmpXchg { access, failure }, _) => {
                let success = Access { align: None, ..access };
                write!(f, " {all}{success} {failure}{}", Access { atomic: None, ..access })
            }
            (Op::AtomicRmw(op, access), _) => write!(f, " {op} {all}{access}"),
            (Op::Call(site) | Op::Invoke(site) | Op::CallBr(site), _) => self.call(f, inst, &site),
            (Op::VaArg, _) => write!(f, " {all}, {ty}"),
            (Op::Ret, []) => f.write_str(" void"),
            (Op::Unreachable, _) => Ok(()),
            (Op::Switch, &[subject, default, ref cases @ ..]) => {
                write!(f, " {}, {} [", typed(subject), typed(default))?;
                cases.chunks(2).try_for_each(|case| write!(f, "\n    {}", self.all_typed(case)))?;
                f.write_str("\n  ]")
            }
            (Op::IndirectBr, &[address, ref blocks @ ..]) => {
                write!(f, " {}, [{}]", typed(address), self.all_typed(blocks))
            }
            (Op::DebugRecord(_), operands) => {
                let mut described = &inst.described[..];
                let texts: Vec<_> =
                    operands.iter().map(|&it| self.wrapped(it, &mut described)).collect();
                write!(f, "({})", texts.join(", "))
            }
            (op, _) if op.is_pad() || matches!(op, Op::CatchRet | Op::CleanupRet) => {
                self.exception(f, inst)
            }
            _ => write!(f, " {all}"),
        }
    }

    fn exception(self, f: &mut Formatter<'_>, inst: &Inst) -> fmt::Result {
        let (typed, value) = (|it| self.typed(it), |it| self.value(it));
        match (inst.op, &inst.operands[..]) {
            (Op::LandingPad { cleanup }, clauses) => {
                write!(f, " {}{}", inst.ty, if cleanup { "\n          cleanup" } else { "" })?;
                clauses.iter().try_for_each(|&clause| {
                    let filters = matches!(*self.function.type_of(clause), TypeKind::Array { .. });
                    let kind = if filters { "filter" } else { "catch" };
                    write!(f, "\n          {kind} {}", typed(clause))
                })
            }
            (Op::CatchSwitch { to_caller: true }, &[parent, ref handlers @ ..]) => {
                let handlers = self.all_typed(handlers);
                write!(f, " within {} [{handlers}] unwind to caller", value(parent))
            }
            (Op::CatchSwitch { .. }, &[parent, ref handlers @ .., unwind]) => {
                let handlers = self.all_typed(handlers);
                write!(f, " within {} [{handlers}] unwind {}", value(parent), typed(unwind))
            }
            (Op::CatchRet, &[pad, to]) => write!(f, " from {} to {}", value(pad), typed(to)),
            (Op::CleanupRet, &[pad]) => write!(f, " from {} unwind to caller", value(pad)),
            (Op::CleanupRet, &[pad, to]) => write!(f, " from {} unwind {}", value(pad), typed(to)),
            (_, &[parent, ref args @ ..]) => {
                write!(f, " within {} [{}]", value(parent), self.all_typed(args))
            }
            (_, []) => Ok(()),
        }
    }

    fn call(self, f: &mut Formatter<'_>, inst: &Inst, site: &CallSite) -> fmt::Result {
        let Some((&callee, operands)) = inst.operands.split_last() else { return Ok(()) };
        let is_variadic = site.ty.signature().is_some_and(|(_, _, variadic)| variadic);
        let ty = if is_variadic { site.ty } else { inst.ty };
        write!(f, "{} {ty} {}(", site.result_attrs, self.value(callee))?;

        let (mut described, mut rest) = (&inst.described[..], &operands[inst.args().len()..]);
        for (index, (&arg, attrs)) in inst.args().iter().zip(&site.arg_attrs).enumerate() {
            let (comma, ty) = (if index == 0 { "" } else { ", " }, self.function.type_of(arg));
            write!(f, "{comma}{ty}{attrs} {}", self.wrapped(arg, &mut described))?;
        }
        if inst.is_musttail() && self.function.header().ty.signature().is_some_and(|it| it.2) {
            f.write_str(if inst.args().is_empty() { "..." } else { ", ..." })?;
        }
        write!(f, "){}", site.attrs)?;

        let bundles = site.bundles.iter().map(|bundle| {
            let values = rest.split_off(..bundle.operands).unwrap_or_default();
            format!("{}({})", bundle.tag, self.all_typed(values))
        });
        let bundles: Vec<_> = bundles.collect();
        if !bundles.is_empty() {
            write!(f, " [ {} ]", bundles.join(", "))?;
        }
        match (inst.op, rest) {
            (Op::Invoke(_), &[normal, unwind]) => {
                write!(f, "\n          to {} unwind {}", self.typed(normal), self.typed(unwind))
            }
            (_, &[normal, ref others @ ..]) => {
                write!(f, "\n          to {} [{}]", self.typed(normal), self.all_typed(others))
            }
            _ => Ok(()),
        }
    }

    /// An operand that may be metadata, which takes the values that it wraps from `described`.
    fn wrapped(self, operand: Value, described: &mut &[Value]) -> String {
        let mut take = |count| self.all_typed(described.split_off(..count).unwrap_or_default());
        match operand.constant().map(|constant| &constant.get().kind) {
            Some(ConstKind::Metadata(MetadataOperand::Value)) => take(1).to_string(),
            Some(&ConstKind::Metadata(MetadataOperand::ArgList(count))) => {
                format!("!DIArgList({})", take(count))
            }
            _ => self.value(operand).to_string(),
        }
    }
}

impl Display for Atomic {
    fn fmt(&self, f: &mut Formatter<'_>) -> fmt::Result {
        self.scope.iter().try_for_each(|scope| write!(f, " syncscope({scope})"))?;
        write!(f, " {}", self.ordering)
    }
}

impl Display for Access {
    fn fmt(&self, f: &mut Formatter<'_>) -> fmt::Result {
        self.atomic.iter().try_for_each(|atomic| write!(f, "{atomic}"))?;
        self.align.iter().try_for_each(|align| write!(f, ", align {align}"))
    }
}
