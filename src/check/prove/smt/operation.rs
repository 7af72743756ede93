//! Constants and the instructions that only compute: which lanes go where.

use std::ops::Range;

use super::Encoded;
use super::choice::ChoiceOrigin;
use super::encoder::Encoder;
use super::integer;
use super::pointer::Pointer;
use super::term::Term;
use super::value::{Lane, lane_types, members};
use crate::ir::{
    CastOp, Const, ConstKind, Flags, Inst, Int, IntPredicate, Op, Signedness, Type, Value,
};

type Lanes<'t> = Vec<Lane<'t>>;

impl<'t> Encoder<'_, '_, 't> {
    pub fn constant(&mut self, constant: Const) -> Encoded<Lanes<'t>> {
        let (ty, terms) = (constant.ty, self.terms);
        lane_types(self.module, ty)?;
        let width = self.lane_width(ty);
        let bits = match (&constant.kind, members(self.module, ty)) {
            (ConstKind::Expr(expr), _) if expr.in_range.is_none() => {
                let operands = expr.operands.iter().map(|&operand| Value::Const(operand));
                let inst = Inst { flags: expr.flags, ..Inst::new(expr.op, ty, operands) };
                return self.instruction(&inst);
            }
            (_, Some(members)) => {
                let mut lanes = Vec::new();
                for (index, ty) in members.into_iter().enumerate() {
                    let member = constant.member(index, ty).ok_or("a constant is not modelled")?;
                    lanes.extend(self.constant(member)?);
                }
                return Ok(lanes);
            }
            (ConstKind::Poison, _) => return Ok(vec![self.poison(width)]),
            (ConstKind::Int(value), _) => terms.int(value.clone()),
            (ConstKind::Float(value), _) => terms.number(width, value.bits),
            (ConstKind::Zero, _) => self.null(ty),
            (&ConstKind::Global(name), _) => self.global(name, ty)?,
            (ConstKind::Undef, _) => {
                let pick = self.choose(ChoiceOrigin::Undef, width);
                self.picks.push(pick);
                pick
            }
            _ => return Err("a constant is not modelled".into()),
        };
        Ok(vec![Lane::defined(bits)])
    }

    fn poison(&self, width: u32) -> Lane<'t> {
        Lane { bits: self.terms.number(width, 0u8), poison: self.terms.bool(true) }
    }

    pub fn instruction(&mut self, inst: &Inst) -> Encoded<Lanes<'t>> {
        if let Op::Call(site) = inst.op {
            return self.call(inst, site.get());
        }
        if !self.is_computed(inst) {
            return self.event(inst);
        }
        self.refuse_metadata(inst)?;
        lane_types(self.module, inst.ty)?;
        let args = inst.operands.iter().map(|&operand| self.operand(operand));
        let args = args.collect::<Encoded<Vec<_>>>()?;
        let from = self.function.type_of(inst.operands[0]);
        Ok(match inst.op {
            Op::Freeze => self.freeze(&args[0]),
            Op::Select => self.select(inst, &args)?,
            Op::Cast(CastOp::BitCast) => self.bitcast(&args[0], inst.ty)?,
            Op::ExtractElement => vec![self.extract_element(&args[0], args[1][0])],
            Op::InsertElement => insert_element(&args[0], args[1][0], args[2][0]),
            Op::ShuffleVector => self.shuffle(&args[..2].concat(), inst.operands[2])?,
            Op::ExtractValue(path) => args[0][self.lanes_at(from, &path)?].to_vec(),
            Op::InsertValue(path) => {
                let range = self.lanes_at(from, &path)?;
                [&args[0][..range.start], &args[1], &args[0][range.end..]].concat()
            }
            _ => self.lanewise(&args, |this, lanes| this.scalar(inst, from.scalar(), lanes))?,
        })
    }

    fn is_computed(&self, inst: &Inst) -> bool {
        use {CastOp::*, Op::*};
        let types = inst.operands.iter().map(|&operand| self.function.type_of(operand));
        let mut types = types.chain([inst.ty]);
        match inst.op {
            Freeze | Select | Cast(BitCast) | ExtractElement | InsertElement | ShuffleVector => {
                true
            }
            ExtractValue(_) | InsertValue(_) => true,
            Binary(crate::ir::BinaryOp::FRem) | Cast(AddrSpaceCast) => false,
            Binary(_) | FNeg | Cast(_) | ICmp(_) | FCmp(_) | GetElementPtr(_) => {
                types.all(|ty| self.has_plain_arithmetic(ty))
            }
            _ => false,
        }
    }

    /// Whether floats of this type follow IEEE 754, or pointers of it are ordinary numbers.
    pub fn has_plain_arithmetic(&self, ty: Type) -> bool {
        ty.float_kind().is_none_or(|kind| self.follows_ieee(kind))
            && ty.address_space().is_none_or(|space| self.is_flat(space))
    }

    /// Applies `compute` to the first lane of each argument, then the second. A scalar is repeated.
    pub fn lanewise<T>(
        &mut self,
        args: &[Lanes<'t>],
        mut compute: impl FnMut(&mut Self, &[Lane<'t>]) -> Encoded<T>,
    ) -> Encoded<Vec<T>> {
        let row = |at: usize| args.iter().map(|arg| arg[at % arg.len()]).collect::<Lanes>();
        let count = args.iter().map(Vec::len).max().unwrap_or(0);
        (0..count).map(|at| compute(self, &row(at))).collect()
    }

    fn scalar(&mut self, inst: &Inst, from: Type, args: &[Lane<'t>]) -> Encoded<Lane<'t>> {
        let (to, a) = (inst.ty.scalar(), args[0].bits);
        if from.float_kind().or(to.float_kind()).is_some() {
            return self.float_operation(inst, from, args);
        }
        let (bits, poison) = match inst.op {
            Op::Binary(op) => {
                if op.is_division() {
                    self.ub_if(integer::division_is_undefined(op, args[0], args[1]));
                }
                integer::binary(op, inst.flags, a, args[1].bits)
            }
            Op::ICmp(predicate) => compare(predicate, inst.flags, from, a, args[1].bits),
            Op::GetElementPtr(element) => self.element_pointer(inst, element, args)?,
            Op::Cast(CastOp::IntToPtr) => (self.pointer_at(a, to), self.terms.bool(false)),
            Op::Cast(op) => {
                let a = if from.is_pointer() { Pointer::from(a).address } else { a };
                integer::cast(op, inst.flags, a, self.lane_width(to))
            }
            op => return Err(format!("`{}` is not modelled", op.mnemonic())),
        };
        Ok(Lane::from(bits, args).poison_if(poison))
    }

    fn freeze(&mut self, lanes: &[Lane<'t>]) -> Lanes<'t> {
        let mut frozen = Vec::new();
        for lane in lanes {
            let any = self.choose(ChoiceOrigin::Freeze, lane.bits.width());
            self.picks.push(any);
            frozen.push(Lane::defined(lane.poison.if_else(any, lane.bits)));
        }
        self.picks.drain(..).for_each(|pick| self.shared.choices.fix(pick));
        frozen
    }

    fn select(&mut self, inst: &Inst, args: &[Lanes<'t>]) -> Encoded<Lanes<'t>> {
        let arms = args[1].iter().zip(&args[2]).zip(args[0].iter().cycle());
        let chosen =
            arms.map(|((&a, &b), test)| Lane::select(test.bits, a, b).poison_if(test.poison));
        self.passed_with_flags(chosen.collect(), inst)
    }

    /// A lane of the result is poison if any lane that it overlaps is.
    fn bitcast(&self, lanes: &[Lane<'t>], to: Type) -> Encoded<Lanes<'t>> {
        let (count, width) = (to.lanes().unwrap_or(1), self.lane_width(to.scalar()));
        let is_big_endian = match self.module.layout.is_big_endian() {
            None if lanes.len() != count as usize => return Err("the byte order is unknown".into()),
            known => known == Some(true),
        };
        let low_first = |mut lanes: Lanes<'t>| {
            if is_big_endian {
                lanes.reverse();
            }
            lanes
        };
        let (lanes, old_width) = (low_first(lanes.to_vec()), lanes[0].bits.width());
        let regroup = |start: u32| {
            let overlapped = &lanes[(start / old_width) as usize..];
            let overlapped =
                &overlapped[..(start % old_width + width).div_ceil(old_width) as usize];
            let rest = overlapped[1..].iter();
            let joined = rest.fold(overlapped[0].bits, |low, lane| lane.bits.concat(low));
            Lane::from(joined.extract(start % old_width, width), overlapped)
        };
        if lanes.len() as u32 * old_width != count * width {
            return Err("a bitcast changes the size".into());
        }
        Ok(low_first((0..count).map(|at| regroup(at * width)).collect()))
    }

    fn extract_element(&self, lanes: &[Lane<'t>], index: Lane<'t>) -> Lane<'t> {
        let found = lanes.iter().enumerate().fold(lanes[0], |rest, (at, &lane)| {
            Lane::select(widened(index).equals(widened(index).like(at as u64)), lane, rest)
        });
        found.poison_if(misses(index, lanes.len()))
    }

    fn shuffle(&self, lanes: &[Lane<'t>], mask: Value) -> Encoded<Lanes<'t>> {
        let lane = |mask: Const, at: u32| {
            let index = mask.member(at as usize, Type::I32)?;
            match index.kind {
                ConstKind::Undef | ConstKind::Poison => Some(self.poison(lanes[0].bits.width())),
                _ => lanes.get(index.as_int().and_then(Int::to_u64)? as usize).copied(),
            }
        };
        let all = |mask: Const| (0..mask.ty.lanes()?).map(|at| lane(mask, at)).collect();
        mask.constant().and_then(all).ok_or_else(|| "a shuffle's mask is not modelled".into())
    }

    /// The lanes of the member that `path` leads to.
    fn lanes_at(&self, mut ty: Type, path: &[u32]) -> Encoded<Range<usize>> {
        let mut start = 0;
        for &index in path {
            let members = members(self.module, ty).unwrap_or_default();
            ty = *members.get(index as usize).ok_or("an index is out of range")?;
            for &earlier in &members[..index as usize] {
                start += lane_types(self.module, earlier)?.len();
            }
        }
        Ok(start..start + lane_types(self.module, ty)?.len())
    }
}

pub fn compare<'t>(
    predicate: IntPredicate,
    flags: Flags,
    ty: Type,
    a: Term<'t>,
    b: Term<'t>,
) -> (Term<'t>, Term<'t>) {
    let [a, b] = [a, b].map(|it| if ty.is_pointer() { Pointer::from(it).address } else { it });
    let same_sign = a.terms.bool(flags.contains(Flags::SAMESIGN));
    (a.compare(predicate, b), same_sign & (a.sign_bit() ^ b.sign_bit()))
}

fn insert_element<'t>(lanes: &[Lane<'t>], new: Lane<'t>, index: Lane<'t>) -> Lanes<'t> {
    let (position, poison) = (widened(index), misses(index, lanes.len()));
    let replace = |at, old| Lane::select(position.equals(position.like(at)), new, old);
    (0u32..).zip(lanes).map(|(at, &old)| replace(at, old).poison_if(poison)).collect()
}

/// An index, wide enough for the length of any vector.
fn widened(index: Lane<'_>) -> Term<'_> {
    index.bits.resize(index.bits.width().max(32), Signedness::Unsigned)
}

fn misses(index: Lane<'_>, length: usize) -> Term<'_> {
    index.poison | !widened(index).below(widened(index).like(length as u64))
}
