//! Printing constants.

use std::fmt::{self, Display};

use super::separated;
use crate::ir::name::quote;
use crate::ir::types::write_struct;
use crate::ir::{
    Const, ConstExpr, ConstKind, Constant, Dialect, InRange, MetadataOperand, Op, Type, TypeKind,
};

impl Const {
    /// The constant with its type in front, in a spelling that every release reads.
    pub fn typed(self) -> impl Display + Copy {
        Typed(self, Dialect::default())
    }
}

#[derive(Clone, Copy)]
struct Typed(Const, Dialect);

impl Display for Typed {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let Typed(constant, dialect) = *self;
        write!(f, "{} ", constant.ty)?;
        constant.write(f, dialect)
    }
}

/// The constant without its type, in a spelling that every release reads.
impl Display for Constant {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        self.write(f, Dialect::default())
    }
}

impl Constant {
    pub(super) fn write(&self, f: &mut fmt::Formatter<'_>, dialect: Dialect) -> fmt::Result {
        let typed = |constant: Const| Typed(constant, dialect);
        match &self.kind {
            ConstKind::Int(value) => write!(f, "{value}"),
            // An `i1` would be `true`, which no `b1` is.
            ConstKind::Byte(bits) if bits.width() == 1 => write!(f, "{}", -i8::from(bits.is_one())),
            ConstKind::Byte(bits) => write!(f, "{bits}"),
            ConstKind::Float(value) => write!(f, "{}", value.spelled(dialect)),
            ConstKind::Zero if self.ty.is_pointer() => f.write_str("null"),
            ConstKind::Zero if dialect.llvm_23 && self.ty.scalar().is_pointer() => {
                write!(f, "splat ({} null)", self.ty.scalar())
            }
            ConstKind::Zero if self.ty == Type::TOKEN => f.write_str("none"),
            ConstKind::Zero => f.write_str("zeroinitializer"),
            ConstKind::Undef => f.write_str("undef"),
            ConstKind::Poison => f.write_str("poison"),
            ConstKind::Splat(lane) => match self.ty.lanes() {
                Some(lanes) if !dialect.splats => {
                    write!(f, "<{}>", separated((0..lanes).map(|_| typed(*lane))))
                }
                _ => write!(f, "splat ({})", typed(*lane)),
            },
            ConstKind::Aggregate(members) | ConstKind::Packed(members) => {
                let members = members.iter().map(|&member| typed(member));
                match *self.ty {
                    TypeKind::Vector { .. } => write!(f, "<{}>", separated(members)),
                    TypeKind::Array { .. } => write!(f, "[{}]", separated(members)),
                    _ => write_struct(f, members, matches!(self.kind, ConstKind::Packed(_))),
                }
            }
            ConstKind::Bytes(bytes) => write!(f, "c{}", quote(bytes)),
            ConstKind::Global(name) => write!(f, "@{name}"),
            ConstKind::BlockAddress { function, block } => {
                write!(f, "blockaddress(@{function}, %{block})")
            }
            ConstKind::Expr(expr) => write_expr(f, expr, self.ty, dialect),
            ConstKind::Other(text) | ConstKind::InlineAsm(text) => f.write_str(text),
            ConstKind::Metadata(MetadataOperand::Node(node)) => write!(f, "{node}"),
            ConstKind::Metadata(_) => f.write_str("metadata"),
        }
    }
}

fn write_expr(
    f: &mut fmt::Formatter<'_>,
    expr: &ConstExpr,
    ty: Type,
    dialect: Dialect,
) -> fmt::Result {
    write!(f, "{}{}", expr.op.mnemonic(), expr.flags)?;
    match (expr.op, expr.in_range) {
        (Op::ICmp(predicate), _) => write!(f, " {predicate} (")?,
        (Op::FCmp(predicate), _) => write!(f, " {predicate} (")?,
        (Op::GetElementPtr(source), Some(InRange::Bytes(start, end))) => {
            write!(f, " inrange({start}, {end}) ({source}, ")?;
        }
        (Op::GetElementPtr(source), _) => write!(f, " ({source}, ")?,
        _ => f.write_str(" (")?,
    }
    let operands = expr.operands.iter().enumerate().map(|(index, operand)| {
        let mark = if expr.in_range == Some(InRange::Operand(index)) { "inrange " } else { "" };
        format!("{mark}{}", Typed(*operand, dialect))
    });
    write!(f, "{}", separated(operands))?;
    match expr.op {
        Op::Cast(_) => write!(f, " to {ty})"),
        Op::ExtractValue(path) | Op::InsertValue(path) => {
            write!(f, ", {})", separated(path.iter()))
        }
        _ => f.write_str(")"),
    }
}

impl fmt::Debug for Constant {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "{} {self}", self.ty)
    }
}
