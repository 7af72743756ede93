//! One spelling for each address, since most of what instcombine does is to respell them.

use super::cone::Cone;
use super::graph::{Node, Term, Terms};
use crate::check::claim::Step;
use crate::ir::{
    CastOp, Const, ConstKind, Flags, Int, Module, Op, Signedness, Type, TypeKind, Value,
};

/// What one index of a `getelementptr` adds.
#[derive(Clone, Copy)]
pub enum Stride {
    Field { offset: u64 },
    Elements { size: u64 },
}

impl Stride {
    pub fn times(self, index: Option<Const>) -> Option<i64> {
        match self {
            Stride::Field { offset } => offset.try_into().ok(),
            Stride::Elements { size } => {
                index?.as_int()?.to_i64()?.checked_mul(size.try_into().ok()?)
            }
        }
    }
}

/// What each index of a `getelementptr` adds. `None` where a size is zero or not known, or the path
/// leads into a vector.
pub fn strides(module: &Module, source: Type, indices: &[Option<Const>]) -> Option<Vec<Stride>> {
    let mut ty = Type::of(TypeKind::Array { element: source, length: 0 });
    let stride = |index: &Option<Const>| {
        if let TypeKind::Array { element, .. } = *ty {
            ty = element;
            let size = module.layout_of(element)?.size;
            if size == 0 && !index.is_some_and(Const::is_zero) {
                return None;
            }
            return Some(Stride::Elements { size });
        }
        let field = usize::try_from((*index)?.as_int()?.to_u64()?).ok()?;
        let offset = *module.field_offsets(ty)?.get(field)?;
        ty = *module.fields(ty)?.get(field)?;
        Some(Stride::Field { offset })
    };
    indices.iter().map(stride).collect()
}

impl Cone<'_> {
    /// A `getelementptr` that is poison exactly when `node` is, and otherwise gives its address.
    pub fn address(&mut self, source: Type, node: Node) -> Term {
        self.respell(source, &node).unwrap_or_else(|| self.add(node))
    }

    fn respell(&mut self, source: Type, node: &Node) -> Option<Term> {
        let (&base, indices) = node.operands.split_first()?;
        if !node.ty.is_pointer() {
            return None;
        }
        let space = node.ty.address_space()?;
        let width = self.step.module.layout.pointer(space)?.index_width;
        let constant = |term: &Term| if let Term::Const(it) = term { Some(*it) } else { None };
        let constants: Vec<_> = indices.iter().map(constant).collect();
        let strides = strides(self.step.module, source, &constants)?;
        if constants.iter().all(|it| it.is_some_and(Const::is_zero)) {
            return Some(base);
        }
        // Offsets that only go forwards and stay small pass through nothing that their sum does not.
        let limit = 1i64 << (width.clamp(2, 64) - 2);
        let offsets = strides.iter().zip(&constants).map(|(stride, &index)| stride.times(index));
        let total =
            offsets.clone().try_fold(0, |sum: i64, it| sum.checked_add(it.filter(|&it| it >= 0)?));
        if let Some(total) = total.filter(|total| (1..limit).contains(total)) {
            return Some(self.bytes_on(base, total, width, node));
        }
        let widen = |(&index, stride): (&Term, &Stride)| match stride {
            Stride::Field { .. } => index,
            Stride::Elements { .. } => self.widen(index, width),
        };
        let indices: Terms = indices.iter().zip(&strides).map(widen).collect();
        let is_zero = |at: &usize| constants[*at].is_some_and(Const::is_zero);
        let (source, indices) =
            match (0..indices.len()).filter(|at| !is_zero(at)).collect::<Vec<_>>()[..] {
                [only] if let Stride::Elements { size } = strides[only] => match strides[only]
                    .times(constants[only])
                {
                    Some(offset)
                        if (-limit..0).contains(&offset) && !node.flags.contains(Flags::NUW) =>
                    {
                        (Type::I8, vec![offset_term(width, offset)])
                    }
                    _ => (
                        Type::of(TypeKind::Array { element: Type::I8, length: size }),
                        vec![indices[only]],
                    ),
                },
                _ => (source, indices.to_vec()),
            };
        let operands = [base].into_iter().chain(indices).collect();
        Some(self.add(Node { op: Op::GetElementPtr(source), operands, ..node.clone() }))
    }

    /// `base` plus a small positive offset.
    fn bytes_on(&mut self, mut base: Term, mut offset: i64, width: u32, model: &Node) -> Term {
        let (op, mut flags) = (Op::GetElementPtr(Type::I8), model.flags);
        if flags.contains(Flags::NUSW) {
            flags |= Flags::NUW;
        }
        if let Some((root, earlier, its_flags)) = self.as_bytes_on(base)
            && let Some(sum) = offset.checked_add(earlier).filter(|sum| sum.ilog2() + 2 < width)
            && (its_flags == flags || self.stays_inside(root, sum))
        {
            (base, offset) = (root, sum);
        }
        if self.stays_inside(base, offset) {
            flags = Flags::INBOUNDS | Flags::NUW;
        }
        let operands = Terms::from_slice(&[base, offset_term(width, offset)]);
        self.add(Node { op, flags, operands, ..model.clone() })
    }

    fn as_bytes_on(&self, term: Term) -> Option<(Term, i64, Flags)> {
        let Term::Node(at) = term else { return None };
        let node = Some(&self.nodes[at]).filter(|it| it.op == Op::GetElementPtr(Type::I8))?;
        let [base, Term::Const(offset)] = node.operands[..] else { return None };
        Some((base, offset.as_int()?.to_i64().filter(|&it| it > 0)?, node.flags))
    }

    fn stays_inside(&self, base: Term, offset: i64) -> bool {
        let size = self.origin(base).and_then(|value| self.step.size_of_object(value));
        size.is_some_and(|size| offset.unsigned_abs() <= size)
    }

    /// Writes out the sign extension that a narrow index gets.
    fn widen(&mut self, index: Term, width: u32) -> Term {
        match index {
            _ if self.type_of(index).int_width().is_none_or(|it| it >= width) => index,
            Term::Const(it) if let Some(value) = it.as_int() => {
                Term::Const(Const::int(value.resize(width, Signedness::Signed)))
            }
            _ => self.add(Node {
                op: Op::Cast(CastOp::SExt),
                ty: Type::int(width),
                flags: Flags::empty(),
                operands: Terms::from_slice(&[index]),
                choice: None,
            }),
        }
    }
}

fn offset_term(width: u32, offset: i64) -> Term {
    Term::Const(Const::int(Int::signed(width, offset.into())))
}

impl Step<'_> {
    /// The size of the stack slot or global that starts at `pointer`.
    fn size_of_object(&self, pointer: Value) -> Option<u64> {
        let ty = match (pointer, self.before.def(pointer)) {
            (Value::Const(it), _) if let ConstKind::Global(name) = it.kind => {
                self.module.variable(name).filter(|it| it.initial_value().is_some())?.ty
            }
            (_, Some(inst)) if let (Op::Alloca { ty, .. }, []) = (inst.op, &inst.operands[..]) => {
                ty
            }
            _ => return None,
        };
        Some(self.module.layout_of(ty)?.size)
    }
}
